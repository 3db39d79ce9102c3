package pgntext

import (
	"bytes"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
)

// mayEnd matches whatever can end a game, or hide a brace from the scanner. It matches
// in comments too, but in none of the clocks and scores that Lichess writes.
var mayEnd = kernel.NewTriples(
	[3]string{`"*/(`}, // a tag, the results * and 1/2, a variation
	[3]string{";"},
	[3]string{"\n", "%"},
	[3]string{"015", "-", "01"}, // 1-0, 0-1 or 0.5-0.5
	[3]string{":", "01", byteRange(0, '/') + byteRange('@', 0x7f)}, // 1:0 or 0:1, but no clock
	[3]string{byteRange(0x80, 0xff)},                               // typographic quotes, dashes and halves
)

func byteRange(first, last int) string {
	var members []byte
	for c := first; c <= last; c++ {
		members = append(members, byte(c))
	}
	return string(members)
}

// skimmed is the state of the scanner before it passed over moves.
type skimmed struct {
	at   int // 0 if it has not
	flaw Flaw
}

// skipToLastMoves goes on to a place shortly before the first thing that may end the game.
// Scanning would have come to that place too, outside any comment.
func (s *Scanner) skipToLastMoves() {
	const tail = 16 // bytes; enough for a move, or to lie within its clock
	moves := s.text[s.at:]
	moves = moves[:max(mayEnd.Index(moves)-tail, 0)]
	last := byte(' ')
	if bytes.IndexByte(moves, '{') >= 0 {
		last = '}'
	}
	moves = moves[:bytes.LastIndexByte(moves, last)+1]
	inCommand := bytes.IndexByte(moves, '[') >= 0 && bytes.LastIndexByte(moves, '[') > bytes.LastIndexByte(moves, ']')
	if len(moves) > 0 && !inCommand {
		s.skimmed = skimmed{s.at, s.Flaw}
		s.at += len(moves)
	}
}

// ScanAll completes a game that Next has only skimmed.
func (s *Scanner) ScanAll() {
	if s.skimmed.at == 0 {
		return
	}
	s.Words, s.Comments, s.spelled = s.Words[:0], s.Comments[:0], s.spelled[:0]
	s.at, s.Flaw, s.Result, s.ended = s.skimmed.at, s.skimmed.flaw, board.NoResult, false
	s.skimmed = skimmed{}
	s.scanMovetext()
	s.checkEnding()
}
