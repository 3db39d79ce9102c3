// Package mine has an engine find the positions worth learning from.
//
// [Mine] walks games backwards and keeps the positions where only one move is
// good, or where a network is wrong.
package mine

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/chessmill/chessmill/engine/searchjob"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// Options say what to mine and where the finds go.
type Options struct {
	// Inputs are files, URLs or folders of games, or "-" for Stdin.
	Inputs []string
	Stdin  io.Reader `json:"-"`
	// Reading overrules the inputs' format, columns or encoding.
	Reading dataset.Reading

	// Filters choose games and positions. SkipCaptures looks at the engine's
	// move; MaxEval at its score and at the game's own.
	Filters   filter.Options
	Seed      uint64 // of Filters.PerGame
	SkipDraws bool
	// SkipGames passes over the first games that the filters let through.
	SkipGames int64

	Engines Engines
	// MinTime is how long a timed search runs before it may be stopped as hopeless.
	MinTime time.Duration
	Rules   Rules // start from [DefaultRules]
	Screen  Screen

	// Model, if not empty, is a checkpoint. The positions where that network's
	// expected score is Disagree or more from the engine's are kept too.
	Model    string
	Disagree float64
	// ModelEngine is a UCI program whose score at depth 1 stands in for Model's.
	ModelEngine string

	Files Files
	// LeadIn starts each puzzle with the move that led to it.
	LeadIn bool
	// Dataset, if not empty, is the folder that the kept positions are appended
	// to, or with KeepAll all that had the full search. It is created if it is missing.
	Dataset string
	KeepAll bool
	// WorkDir gets a folder with the work so far, until the job is done; "" is the working folder.
	WorkDir string

	// Kept is called for each kept position, in order, those of earlier attempts included.
	Kept func(*Find) `json:"-"`
	// Fault is told of each faulty game. An error from it ends the job.
	Fault    func(*pgn.Fault) error                `json:"-"`
	Log      *slog.Logger                          `json:"-"`
	Progress func(stage string, done, total int64) `json:"-"`
}

// Defaults returns the options that the command begins with, but for its engine and its files.
func Defaults() Options {
	return Options{Seed: 1, MinTime: 5 * time.Second, Rules: DefaultRules(), Screen: Screen{Margin: 250}}
}

// Engines says which engine searches, how hard, and how many work at once.
type Engines = searchjob.Config

// Files are the text files that finds are appended to, unless they have them
// already. An empty name is left out.
type Files struct {
	EPD     string `json:"epd,omitempty"`     // the kept positions
	Puzzles string `json:"puzzles,omitempty"` // the same as PGN
	Dull    string `json:"dull,omitempty"`    // EPD: those that passed every test but the last
}

func (f Files) list() [3]string { return [3]string{f.EPD, f.Puzzles, f.Dull} }

func (f Files) check() error {
	seen := map[string]bool{}
	for _, path := range f.list() {
		if path == "" {
			continue
		}
		if seen[input.Absolute(path)] {
			return fmt.Errorf("%s would get two kinds of record: choose another name for --outepd", path)
		}
		seen[input.Absolute(path)] = true
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: its folder is missing; create it first", path)
		}
		if err := checkWritable(path); err != nil {
			return err
		}
	}
	return nil
}

// Validate reports options that cannot work together, without looking at any file.
func (o *Options) Validate() error {
	switch {
	case o.Engines.Static:
		return errors.New("mining needs a search, which a static evaluation is not")
	case o.KeepAll && o.Dataset == "":
		return errors.New("--keep all chooses the rows for a dataset: give --dataset too")
	case o.Screen.BuiltIn && o.Screen.Nodes == 0:
		return errors.New("--screen-by builtin needs the length of its search, as in --screen 100")
	case !o.Screen.BuiltIn && o.Screen.Nodes > 0 && o.Engines.Limits.Nodes > 0 && o.Screen.Nodes >= o.Engines.Limits.Nodes:
		return errors.New("--screen saves nothing unless it is far below --nodes")
	case o.Model != "" && o.ModelEngine != "":
		return errors.New("--model-engine stands in for --model: give one of them")
	case o.hasModel() != (o.Disagree != 0):
		return errors.New("--model and --disagree go together, as in --model best.safetensors --disagree 0.25")
	case o.hasModel() && !(o.Disagree > 0 && o.Disagree <= 1):
		return errors.New("--disagree is a difference of expected scores: above 0 and at most 1")
	}
	return errors.Join(o.engines().Check(), o.Rules.check())
}

func (o *Options) hasModel() bool { return o.Model != "" || o.ModelEngine != "" }

// Summary counts a whole job, earlier attempts included.
type Summary struct {
	Games dataset.Counts `json:"games"`
	// Positions is Kept + Dull + all of Skipped.
	Positions int64 `json:"positions"`
	Kept      int64 `json:"kept"`
	// Disagreements are those of Kept that only the network's error qualified.
	Disagreements int64            `json:"disagreements"`
	Dull          int64            `json:"dull"`
	Skipped       map[string]int64 `json:"skipped"` // by reason
	// Resumed is how many of the positions an earlier attempt had done.
	Resumed int64 `json:"resumed"`
	// Known is how many of this attempt's kept positions the EPD file had already.
	Known int64 `json:"known"`
	// Rows is how many rows the dataset gained.
	Rows    int64         `json:"rows"`
	Dataset string        `json:"dataset,omitempty"`
	Files   Files         `json:"files"`
	Engine  searchjob.Use `json:"engine"`
}

func (s *Summary) count(v verdict, n int64) {
	s.Positions += n
	switch v {
	case disagreed:
		s.Disagreements += n
		s.Kept += n
	case kept:
		s.Kept += n
	case dull:
		s.Dull += n
	default:
		s.Skipped[string(v)] += n
	}
}
