package board

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/corentings/chess/v2"
)

// playRandomly calls visit for each position of some seeded random games.
func playRandomly(t *testing.T, gamesEach int, visit func(p Position, legal []Move)) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range perftCases {
		for range gamesEach {
			p := mustParse(t, c.fen)
			for range 120 {
				legal := p.LegalMoves(nil)
				visit(p, legal)
				if len(legal) == 0 || t.Failed() {
					break
				}
				p.Play(legal[random.IntN(len(legal))])
			}
		}
	}
}

func TestAgreesWithCorentingsChess(t *testing.T) {
	playRandomly(t, 3, func(p Position, legal []Move) {
		if p.Chess960() {
			return
		}
		var theirs chess.Position
		if err := theirs.UnmarshalText([]byte(p.FEN())); err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for _, m := range legal {
			next := p
			next.Play(m)
			got = append(got, m.UCI(false)+" "+comparableSAN(p.SAN(m))+" "+next.FEN())
		}
		for _, m := range theirs.ValidMoves() {
			// Read back, because their FEN shows an en passant square after any double step.
			next := mustParse(t, theirs.Update(&m).String())
			want = append(want, m.String()+" "+comparableSAN(chess.AlgebraicNotation{}.Encode(&theirs, &m))+" "+next.FEN())
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n%s\nwant\n%s", p.FEN(), strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

// comparableSAN drops the check sign of a promotion: corentings/chess gives
// every promotion the sign that the queen's deserves.
func comparableSAN(san string) string {
	if strings.Contains(san, "=") {
		return strings.TrimRight(san, "+#")
	}
	return san
}

func TestNotationsRoundTrip(t *testing.T) {
	playRandomly(t, 10, func(p Position, legal []Move) {
		// Reading the FEN also computes afresh the hash that Play keeps up.
		if again := mustParse(t, p.FEN()); again.FEN() != p.FEN() || again.Hash() != p.Hash() {
			t.Errorf("%s reads back as %s", p.FEN(), again.FEN())
		}
		for _, m := range legal {
			uci := m.UCI(p.Chess960())
			fromSAN, _ := p.ParseSAN([]byte(p.SAN(m)))
			fromLong, _ := p.ParseSAN([]byte(uci))
			fromUCI, _ := p.ParseUCI(uci)
			if fromSAN != m || fromLong != m || fromUCI != m {
				t.Errorf("%s: %s (%s) does not read back", p.FEN(), p.SAN(m), uci)
			}
		}
	})
}

// The generator is the judge of the code that resolves a move from its target.
func TestResolvingAgreesWithGenerating(t *testing.T) {
	playRandomly(t, 2, func(p Position, legal []Move) {
		for to := range NoSquare {
			for b := p.ByColor(p.Turn()); b != 0; b &= b - 1 {
				for _, promotion := range []Role{NoRole, Queen, King} {
					if m, ok := p.FindMove(b.First(), to, promotion); ok && !slices.Contains(legal, m) {
						t.Errorf("%s: found the illegal %s", p.FEN(), m.UCI(true))
					}
				}
			}
			for role := Knight; role <= King; role++ {
				matches := 0
				for _, m := range legal {
					if m.To() == to && !m.IsCastling() && p.RoleAt(m.From()) == role {
						matches++
					}
				}
				text := roleLetters[role:role+1] + to.String()
				want := []error{ErrIllegalMove, nil, ErrAmbiguousMove}[min(matches, 2)]
				if _, err := p.ParseSAN([]byte(text)); !errors.Is(err, want) {
					t.Errorf("%s: %s gives %v, want %v", p.FEN(), text, err, want)
				}
			}
		}
	})
}

func TestUsualSANAgreesWithTheGeneralReader(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(5, 6)), 0
	playRandomly(t, 4, func(p Position, legal []Move) {
		var words []string
		for _, m := range legal {
			words = append(words, strings.TrimRight(p.SAN(m), "+#"))
		}
		for to := range NoSquare {
			for _, first := range "abcdefghPNBRQKnx" {
				const middles = "xxxxabcdefgh12345678-N"
				words = append(words, string(first)+to.String(), string(first)+string(middles[random.IntN(len(middles))])+to.String())
			}
			words = append(words, to.String())
		}
		for _, word := range words {
			if m := p.parseUsualSAN([]byte(word)); m != NoMove {
				taken++
				if want, err := p.parseAnySAN([]byte(word)); m != want {
					t.Fatalf("%s: %s is %s, want %s (%v)", p.FEN(), word, m.UCI(true), want.UCI(true), err)
				}
			}
		}
	})
	if taken < 50_000 {
		t.Errorf("only %d moves took the fast path", taken)
	}
}

func TestCapturesAndQuietsDivideTheLegalMoves(t *testing.T) {
	playRandomly(t, 10, func(p Position, legal []Move) {
		for quiet, got := range map[bool][]Move{false: p.LegalCaptures(nil), true: p.LegalQuiets(nil)} {
			want := slices.DeleteFunc(slices.Clone(legal), func(m Move) bool { return quiet == (p.IsCapture(m) || m.Promotion() != NoRole) })
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", p.FEN(), got, want)
			}
		}
	})
}

func TestHasLegalMoveAgreesWithGenerating(t *testing.T) {
	ended := 0
	playRandomly(t, 20, func(p Position, legal []Move) {
		for _, m := range legal {
			next := p
			next.Play(m)
			want := len(next.LegalMoves(nil)) > 0
			if next.HasLegalMove() != want {
				t.Fatalf("%s: HasLegalMove is not %v", next.FEN(), want)
			}
			if !want {
				ended++
			}
		}
	})
	if ended < 50 {
		t.Errorf("only %d positions had no move", ended)
	}
}

func TestSlidingAttacksAgreeWithWalking(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		occupied := Bitboard(random.Uint64() & random.Uint64())
		for s := range NoSquare {
			if bishopAttacks(s, occupied) != walk(s, occupied, diagonalSteps) || rookAttacks(s, occupied) != walk(s, occupied, straightSteps) {
				t.Fatalf("from %s through %#x", s, occupied)
			}
		}
	}
}

func TestNothingIsAllocated(t *testing.T) {
	p, san := mustParse(t, perftCases[1].fen), []byte("Nxf7")
	allocations := testing.AllocsPerRun(5, func() {
		next := p
		m, _ := next.ParseSAN(san)
		next.Play(m)
		_, _ = next.ParseSAN(san) // and not by an error either
		next.Perft(2)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
