// Package crew lets a job outside engine/mine start and record its engines as
// mining does, without making that part of the public API.
package crew

import (
	"context"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/engine/searcher"
)

// A Crew is the engines of a job, which report a given number of lines.
type Crew interface {
	// Check reports settings that cannot work together.
	Check() error
	// Start starts the engines, and says what a dataset records of them.
	Start(ctx context.Context, lines int) (searcher.Pool, *dataset.Labeller, error)
	// Pin makes the settings valid in any folder, and returns the files that must not change.
	Pin(ctx context.Context, lines int) (files []string, err error)
}

// Of takes a *mine.Engines. That package sets it.
var Of func(engines any) Crew
