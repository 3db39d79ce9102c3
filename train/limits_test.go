package train

import (
	"strings"
	"testing"

	"github.com/chessmill/chessmill/train/evaluate"
)

func TestAMillionThreadsAreRefused(t *testing.T) {
	config := DefaultConfig()
	config.Datasets, config.Threads = []string{"shards"}, 1e6
	_, evaluating := evaluate.Network(t.Context(), nil, "shards", evaluate.Options{Threads: 1e6})
	_, solving := evaluate.SolvePuzzles(t.Context(), nil, "puzzles.csv", evaluate.PuzzleOptions{Threads: 1e6})
	for _, err := range []error{config.Validate(), evaluating, solving} {
		if err == nil || !strings.Contains(err.Error(), "at most 1024") {
			t.Errorf("got %v", err)
		}
	}
}
