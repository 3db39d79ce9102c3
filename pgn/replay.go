package pgn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// settleResult takes the result from the tag or the movetext, whichever has one.
func (g *Game) settleResult(fromMoves board.Result) (conflict *Fault) {
	g.Result = fromMoves
	text := g.Tag("Result")
	if text == fromMoves.String() {
		return nil
	}
	switch fromTag := pgntext.ParseResult([]byte(text)); {
	case fromMoves == board.NoResult:
		g.Result = fromTag
	case fromTag != board.NoResult && fromTag != fromMoves:
		return faultf(ResultConflict, "the Result tag says %s but the moves end in %s", fromTag, fromMoves)
	}
	return nil
}

// replay sets the start position and the moves, or returns the game's first fault.
func (g *Game) replay(s *pgntext.Scanner, conflict *Fault) *Fault {
	if s.Flaw != pgntext.Sound {
		fault := flaws[s.Flaw]
		return &fault
	}
	if fault := g.setStart(); fault != nil {
		return fault
	}
	position, moves := g.Start, g.Moves
	for _, word := range s.Words {
		m, err := position.ParseSAN(word)
		if err != nil {
			return moveFault(position, word, err)
		}
		position.Play(m)
		moves = append(moves, m)
	}
	g.Moves = moves
	if conflict != nil || g.Result == board.NoResult || position.HasLegalMove() {
		return conflict
	}
	if position.Outcome() != g.Result {
		ending := map[bool]string{true: "checkmate", false: "stalemate"}[position.InCheck()]
		return faultf(ResultConflict, "the game ends in %s, but its result is %s", ending, g.Result)
	}
	return nil
}

var flaws = map[pgntext.Flaw]Fault{
	pgntext.OpenComment:   {Reason: CutOff, Detail: "a comment is never closed"},
	pgntext.OpenVariation: {Reason: CutOff, Detail: "a variation is never closed"},
	pgntext.NoEnding:      {Reason: CutOff, Detail: "the game is cut off before its result"},
	pgntext.NoBeginning:   {Reason: CutOff, Detail: "these moves lack their tags and their beginning"},
	pgntext.TooManyPlies:  {Reason: TooLong, Detail: fmt.Sprintf("the game has more than %d half-moves", pgntext.MaxPlies)},
	pgntext.TooManyTags:   {Reason: TooLong, Detail: fmt.Sprintf("the game has more than %d tags", pgntext.MaxTags)},
}

func moveFault(position board.Position, word []byte, err error) *Fault {
	move := string(appendNumber(nil, &position))
	written := text.AppendUTF8(nil, word)
	switch {
	case pgntext.IsNullMove(word):
		return faultf(NullMove, "null move %s %s in the main line", move, written)
	case errors.Is(err, board.ErrAmbiguousMove):
		return faultf(AmbiguousMove, "ambiguous move %s %s", move, written)
	case errors.Is(err, board.ErrIllegalMove):
		return faultf(IllegalMove, "illegal move %s %s", move, written)
	}
	return faultf(Unreadable, "move %s %q is not a move in English notation", move, written)
}

func (g *Game) setStart() *Fault {
	variant, fen := g.Tag("Variant"), strings.TrimSpace(g.Tag("FEN"))
	parse := board.ParseFEN
	switch {
	case isOneOf(variant, standardNames):
		if fen == "" || fen == "?" {
			g.Start = board.Start()
			return nil
		}
	case isOneOf(variant, chess960Names):
		parse = board.ParseFEN960
		if fen == "" {
			fen = board.StartFEN
		}
	default:
		return faultf(UnsupportedVariant, "the variant %.40q is neither standard chess nor Chess960", variant)
	}
	var err error
	if g.Start, err = parse(fen); err != nil {
		return faultf(BadPosition, "FEN tag: %v", err)
	}
	return nil
}

// The values of the Variant tag, in lower case and with only letters and digits.
var (
	standardNames = []string{"", "standard", "fromposition", "normal", "chess", "classical", "standardchess", "oddschess"}
	chess960Names = []string{
		"chess960", "960", "fischerandom", "fischerrandom", "fischerrandomchess", "frc", "dfrc", "wildfr",
		"freestyle", "freestylechess",
	}
)

func isOneOf(variant string, names []string) bool {
	var buffer [32]byte
	key := buffer[:0]
	for _, c := range []byte(variant) {
		if lower := c | 0x20; lower-'a' < 26 || c-'0' < 10 || c >= 0x80 {
			key = append(key, lower)
		}
	}
	for _, name := range names {
		if string(key) == name {
			return true
		}
	}
	return false
}
