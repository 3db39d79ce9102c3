package searchjob

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/limit"
)

const defaultHashMB = 128

// Config says which engine searches, how hard, and how many work at once.
type Config struct {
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

// Check reports settings that cannot work together.
func (c *Config) Check() error {
	if c.Static && (c.Program != "" || c.Limits != uci.Limits{}) {
		return errors.New("--static is the score of chessmill's own network: leave out --engine, --nodes, --depth and --movetime")
	}
	if !c.Static && c.Limits.Nodes <= 0 && c.Limits.Depth <= 0 && c.Limits.MoveTime <= 0 {
		return errors.New("the engine needs a limit: nodes, depth or time")
	}
	for _, option := range c.Options {
		if strings.EqualFold(option.Name, "Threads") {
			return errors.New("give the engine's threads with --threads, not as an option")
		}
	}
	return cmp.Or(limit.CheckThreads("workers", c.Workers), limit.CheckThreads("threads", c.Threads))
}

// Repeatable reports whether a search gives the same result each time.
func (c *Config) Repeatable() bool { return c.Limits.MoveTime == 0 }

func (c *Config) threads() int {
	if c.Repeatable() {
		return 1
	}
	return max(c.Threads, 1)
}

// hashMB keeps the table of a repeatable search small, because it is cleared
// for each position, and clearing 128 MB takes longer than 10,000 nodes.
func (c *Config) hashMB() int {
	if c.HashMB > 0 || !c.Repeatable() {
		return cmp.Or(c.HashMB, defaultHashMB)
	}
	const nodesPerMB = 1 << 16
	return int(min(1+c.NodesEach()/nodesPerMB, defaultHashMB))
}

// NodesEach guesses the size of one search.
func (c *Config) NodesEach() int64 {
	switch {
	case c.Limits.Nodes > 0:
		return c.Limits.Nodes
	case c.Limits.Depth > 0:
		return 32 << min(c.Limits.Depth, 30) // a ply about doubles a search
	}
	return c.Limits.MoveTime.Microseconds()
}
