package encode

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
)

// forRandomGames calls visit with each beginning of some seeded games, in every encoding.
func forRandomGames(t *testing.T, visit func(e Encoding, game []board.Position)) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 48 {
		start, err := board.ParseFEN([]string{
			board.StartFEN,
			"r3k2r/1P6/8/3pP3/2p5/1P3N2/6p1/RN2K2R w KQkq d6 0 1",
			"rr3kr1/2p5/8/1P6/6p1/8/5P2/1R1K2RR b GBgb - 0 1",
		}[i%3])
		if err != nil {
			t.Fatal(err)
		}
		e, game := Encoding{Spec: Spec(i % 4), Flip: i%8 < 4, History: 2}, []board.Position{start}
		for p := start; len(game) < 60 && p.HasLegalMove() && !t.Failed(); game = append(game, p) {
			visit(e, game)
			legal := p.LegalMoves(nil)
			p.Play(legal[random.IntN(len(legal))])
		}
	}
}

// plainTensor is the obvious encoder that judges the fast ones.
func plainTensor(spec Spec, p *board.Position, flipped bool) []int8 {
	tensor := make([]int8, spec.Size())
	for s := range board.NoSquare {
		piece := p.PieceAt(s)
		if piece == board.NoPiece {
			continue
		}
		side, rank := int(piece.Color()), s.Rank()
		if flipped {
			side, rank = 1-side, 7-rank
		}
		if place := 64*int(piece.Role()) + 8*rank + s.File(); len(tensor) == 384 {
			tensor[place] = int8(1 - 2*side)
		} else {
			tensor[384*side+place] = 1
		}
	}
	return tensor
}

func TestTensorsAgreeWithThePlainEncoderAndDecode(t *testing.T) {
	forRandomGames(t, func(e Encoding, game []board.Position) {
		p := &game[len(game)-1]
		tensor := e.Tensor(p)
		if !slices.Equal(tensor, plainTensor(e.Spec, p, e.Flip && p.Turn() == board.Black)) {
			t.Errorf("%+v: wrong tensor for %s", e, p.FEN())
		}
		planes, err := e.Spec.Decode(tensor)
		if err != nil {
			t.Fatal(err)
		}
		setup := e.Decode(planes, e.Sample(game...).State, &game[0])
		setup.HalfmoveClock, setup.MoveNumber = p.HalfmoveClock(), p.MoveNumber()
		if got, err := setup.Position(); err != nil || got.FEN() != p.FEN() {
			t.Errorf("%+v: %s decodes as %s, %v", e, p.FEN(), got.FEN(), err)
		}
	})
}

func TestActiveInputsAreTheTensorsAndTheState(t *testing.T) {
	forRandomGames(t, func(e Encoding, game []board.Position) {
		p := &game[len(game)-1]
		var want []int8
		for back := range 3 {
			want = append(want, plainTensor(e.Spec, &game[max(len(game)-1-back, 0)], e.Flips(p.Turn()))...)
		}
		us := board.White
		if e.Flip {
			us = p.Turn()
		}
		state := []bool{p.Turn() == board.Black, p.CanCastle(us, true), p.CanCastle(us, false), p.CanCastle(us.Other(), true), p.CanCastle(us.Other(), false)}
		for file := range 8 {
			state = append(state, p.EnPassant() != board.NoSquare && p.EnPassant().File() == file)
		}
		for _, set := range state {
			want = append(want, map[bool]int8{true: 1}[set])
		}

		in, sample := Input{e, Features{History: true, State: true}}, e.Sample(game...)
		got := make([]int8, in.Size())
		for _, index := range in.AppendActive(nil, &sample) {
			got[index&^Negative] += 1 - 2*int8(index/Negative)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: wrong inputs for %s", e, p.FEN())
		}
	})
}

func TestActiveInputsAreInOrderWithAnyNumberOfPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 2000 {
		var sample Sample
		var want []uint16
		for piece := range sample.Board {
			most := []int{8, 2, 2, 2, 2, 2}[piece%6]
			if random.IntN(20) == 0 {
				most = []int{most + 1, 64}[round%2]
			}
			for _, square := range slices.Sorted(slices.Values(random.Perm(64)[:most-random.IntN(3)])) {
				sample.Board[piece] |= 1 << square
				want = append(want, uint16(64*piece+square))
			}
		}
		if got := (Input{Encoding: Encoding{Spec: Spec768}}).AppendActive(nil, &sample); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestDecodeRefusesStrayValues(t *testing.T) {
	for spec, values := range map[Spec][]int8{Spec768: {-1, 2, -128}, Spec384: {-2, 3, -127, 127}} {
		for _, value := range values {
			tensor := make([]int8, spec.Size())
			tensor[77] = value
			if _, err := spec.Decode(tensor); err == nil {
				t.Errorf("%s took the value %d", spec, value)
			}
		}
	}
}

func TestMoveTable(t *testing.T) {
	table := Moves()
	if len(table) != MoveCount || !slices.IsSorted(table) || table[0] != "a1a2" || table[MoveCount-1] != "h8h7" {
		t.Fatalf("%d moves, from %s to %s", len(table), table[0], table[len(table)-1])
	}
	forRandomGames(t, func(e Encoding, game []board.Position) {
		p := &game[len(game)-1]
		for _, m := range p.LegalMoves(nil) {
			if name := table[MoveIndex(m, p.Chess960(), false)]; name != m.UCI(p.Chess960()) {
				t.Errorf("%s has the index of %s", m.UCI(p.Chess960()), name)
			}
			if got, err := DecodeMove(p, MoveIndex(m, p.Chess960(), e.Flip), e.Flip); got != m {
				t.Errorf("%s: %s decodes as %s, %v", p.FEN(), p.SAN(m), got.UCI(true), err)
			}
		}
	})
}

func TestMirror(t *testing.T) {
	e := Encoding{Flip: true, History: 1}
	left, _ := board.ParseFEN("8/8/8/8/kpP5/8/8/3K4 b - c3")
	right, _ := board.ParseFEN("8/8/8/8/5Ppk/8/8/4K3 b - f3")
	got, want := e.Sample(left), e.Sample(right)
	got.Mirror()
	if got.Board != want.Board || got.History[0] != want.History[0] || got.State != want.State {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestInputAsJSON(t *testing.T) {
	const text = `{"spec":"384","flip":true,"history":3,"features":["board","state"]}`
	var in Input
	if err := json.Unmarshal([]byte(text), &in); err != nil || in.Size() != 384+13 {
		t.Fatalf("got %+v, %v", in, err)
	}
	if again, _ := json.Marshal(in); string(again) != text {
		t.Errorf("got %s", again)
	}
	for _, bad := range []string{`{"spec":"8x8"}`, `{"features":["state"]}`, `{"features":["board","clock"]}`} {
		if json.Unmarshal([]byte(bad), &in) == nil {
			t.Errorf("took %s", bad)
		}
	}
}
