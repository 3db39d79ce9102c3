package mine

import (
	"time"

	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
)

// Engines says which engine searches, how hard, and how many work at once.
type Engines struct {
	// Program is a UCI engine, as in [uci.Config]. If it is empty, chessmill's
	// own search is used, and calls itself BuiltInName.
	Program     string
	BuiltInName string
	Options     []uci.Option
	Timeout     time.Duration

	// Limits holds Nodes, Depth or MoveTime. Without MoveTime the results are
	// repeatable: each engine has one thread and starts each search afresh.
	Limits uci.Limits

	Workers int    // 0: the cores, divided by Threads
	Threads int    // of each engine; 0: one
	HashMB  int    // 0: 128, or what a short repeatable search can fill
	Weights string // the option WeightsFile, or a checkpoint for chessmill's own search

	// Static takes the score of chessmill's own network in place of a search. It
	// needs no Limits, and serves only for labels.
	Static bool

	// Warn, if set, is told what the engine says of Options and Weights, and of
	// an option that is unlikely to do what was meant.
	Warn func(text string) `json:"-"`
}

func (e *Engines) reporting(lines int, wdl bool) searchjob.Engines {
	return searchjob.Engines{Config: (*searchjob.Config)(e), Lines: lines, WDL: wdl}
}

// EngineUse tells what the engines did in this call, earlier attempts at the
// same job left out.
type EngineUse struct {
	Name     string  `json:"name"`
	Workers  int     `json:"workers"`
	Searches int64   `json:"searches"`
	Nodes    int64   `json:"nodes"`
	Restarts int64   `json:"restarts"`
	Seconds  float64 `json:"seconds"` // from the first search to the last
	// BusyShare is the part of that time in which an engine had a search to do.
	BusyShare float64 `json:"busy_share"`
	// CPUSeconds is the engine programs' processor time; 0 for the built-in engine.
	CPUSeconds float64 `json:"cpu_seconds"`
}
