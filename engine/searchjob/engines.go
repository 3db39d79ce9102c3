package searchjob

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/engine/uci"
)

// WDLOption makes an engine report the chances of a win, a draw and a loss.
const WDLOption = "UCI_ShowWDL"

// Engines are the user's engines, with what a job asks them to report.
type Engines struct {
	*Config
	Lines int // the MultiPV
	WDL   bool
}

// Start starts the engines. log may be nil; at the debug level it gets their dialogue.
func (e Engines) Start(ctx context.Context, log *slog.Logger) (pool searcher.Pool, err error) {
	config := searcher.Config{
		Config:  uci.Config{Program: e.Program, Options: e.Options, Timeout: e.Timeout},
		BuiltIn: server.Options{Name: e.BuiltInName}, Static: e.Static,
	}
	if e.Program == "" && e.Weights != "" {
		if config.BuiltIn.Evaluation, err = search.LoadNetwork(e.Weights); err != nil {
			return nil, err
		}
	}
	config.Defaults = func(name string) []uci.Option { return e.defaults(name) }
	if e.Warn != nil && (len(e.Options) > 0 || e.Weights != "") {
		e.warnOfMultiPV()
		config.Remark = e.remarkOnce()
	}
	if log != nil && log.Enabled(ctx, slog.LevelDebug) {
		if e.Program == "" && !e.Static { // called directly, it would have no dialogue to log
			config.Serve = func(ctx context.Context, in io.Reader, out io.Writer) error {
				return server.Serve(ctx, in, out, config.BuiltIn)
			}
		}
		hide := e.pathHider()
		config.Log = func(sent bool, line string) {
			direction := "<< "
			if sent {
				direction = ">> "
			}
			log.Debug(direction + hide.Replace(line))
		}
	}
	return searcher.StartPool(ctx, config, cmp.Or(e.Workers, max(runtime.GOMAXPROCS(0)/e.threads(), 1)))
}

// pathHider replaces the paths in the options by what a log may hold of them.
func (e Engines) pathHider() *strings.Replacer {
	var pairs []string
	for _, option := range e.Settings("") {
		if stored := searcher.StoredValue(option.Value); stored != option.Value {
			pairs = append(pairs, option.Value, stored)
		}
	}
	return strings.NewReplacer(pairs...)
}

func (e Engines) warnOfMultiPV() {
	for _, option := range e.Options {
		if strings.EqualFold(option.Name, "MultiPV") && option.Value != strconv.Itoa(e.Lines) {
			e.Warn(fmt.Sprintf("MultiPV is %s where this job uses %d: that changes the search and its scores, and no further line is stored", option.Value, e.Lines))
		}
	}
}

// remarkOnce passes each remark on once, however many engines make it.
func (e Engines) remarkOnce() func(string) {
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
func Try(ctx context.Context, config Config) error {
	_, err := Engines{Config: &config, Lines: 1}.Describe(ctx)
	return err
}

// WithWorkers returns a copy of which n engines start.
func (e Engines) WithWorkers(n int) Engines {
	config := *e.Config
	config.Workers, e.Config = n, &config
	return e
}

// Describe starts one engine to learn its name and options, and ends it.
func (e Engines) Describe(ctx context.Context) (*dataset.Labeller, error) {
	pool, err := e.WithWorkers(1).Start(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return e.labeller(pool[0]), nil
}

func (e Engines) defaults(name string) []uci.Option {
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
	if e.WDL {
		options = append(options, uci.Option{Name: WDLOption, Value: "true"})
	}
	return append(options,
		uci.Option{Name: "UCI_AnalyseMode", Value: "true"},
		uci.Option{Name: "MultiPV", Value: strconv.Itoa(e.Lines)})
}

// Settings lists the options that a result may depend on.
func (e Engines) Settings(name string) []uci.Option {
	return slices.Concat(e.defaults(name), e.Options)
}

// Identity returns the engine's settings and the hashes of its networks. A job resumes only if they
// are unchanged.
func (e Engines) Identity(name string) []uci.Option {
	settings := e.Settings(name)
	for _, network := range e.networks() {
		settings = append(settings, uci.Option{Name: network.Name, Value: searcher.Recorded(network)})
	}
	return settings
}

// labeller returns what a dataset's manifest says of the engine.
func (e Engines) labeller(engine searcher.Searcher) *dataset.Labeller {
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
		l.Options[option.Name] = searcher.Recorded(option)
	}
	if e.Weights != "" && e.Program == "" {
		l.Options[weightsOption] = searcher.Recorded(uci.Option{Name: weightsOption, Value: e.Weights})
	} else if e.Program == "" && l.Options["EvalFile"] == "" {
		l.Options[weightsOption] = builtin.Describe()
	}
	return l
}
