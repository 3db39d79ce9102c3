package train

import (
	"strings"
	"testing"
)

func TestAMillionThreadsAreRefused(t *testing.T) {
	config := DefaultConfig()
	config.Datasets, config.Threads = []string{"shards"}, 1e6
	_, evaluating := Evaluate(t.Context(), nil, "shards", EvaluateOptions{Threads: 1e6})
	_, solving := SolvePuzzles(t.Context(), nil, "puzzles.csv", PuzzleOptions{Threads: 1e6})
	for _, err := range []error{config.Validate(), evaluating, solving} {
		if err == nil || !strings.Contains(err.Error(), "at most 1024") {
			t.Errorf("got %v", err)
		}
	}
}
