package search

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/chessmill/chessmill/board"
)

func TestPickerGivesEachMoveOnce(t *testing.T) {
	w := small().workers[0]
	f := &w.stack[0]
	var stray board.Move // from the position before, as after a collision in the table
	for i, p := range randomPositions(t, 500) {
		want := p.LegalMoves(nil)
		for _, first := range []board.Move{board.NoMove, want[i%len(want)], stray} {
			w.prepare(&game{root: p}, nil, nil)
			w.history.open(f)
			f.killer = want[0]
			f.picker.start(first, true)
			var got []board.Move
			for m := w.pick(f); m != board.NoMove; m = w.pick(f) {
				got = append(got, m)
			}
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Fatalf("%s: picked %v, want %v", p.FEN(), got, want)
			}
		}
		stray = want[i%len(want)]
	}
}

func TestFramesAgreeWithTheirPositions(t *testing.T) {
	positions := randomPositions(t, 500)
	for _, fen := range []string{"1r3kr1/1P6/8/2pP4/8/8/8/1R3KR1 w GBgb c6 0 1", "3r2kr/3p1p2/8/8/8/8/8/2RK1R2 b FChd - 0 1"} {
		p, _ := parse(t, fen)
		positions = append(positions, p)
	}
	for _, p := range positions {
		var parent, got, want frame
		parent.set(&p)
		parent.findThreats()
		for _, m := range p.LegalMoves(nil) {
			got.follow(&parent, m)
			if want.set(&got.position); got.roles != want.roles {
				t.Fatalf("%s: the mailbox is wrong after %s", p.FEN(), m.UCI(true))
			}
			checkers := got.position.Attackers(got.position.King(p.Turn().Other()), p.Turn(), got.position.Occupied())
			if m.IsPlain() && parent.givesCheck(m) != checkers.Has(m.To()) {
				t.Fatalf("%s: givesCheck is wrong for %s", p.FEN(), m.UCI(true))
			}
		}
	}
}

// recapture returns the most that side can win on a square where a piece of the given worth stands.
func recapture(p *board.Position, s board.Square, side board.Color, occupied board.Bitboard, worth int) int {
	for role := range board.NoRole {
		if attackers := p.Attackers(s, side, occupied) & p.ByRole(role); attackers != 0 {
			risk := roleValues[role] + 100000*count(role == board.King)
			return max(0, worth-recapture(p, s, side.Other(), occupied&^attackers.First().Bit(), risk))
		}
	}
	return 0
}

func TestExchangesAgreeWithPlayingThemOut(t *testing.T) {
	for _, p := range randomPositions(t, 1000) {
		var f frame
		f.set(&p)
		for _, m := range p.LegalMoves(nil) {
			want := 0
			if next := p; !m.IsCastling() {
				next.Play(m)
				want = f.gain(m) - recapture(&next, m.To(), next.Turn(), next.Occupied(), roleValues[next.RoleAt(m.To())])
			}
			if !f.see(m, want) || f.see(m, want+1) {
				t.Fatalf("%s: %s does not gain exactly %d", p.FEN(), m.UCI(false), want)
			}
		}
	}
}

func TestClockIsNeverSpent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Clock{
			Left:      time.Duration(rapid.Int64Range(2, 1<<60).Draw(t, "left")),
			Increment: time.Duration(rapid.Int64Range(-1<<60, 1<<60).Draw(t, "increment")),
			MovesToGo: rapid.IntRange(-5, 1<<30).Draw(t, "moves"),
		}
		if target, most := c.plan(); target <= 0 || most < target || most > c.Left/2 {
			t.Fatalf("plans %v and at most %v", target, most)
		}
	})
}

func TestPonderingHoldsTheClock(t *testing.T) {
	ponder := make(chan struct{})
	l := newLimits(t.Context(), &Request{MoveTime: time.Hour, Ponder: ponder})
	l.clockBegan = l.clockBegan.Add(-2 * time.Hour)
	if l.spent(l.hard) {
		t.Error("time ran out while pondering")
	}
	close(ponder)
	if l.spent(l.hard) {
		t.Error("the time spent pondering was counted")
	}
	l.clockBegan = l.clockBegan.Add(-2 * time.Hour)
	if !l.spent(l.hard) {
		t.Error("time does not run out after pondering")
	}
}

func TestEvaluationsFavourNoColour(t *testing.T) {
	for _, p := range randomPositions(t, 200) {
		mirror := flipped(t, p)
		for _, evaluator := range []Evaluator{Material(), PieceSquare()} {
			if a, b := evaluator.Evaluate(&p), evaluator.Evaluate(&mirror); a != b {
				t.Fatalf("%s: %T gives %d, and %d with colours swapped", p.FEN(), evaluator, a, b)
			}
		}
	}
}

func flipped(t *testing.T, p board.Position) board.Position {
	setup := board.Setup{Turn: p.Turn().Other()}
	for piece, squares := range p.Setup().Pieces {
		setup.Pieces[(piece+6)%12] = squares.Flip()
	}
	mirror, err := setup.Position()
	if err != nil {
		t.Fatal(err)
	}
	return mirror
}

func TestGameFollowsAsAReplayDoes(t *testing.T) {
	starts := randomPositions(t, 2)
	rapid.Check(t, func(t *rapid.T) {
		var g game
		var start board.Position
		var moves []board.Move
		for step := range 40 {
			if step == 0 || rapid.IntRange(0, 9).Draw(t, "restart") == 9 {
				start, moves = rapid.SampledFrom(starts).Draw(t, "start"), nil
			}
			moves = moves[:max(len(moves)-rapid.IntRange(0, 2).Draw(t, "taken back"), 0)]
			length := len(moves) + rapid.IntRange(0, 3).Draw(t, "added")
			p, hashes := start, []uint64{}
			for i := 0; i < length && p.HasLegalMove(); i++ {
				if i == len(moves) {
					moves = append(moves, rapid.SampledFrom(p.LegalMoves(nil)).Draw(t, "move"))
				}
				hashes = append(hashes, p.Hash())
				p.Play(moves[i])
			}
			g.follow(&start, moves)
			if g.root != p || !slices.Equal(g.hashes, hashes) {
				t.Fatalf("reached %s, want %s", g.root.FEN(), p.FEN())
			}
		}
	})
}
