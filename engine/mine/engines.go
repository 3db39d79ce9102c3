package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/engine/builtin"
	"github.com/chessmill/chessmill/internal/engine/searcher"
	"github.com/chessmill/chessmill/internal/engine/server"
	"github.com/chessmill/chessmill/internal/sys/limit"
)

const defaultHashMB = 128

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

	showWDL bool
}

func (e *Engines) check() error {
	if e.Static && (e.Program != "" || e.Limits != uci.Limits{}) {
		return errors.New("--static is the score of chessmill's own network: leave out --engine, --nodes, --depth and --movetime")
	}
	if !e.Static && e.Limits.Nodes <= 0 && e.Limits.Depth <= 0 && e.Limits.MoveTime <= 0 {
		return errors.New("the engine needs a limit: nodes, depth or time")
	}
	for _, option := range e.Options {
		if strings.EqualFold(option.Name, "Threads") {
			return errors.New("give the engine's threads with --threads, not as an option")
		}
	}
	return cmp.Or(limit.CheckThreads("workers", e.Workers), limit.CheckThreads("threads", e.Threads))
}

func (e *Engines) repeatable() bool { return e.Limits.MoveTime == 0 }

func (e *Engines) threads() int {
	if e.repeatable() {
		return 1
	}
	return max(e.Threads, 1)
}

// hashMB keeps the table of a repeatable search small, because it is cleared
// for each position, and clearing 128 MB takes longer than 10,000 nodes.
func (e *Engines) hashMB() int {
	if e.HashMB > 0 || !e.repeatable() {
		return cmp.Or(e.HashMB, defaultHashMB)
	}
	const nodesPerMB = 1 << 16
	return int(min(1+e.nodesEach()/nodesPerMB, defaultHashMB))
}

// nodesEach guesses the size of one search.
func (e *Engines) nodesEach() int64 {
	switch {
	case e.Limits.Nodes > 0:
		return e.Limits.Nodes
	case e.Limits.Depth > 0:
		return 32 << min(e.Limits.Depth, 30) // a ply about doubles a search
	}
	return e.Limits.MoveTime.Microseconds()
}

// start starts the engines, to report the given number of lines.
func (e *Engines) start(ctx context.Context, lines int, log *slog.Logger) (pool searcher.Pool, err error) {
	config := searcher.Config{
		Config:  uci.Config{Program: e.Program, Options: e.Options, Timeout: e.Timeout},
		BuiltIn: server.Options{Name: e.BuiltInName}, Static: e.Static,
	}
	if e.Program == "" && e.Weights != "" {
		if config.BuiltIn.Evaluation, err = search.LoadNetwork(e.Weights); err != nil {
			return nil, err
		}
	}
	config.Defaults = func(name string) []uci.Option { return e.defaults(name, lines) }
	if e.Warn != nil && (len(e.Options) > 0 || e.Weights != "") {
		e.warnOfMultiPV(lines)
		config.Remark = e.remarkOnce()
	}
	if log.Enabled(ctx, slog.LevelDebug) {
		if e.Program == "" && !e.Static { // called directly, it would have no dialogue to log
			config.Serve = func(ctx context.Context, in io.Reader, out io.Writer) error {
				return server.Serve(ctx, in, out, config.BuiltIn)
			}
		}
		config.Log = func(sent bool, line string) {
			direction := "<< "
			if sent {
				direction = ">> "
			}
			log.Debug(direction + line)
		}
	}
	return searcher.StartPool(ctx, config, cmp.Or(e.Workers, max(runtime.GOMAXPROCS(0)/e.threads(), 1)))
}

func (e *Engines) warnOfMultiPV(lines int) {
	for _, option := range e.Options {
		if strings.EqualFold(option.Name, "MultiPV") && option.Value != strconv.Itoa(lines) {
			e.Warn(fmt.Sprintf("MultiPV is %s where this job uses %d: that changes the search and its scores, and no further line is stored", option.Value, lines))
		}
	}
}

// remarkOnce passes each remark on once, however many engines make it.
func (e *Engines) remarkOnce() func(string) {
	var mu sync.Mutex
	said := map[string]bool{}
	return func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if !said[text] {
			said[text] = true
			e.Warn(fmt.Sprintf("the engine says %q", text))
		}
	}
}

// Try starts one engine and ends it again, to learn early that it cannot be used.
func (e *Engines) Try(ctx context.Context) error {
	_, err := e.describe(ctx, 1)
	return err
}

// describe starts one engine to learn its name and options, and ends it.
func (e *Engines) describe(ctx context.Context, lines int) (*dataset.Labeller, error) {
	one := *e
	one.Workers = 1
	pool, err := one.start(ctx, lines, orSilent(nil))
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return e.labeller(pool[0]), nil
}

func (e *Engines) defaults(name string, lines int) []uci.Option {
	options := []uci.Option{
		{Name: "Hash", Value: strconv.Itoa(e.hashMB())},
		{Name: "Threads", Value: strconv.Itoa(e.threads())},
	}
	if strings.Contains(strings.ToLower(name), "lc0") {
		// Lc0 has no hash, and would give up on the second move early.
		options[0] = uci.Option{Name: "SmartPruningFactor", Value: "0"}
	}
	if e.Weights != "" {
		options = append(options, uci.Option{Name: weightsOption, Value: e.Weights})
	}
	if e.showWDL {
		options = append(options, uci.Option{Name: wdlOption, Value: "true"})
	}
	return append(options,
		uci.Option{Name: "UCI_AnalyseMode", Value: "true"},
		uci.Option{Name: "MultiPV", Value: strconv.Itoa(lines)})
}

// settings lists the options that a result may depend on.
func (e *Engines) settings(name string, lines int) []uci.Option {
	return slices.Concat(e.defaults(name, lines), e.Options)
}

// identity is the engine's part of a job's key.
func (e *Engines) identity(name string, lines int) []uci.Option {
	settings := e.settings(name, lines)
	for _, network := range e.networks() {
		settings = append(settings, uci.Option{Name: network.Name, Value: recorded(network)})
	}
	return settings
}

// labeller returns what a dataset's manifest says of the engine.
func (e *Engines) labeller(engine searcher.Searcher) *dataset.Labeller {
	l := &dataset.Labeller{Engine: engine.Name(), Limits: map[string]float64{}, Options: map[string]string{}}
	limits := map[string]float64{"nodes": float64(e.Limits.Nodes), "depth": float64(e.Limits.Depth), "movetime": e.Limits.MoveTime.Seconds()}
	for name, limit := range limits {
		if limit > 0 {
			l.Limits[name] = limit
		}
	}
	if e.Static {
		l.Limits["static"] = 1
	}
	for _, option := range engine.Settings() {
		l.Options[option.Name] = recorded(option)
	}
	if e.Weights != "" && e.Program == "" {
		l.Options[weightsOption] = recorded(uci.Option{Name: weightsOption, Value: e.Weights})
	} else if e.Program == "" && l.Options["EvalFile"] == "" {
		l.Options[weightsOption] = builtin.Describe()
	}
	return l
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

// closePool ends the engines, which have worked for the given time.
func closePool(pool searcher.Pool, seconds float64) EngineUse {
	pool.Close()
	stats := pool.Stats()
	return EngineUse{
		Name: pool[0].Name(), Workers: len(pool),
		Searches: stats.Searches, Nodes: stats.Nodes, Restarts: stats.Restarts,
		Seconds: seconds, CPUSeconds: stats.CPU.Seconds(),
		BusyShare: stats.Busy.Seconds() / max(seconds*float64(len(pool)), 1e-9),
	}
}
