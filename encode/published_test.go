package encode_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// The Python tests hold the tensors to the answers of the models' own code.
func TestPublishedSpecsKeepEveryBoardAndMove(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spec := range []encode.Spec{encode.SpecLeela, encode.SpecMaia2, encode.SpecMaia3, encode.SpecTokens} {
		e, stored := encode.Encoding{Spec: spec}.Own(), make([]byte, spec.StoredSize())
		for game := range 40 {
			p, err := board.ParseFEN([]string{"r3k2r/1P4P1/8/8/8/8/1p4p1/R3K2R w KQkq - 0 1", "1r2k1r1/P7/8/8/8/8/7p/1R3KR1 w GBgb - 0 1"}[game%2])
			if err != nil {
				t.Fatal(err)
			}
			var past encode.Past
			for moves := p.LegalMoves(nil); len(moves) > 0 && past.Len() < 30; moves = p.LegalMoves(moves[:0]) {
				past.Add(&p)
				spec.Compose(stored, new(spec.Moment(&p, &past)))
				flipped, chess960 := e.Flips(p.Turn()), p.Chess960()
				planes, err := spec.Board(stored)
				if err != nil || planes != encode.PlanesOf(&p, flipped) {
					t.Fatalf("%s: %s became\n%v; error %v", spec, p.FEN(), planes, err)
				}
				for _, move := range moves {
					index, usual := spec.MoveIndex(move, chess960, flipped), encode.MoveIndex(move, chess960, flipped)
					decoded, _ := spec.DecodeMove(&p, index, flipped)
					if decoded != move || spec.ImportMove(usual, &planes, chess960) != index || spec.ExportMove(index, &planes, chess960) != usual {
						t.Fatalf("%s: %s in %s", spec, move.UCI(chess960), p.FEN())
					}
				}
				p.Play(moves[random.IntN(len(moves))])
			}
		}
	}
}
