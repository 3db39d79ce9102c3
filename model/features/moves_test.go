package features

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// eachSituation visits random games, half of them Chess960, with the move that led to each position.
func eachSituation(games int, visit func(s *Situation, sample *encode.Sample, before *board.Position, last board.Move)) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range games {
		game := []board.Position{[]board.Position{board.Start(), board.Start960(7*n, 7*n)}[n%2]}
		for p := game[0]; p.HasLegalMove() && len(game) < 250; {
			moves := p.LegalMoves(nil)
			move := moves[random.IntN(len(moves))]
			p.Play(move)
			game = append(game, p)
			sample := encode.Encoding{Flip: true, History: 2}.Sample(game...)
			visit(new(SituationOf(&sample, &p)), &sample, &game[len(game)-2], move)
		}
	}
}

func TestTheBoardsShowTheLastMove(t *testing.T) {
	eachSituation(60, func(s *Situation, _ *encode.Sample, before *board.Position, last board.Move) {
		want := Step{true, last.From(), last.UCITarget(false), before.RoleAt(last.From()), before.RoleAt(last.To())}
		if last.IsEnPassant() {
			want.Took = board.Pawn
		} else if last.IsCastling() {
			want.Took = board.NoRole
		}
		if before.Turn() == board.White {
			want.From, want.To = want.From.Flip(), want.To.Flip()
		}
		if s.Last != want && (!last.IsCastling() || !before.Chess960()) || s.Position.Turn() != board.White {
			t.Fatalf("%s in %s: got %+v, want %+v", before.SAN(last), before.FEN(), s.Last, want)
		}
	})
}

// An input that left its group would take the place of another, or lie beyond the table.
func TestInputsStayInTheirGroups(t *testing.T) {
	set, _ := New(Tactics, encode.Input{Encoding: encode.Encoding{Flip: true, History: 2}})
	var d Describer
	groups := map[uint16]int{}
	eachSituation(60, func(s *Situation, sample *encode.Sample, _ *board.Position, _ board.Move) {
		if active := set.AppendViews(nil, sample); int(slices.Max(active)) >= set.Size() || len(slices.Compact(slices.Sorted(slices.Values(active)))) != len(active) {
			t.Fatalf("%s has the inputs %v", s.Position.FEN(), active)
		}
		for _, move := range d.Set(s) {
			active := d.AppendMove(nil, move)
			for group, input := range active {
				if known, ok := groups[input]; ok && known != group || int(input) >= MoveInputs || len(active) != MoveGroups || !slices.IsSorted(active) {
					t.Fatalf("%s in %s has the inputs %v", s.Position.SAN(move), s.Position.FEN(), active)
				}
				groups[input] = group
			}
		}
	})
}

func TestCapturesAndThreats(t *testing.T) {
	for fen, want := range map[string][2]int{
		board.StartFEN:                          {0, 0},
		"4k3/8/2p5/3r4/4P3/8/8/4K3 w - - 0 1":   {4, 0}, // a rook for a pawn
		"3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - - 0 1": {0, 0}, // defended often enough
		"4k3/3r4/8/3p4/8/8/3R4/3RK3 w - - 0 1":  {1, 0}, // the rook behind counts
		"3k4/P7/8/2b5/8/4Q3/8/4K2r w - - 0 1":   {0, 9}, // in check, so neither capture is legal
		"4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1":     {1, 0},
		"8/P6k/8/8/8/6p1/7N/K7 w - - 0 1":       {8, 3},
	} {
		p, err := board.ParseFEN(fen)
		if err != nil {
			t.Fatal(err)
		}
		seen := threats{Position: p}
		seen.look()
		if got := [2]int{seen.bestCapture(nil).gain, seen.threat().gain}; got != want {
			t.Errorf("%s: the capture and the threat win %v, want %v", fen, got, want)
		}
	}
}
