package board

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFlipAndAttacksByInRandomGames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for game := range 40 {
		p := Start960(game*23, game*23)
		for moves := p.LegalMoves(nil); len(moves) > 0 && p.Ply() < 150; moves = p.LegalMoves(nil) {
			flipped := p.Flip()
			if parsed, err := ParseFEN960(flipped.FEN()); err != nil || parsed.Hash() != flipped.Hash() || flipped.Flip() != p {
				t.Fatalf("%s is flipped to %s: %v", p.FEN(), flipped.FEN(), err)
			}
			theirs := flipped.LegalMoves(nil)
			if len(theirs) != len(moves) || slices.ContainsFunc(theirs, func(m Move) bool { return !slices.Contains(moves, m.Flip()) }) {
				t.Fatalf("%s has other moves when flipped", p.FEN())
			}
			var by [NoRole]Bitboard
			all, twice := p.AttacksBy(p.Turn(), &by)
			for s := range NoSquare {
				attackers := p.Attackers(s, p.Turn(), p.Occupied())
				wrong := all.Has(s) != (attackers != 0) || twice.Has(s) != attackers.several()
				for role := range NoRole {
					wrong = wrong || by[role].Has(s) != (attackers&p.ByRole(role) != 0)
				}
				if wrong {
					t.Fatalf("%s: the attacks on %s are wrong", p.FEN(), s)
				}
			}
			p.Play(moves[random.IntN(len(moves))])
		}
	}
}
