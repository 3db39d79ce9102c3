package book

import (
	"encoding/binary"
	"io"
	"sort"
	"strconv"
	"sync"

	"github.com/corentings/chess/v2"

	"github.com/chessmill/chessmill/board"
)

// A Polyglot book is records in the order of their keys, all big-endian: key
// (8 bytes), move (2), weight (2) and learning data (4).
const polyglotRecordSize = 16

// Offsets into Polyglot's table of Zobrist keys, after those of the pieces.
const (
	castlingWords  = 768
	enPassantWords = 772
	whiteWord      = 780
)

var polyglotWords = sync.OnceValue(func() (words *[whiteWord + 1]uint64) {
	words = new([whiteWord + 1]uint64)
	for i, hex := range chess.GetPolyglotHashes() {
		words[i], _ = strconv.ParseUint(hex, 16, 64) // a typo would fail TestPolyglotKey
	}
	return words
})

// PolyglotKey returns the key under which a Polyglot book keeps a position.
func PolyglotKey(p *board.Position) uint64 {
	words := polyglotWords()
	var key uint64
	for squares := p.Occupied(); squares != 0; squares &= squares - 1 {
		piece := p.PieceAt(squares.First())
		kind := 2*int(piece.Role()) + int(piece.Color().Other())
		key ^= words[64*kind+int(squares.First())]
	}
	for i := range 4 {
		if p.CanCastle(board.Color(i/2), i%2 == 0) {
			key ^= words[castlingWords+i]
		}
	}
	if target := p.PseudoEnPassant(); target != board.NoSquare {
		key ^= words[enPassantWords+target.File()]
	}
	if p.Turn() == board.White {
		key ^= words[whiteWord]
	}
	return key
}

type polyglotFile struct{ *io.SectionReader }

func (b *Book) openPolyglot() error {
	file, err := b.openFile(b.path)
	b.lookup = polyglotFile{file}.lookup
	return err
}

func (f polyglotFile) lookup(p *board.Position) (moves []Move, found bool) {
	want := PolyglotKey(p)
	record := make([]byte, polyglotRecordSize)
	read := func(i int) bool { return readAt(f, record, int64(i)*polyglotRecordSize) }
	first := sort.Search(int(f.Size()/polyglotRecordSize), func(i int) bool {
		return !read(i) || binary.BigEndian.Uint64(record) >= want
	})
	for i := first; read(i) && binary.BigEndian.Uint64(record) == want; i++ {
		move, legal := polyglotMove(p, binary.BigEndian.Uint16(record[8:]))
		if weight := binary.BigEndian.Uint16(record[10:]); legal && weight > 0 {
			moves = append(moves, Move{Move: move, Weight: int(weight)})
		}
	}
	return moves, len(moves) > 0
}

// polyglotMove decodes six bits each of target and origin, and three of
// promotion. Castling is the king taking its rook.
func polyglotMove(p *board.Position, code uint16) (board.Move, bool) {
	promotions := [...]board.Role{board.NoRole, board.Knight, board.Bishop, board.Rook, board.Queen}
	promotion := int(code >> 12 & 7)
	if promotion >= len(promotions) {
		return board.NoMove, false
	}
	return p.FindMove(board.Square(code>>6&63), board.Square(code&63), promotions[promotion])
}
