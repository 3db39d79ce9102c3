package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// SelfplayOptions describe a run that learns from its own games.
type SelfplayOptions struct {
	Dir   string // "": the next of runs/001, runs/002, ...
	Force bool   // replace another run in Dir
	// The run ends at the first of these limits that is set.
	Generations int
	Minutes     float64
	Workers     int
	Timeout     time.Duration // for the answers of Program

	Recipe
	// Train has the settings that the schedule does not choose. It chooses a rate that is
	// train.Auto, and the width unless there are Layers.
	Train train.Config `json:"-"`

	// Each of these may be nil.
	Note         func(text string)                     `json:"-"`
	Warn         func(text string)                     `json:"-"`
	Progress     func(stage string, done, total int64) `json:"-"`
	OnGeneration func(*History)                        `json:"-"`
	// Report writes the report. It is called again when a run goes on.
	Report func(*History) error `json:"-"`
}

// A Recipe is all that decides a run's networks, beside the settings of training.
type Recipe struct {
	Init         string // a checkpoint, or "builtin"; "" starts from a count of material
	Games, Nodes int    // of each generation; 0 follows the schedule
	Seed         uint64
	Openings     match.Variety
	// Program, if set, plays in place of the built-in engine. It is given each net.bin as NetOption.
	Program, NetOption string
	Options            []uci.Option
}

// SelfplayDefaults returns the options of a run for which nothing is chosen.
func SelfplayDefaults() SelfplayOptions {
	o := SelfplayOptions{Recipe: Recipe{Seed: 1, NetOption: "EvalFile"}, Train: train.DefaultConfig()}
	o.Openings.RandomPlies, o.Openings.BookPlies = usualPlies(), 16
	o.Train.Epochs, o.Train.EvalWeight = 1, 1
	return o
}

func usualPlies() []int { return []int{8, 9} }

// openingMargin keeps the openings that random moves have not decided already.
const openingMargin = 300

// selfplay is such a run under way.
type selfplay struct {
	*History
	options SelfplayOptions
	began   time.Time // the generation under way, in this attempt
}

// Selfplay plays, trains, tests and promotes until a limit is reached. A call with the
// same options goes on where an earlier one stopped, and one with higher limits goes further.
func Selfplay(ctx context.Context, options SelfplayOptions) (*History, error) {
	s, unlock, err := openSelfplay(ctx, options)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for !s.over() && err == nil {
		s.began = time.Now()
		err = turn(ctx, s, len(s.Generations)+1)
	}
	if err == nil {
		err = s.finish(ctx)
	}
	if err != nil {
		s.notef("what was finished is kept in %s; the same command goes on from there", s.Folder)
		return nil, err
	}
	return s.History, nil
}

func (s *selfplay) notef(format string, args ...any) {
	if s.options.Note != nil {
		s.options.Note(fmt.Sprintf(format, args...))
	}
}

// over reports whether a limit is reached, or would be passed well before the next generation ends.
func (s *selfplay) over() bool {
	n, o := len(s.Generations), &s.options
	if n == 0 {
		return false
	}
	return o.Generations > 0 && n >= o.Generations || o.Minutes > 0 && s.Seconds()+s.Generations[n-1].Seconds > 60*o.Minutes
}

// player returns the player with generation n's network. Generation 0 is the run's start.
func (s *selfplay) player(n int) match.Player {
	o := &s.options
	p := match.Player{Name: fmt.Sprint("generation ", n), Network: s.checkpoint(n)}
	p.Engine.Options = []uci.Option{{Name: "Hash", Value: "1"}}
	switch {
	case n == 0 && o.Init == "":
		p.Name, p.Network = "material", ""
	case o.Program == "":
		p.Engine.Options = append(p.Engine.Options, o.Options...)
	default:
		file, _ := filepath.Abs(s.exported(n))
		p.Network, p.Engine.Program, p.Engine.Timeout = "", o.Program, o.Timeout
		p.Engine.Options = append(slices.Clone(o.Options), uci.Option{Name: o.NetOption, Value: file})
	}
	return p
}

// games returns what generation n's self-play and its match have in common.
func (s *selfplay) games(n int) match.Options {
	o := match.Options{Workers: s.options.Workers, Openings: s.options.Openings, Warn: s.options.Warn, Progress: s.options.Progress}
	o.Openings.Seed, o.Openings.Margin = s.options.Seed<<20+uint64(n), openingMargin
	o.Limits.SoftNodes = int64(s.options.lesson(n).nodes)
	return o
}

// selfplayOf returns the self-play that gives generation n its rows.
func (s *selfplay) selfplayOf(n int) match.Options {
	o := s.games(n)
	o.Games, o.Lambda, o.Dataset, o.Rows = s.options.lesson(n).games, lambda, s.rows(n), build.Defaults()
	o.Rows.Flip, o.Rows.Layout, o.Rows.Val, o.Rows.Test, o.Rows.Threads = true, dataset.Packed, 0, 0, s.options.Workers
	o.Rows.Filters.SkipChecks, o.Rows.Filters.SkipCaptures = true, true
	return o
}

func (s *selfplay) played(n int) bool { return exists(filepath.Join(s.rows(n), dataset.ManifestName)) }

func (s *selfplay) gather(ctx context.Context, n int) error {
	if err := s.makeScratch(n); err != nil {
		return err
	}
	if s.played(n) {
		return build.Recover(s.rows(n))
	}
	summary, err := match.Selfplay(ctx, s.player(s.Best()), s.selfplayOf(n))
	if errors.Is(err, stage.ErrOtherPlan) { // begun by another version of chessmill
		for _, dir := range stage.ResumeDirs(s.rows(n) + ".selfplay") {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
		summary, err = match.Selfplay(ctx, s.player(s.Best()), s.selfplayOf(n))
	}
	if summary.OutOfOpenings && s.options.Warn != nil {
		s.options.Warn(fmt.Sprintf("the openings give only %d different games: raise --random-plies", summary.Games))
	}
	return err
}

// training goes on from the latest network, promoted or not, since a lost match is often bad luck.
func (s *selfplay) training(n int) (dir string, config train.Config, err error) {
	config, lesson := s.options.Train, s.options.lesson(n)
	config.Datasets, config.DatasetHashes = nil, nil
	var rows int64
	for k := max(n-lesson.window+1, 1); k <= n; k++ {
		d, err := dataset.Open(s.rows(k))
		if err != nil {
			return "", config, err
		}
		config.Datasets, rows = append(config.Datasets, d.Dir), rows+d.Rows[dataset.Train]
	}
	net, err := s.startOf(n, rows)
	if err != nil {
		return "", config, err
	}
	config.Init = s.scratch(n, "start.safetensors")
	config.Arch, config.Layers, config.Features, config.Heads, config.KingBuckets, config.OutputBuckets = "", nil, nil, nil, "", 0 // as Init has them
	config.EvalScale, config.Seed, config.Threads, config.Unjudged = net.EvalScale, s.options.Seed+uint64(n), s.options.Workers, true
	config.EpochSize, config.ValRows = cmp.Or(config.EpochSize, max(passes*rows, min(40*rows, 2_000_000))), 1000
	config.Progress, config.Warn, config.OnStatus = s.options.Progress, s.options.Warn, nil
	if config.LearningRate == train.Auto {
		config.LearningRate = lesson.rate
	}
	return s.scratch(n, "training"), config, net.Save(config.Init)
}

// startOf returns the network that generation n starts from, widened if so many rows can fill it.
func (s *selfplay) startOf(n int, rows int64) (*model.Network, error) {
	o := &s.options
	if n == 1 && o.Init == "" {
		return o.newNetwork()
	}
	net, err := model.Load(s.checkpoint(n - 1))
	if err != nil || o.Program != "" || len(o.Train.Layers) > 0 || net.Layers[0].Out >= width(rows) {
		return net, err
	}
	return net.Widen(width(rows), o.Seed+uint64(n))
}

// newNetwork returns the untrained network. For a program it is by default of the plain shape that all read.
func (o *SelfplayOptions) newNetwork() (*model.Network, error) {
	shape := model.Perspective{Hidden: width(0), KingBuckets: "mirror", OutputBuckets: 1}
	if o.Program != "" {
		shape = model.Perspective{Hidden: 256}
	}
	c := &o.Train
	if len(c.Layers) > 0 {
		shape.Hidden = c.Layers[0]
	}
	shape.Activation, shape.KingBuckets, shape.OutputBuckets = c.Activation, cmp.Or(c.KingBuckets, shape.KingBuckets), cmp.Or(c.OutputBuckets, shape.OutputBuckets)
	shape.Factoriser = !slices.Contains([]string{"", "none", "mirror"}, shape.KingBuckets)
	encoding := build.Defaults().Encoding
	encoding.Flip = true
	return model.NewPerspective(encoding, shape, o.Seed)
}

func (s *selfplay) judge(ctx context.Context, n int, _ *train.Status, network *model.Network) error {
	if err := s.keep(n, network); err != nil {
		return err
	}
	summary, err := s.match(ctx, n, s.Best(), s.games(n), s.options.lesson(n).matchGames)
	if err != nil {
		return err
	}
	data, err := dataset.Open(s.rows(n))
	if err != nil {
		return err
	}
	g := Generation{
		Number: n, Games: int(data.Games.Kept), Nodes: s.options.lesson(n).nodes, Rows: data.Rows[dataset.Train], Width: network.Layers[0].Out,
		Against: s.Best(), Match: matchOf(summary), Promoted: summary.Score() > 0.5,
	}
	if g.Openings, err = favouriteOpenings(ctx, network); err != nil {
		return err
	}
	g.Seconds = time.Since(s.began).Seconds()
	s.Generations = append(s.Generations, g)
	if err := cmp.Or(s.save(), s.tidy()); err != nil {
		return err
	}
	if s.options.OnGeneration != nil {
		s.options.OnGeneration(s.History)
	}
	return nil
}

// match plays two generations against each other, from openings that no rows came from.
func (s *selfplay) match(ctx context.Context, first, second int, o match.Options, games int) (match.Summary, error) {
	o.Games, o.Openings.RandomPlies = games, usualPlies()
	o.Out.Path, o.Out.Format, o.Out.Force = s.scratch(first, "match.pgn"), ".pgn", true
	if err := s.makeScratch(first); err != nil {
		return match.Summary{}, err
	}
	return match.Run(ctx, s.player(first), s.player(second), o)
}

// finish measures the whole gain. The matches so far cannot, as the lucky among them were promoted.
func (s *selfplay) finish(ctx context.Context) error {
	if best, done := s.Best(), len(s.Generations); best > 0 && (s.Gain == nil || s.Gain.Generation != best) {
		summary, err := s.match(ctx, best, 0, s.games(done+1), s.options.lesson(done).matchGames)
		if err != nil {
			return err
		}
		s.Gain = &Gain{best, matchOf(summary)}
	}
	if err := s.tidy(); err != nil {
		return err
	}
	s.Finished = true
	return s.save()
}
