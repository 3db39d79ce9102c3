package theme

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/fixture"
)

func TestTextbookPuzzles(t *testing.T) {
	for _, c := range []struct{ fen, line, want string }{
		{"6k1/p4ppp/8/8/8/8/8/R3R1K1 b", "a7a6 e1e8", "backRankMate endgame mate mateIn1 oneMove rookEndgame"},
		{"r6k/p5pp/7N/8/2Q5/8/8/6K1 b", "a7a6 c4g8 a8g8 h6f7", "endgame mate mateIn2 sacrifice short smotheredMate"},
		{"7k/pR6/5N2/8/8/8/8/6K1 b", "a7a6 b7h7", "arabianMate endgame mate mateIn1 oneMove"},
		{"7k/p3N1p1/8/8/8/4R3/8/6K1 b", "h8h7 e3h3", "anastasiaMate endgame mate mateIn1 oneMove"},
		{"2kr4/3n3p/8/8/5B2/8/4B3/6K1 b", "h7h6 e2a6", "bodenMate endgame mate mateIn1 oneMove"},
		{"r3k3/7p/8/3N4/8/8/P7/6K1 b", "h7h6 d5c7 e8d7 c7a8", "endgame fork short"},
		{"r3k3/7p/8/8/8/8/P7/5RK1 b", "h7h6 f1f7 e8f7 g1g2", "defensiveMove endgame quietMove rookEndgame sacrifice short"},
		{"8/8/q3k3/p7/8/8/7R/6K1 b", "a5a4 h2h6 e6d5 h6a6", "endgame queenRookEndgame short skewer"},
		{"4k3/7p/8/4q3/8/8/5K2/R2B4 b", "h7h6 d1e2 e8f8 a1d1", "clearance defensiveMove endgame quietMove short"},
		{"4k3/p7/8/8/4N3/8/8/4R1K1 b", "a7a6 e4f6", "doubleCheck endgame oneMove"},
		{"4k3/p7/8/8/4N3/8/8/4R1K1 b", "a7a6 e4c5", "discoveredAttack endgame oneMove"},
		{"8/2q1P1kp/8/8/8/8/P7/K7 b", "h7h6 e7e8n g7f7 e8c7", "advancedPawn endgame fork promotion short underPromotion"},
		{"4k3/3p4/8/4P3/8/8/8/4K3 b", "d7d5 e5d6", "enPassant endgame oneMove pawnEndgame"},
		{"4k3/p7/8/8/8/8/8/1R3KR1 b G", "a7a6 f1g1", "castling defensiveMove endgame oneMove rookEndgame"},
		{"4k3/3q4/8/8/8/8/8/4KB2 b", "d7c6 f1b5", "endgame oneMove pin"},
		{"4k3/7r/8/8/8/8/8/4KB2 b", "h7h3 f1h3", "endgame hangingPiece oneMove"},
	} {
		if got := strings.Join(Of(parse(t, c.fen, c.line)), " "); got != c.want {
			t.Errorf("%s, %s: got %q, want %q", c.fen, c.line, got, c.want)
		}
	}
}

// mirror swaps the colours of a puzzle.
func mirror(t *testing.T, p board.Position, moves []board.Move) (board.Position, []board.Move) {
	s := p.Setup()
	for piece, squares := range s.Pieces {
		s.Pieces[(piece+6)%12] = squares.Flip()
	}
	s.Turn, s.CastlingRooks, s.EnPassant = s.Turn.Other(), s.CastlingRooks.Flip(), 0
	if square := p.EnPassant(); square != board.NoSquare {
		s.EnPassant = square.Flip()
	}
	before, err := s.Position()
	fixture.Check(t, err)
	position, mirrored := before, make([]board.Move, len(moves))
	for i, m := range moves {
		mirrored[i], _ = position.FindMove(m.From().Flip(), m.To().Flip(), m.Promotion())
		position.Play(mirrored[i])
	}
	return before, mirrored
}

func TestThemesAreTheSameForBothColours(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for _, game := range fixture.Games(t, 0, 300) {
		for i, position := range game.Positions() {
			line := game.Moves[i:min(i+2+2*random.IntN(4), len(game.Moves))]
			if len(line) < 2 {
				break
			}
			themes := Of(*position, line)
			if mirrored := Of(mirror(t, *position, line)); !slices.Equal(themes, mirrored) {
				t.Fatalf("%s, %d half-moves: %v, but mirrored %v", position.FEN(), len(line), themes, mirrored)
			}
			for _, name := range themes {
				seen[name] = true
			}
		}
	}
	for _, tactic := range tactics {
		if !seen[tactic.name] && tactic.name != "underPromotion" {
			t.Errorf("no line had %s", tactic.name)
		}
	}
}
