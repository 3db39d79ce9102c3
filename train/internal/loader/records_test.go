package loader

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/chessmill/chessmill/train/internal/backend"
)

func TestRecordsGiveBackTheirSamples(t *testing.T) {
	random, memory := rand.New(rand.NewPCG(1, 1)), new(arena)
	for _, longest := range [][]int{{1, 2, 32, 33}, {9000, 9000, 7, 25_000}, {25_000, 2, 9000}} { // the long ones fill slabs
		memory.reset()
		pieces, want := make([]records, len(longest)), make([]backend.Batch, len(longest))
		for k := range pieces {
			for i := range 200 {
				for range max(random.IntN(min(longest[k], 40)+1), longest[k]*(i/199)) {
					want[k].Inputs = append(want[k].Inputs, uint16(random.Uint32()))
				}
				want[k].EndSample(random.Float32())
				if k%2 == 1 {
					want[k].EndTargets = append(want[k].EndTargets, random.Float32())
				}
			}
			pieces[k].set(&want[k], memory)
		}
		for k := range pieces {
			var got backend.Batch
			for i := range want[k].Len() {
				pieces[k].prefetch(i)
				pieces[k].appendTo(&got, i)
			}
			if !reflect.DeepEqual(got, want[k]) {
				t.Errorf("piece %d of %v has changed", k, longest)
			}
		}
	}
}
