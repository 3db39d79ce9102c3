package cli

import (
	"cmp"
	"log/slog"
	"runtime"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/label"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/loop"
	"github.com/chessmill/chessmill/internal/sys/logfile"
)

// resolve returns the loop's options. Each step starts from the loop's defaults. Its
// table in the config file changes those, and the flags given to run overrule both.
func (c *runCommand) resolve(inputs []string) (o loop.Options, err error) {
	o = c.options
	o.Inputs = inputs
	if o.Build, err = c.building(o.Build); err != nil {
		return o, err
	}
	if err := c.setTraining(&o); err != nil {
		return o, err
	}
	if o.Labels != loop.LabelNever {
		if o.Label, err = c.labelling(o.Label); err != nil {
			return o, err
		}
	}
	if o.Rounds > 0 {
		if o.Mine, err = c.mining(loop.DefaultMining(&o.Build)); err != nil {
			return o, err
		}
	}
	if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

// overrule sets a step's setting if run was given the flag.
func overrule[T any](c *runCommand, flag string, setting *T, value T) {
	if c.flags.Changed(flag) {
		*setting = value
	}
}

func (c *runCommand) building(defaults build.Options) (build.Options, error) {
	step := newBuildCommand(c.app)
	defaults.Threads, defaults.Memory = step.opts.Threads, step.opts.Memory
	step.opts = defaults
	if err := c.config.apply("build-dataset", step.Flags()); err != nil {
		return defaults, err
	}
	step.opts.Append = false
	overrule(c, "seed", &step.opts.Seed, c.seed)
	overrule(c, "threads", &step.opts.Threads, c.threads)
	return step.options()
}

func (c *runCommand) setTraining(o *loop.Options) (err error) {
	step := newTrainCommand(c.app)
	o.Train.Threads = step.settings.Threads
	step.settings = o.Train
	if err := c.config.apply("train", step.flags); err != nil {
		return err
	}
	if step.flags.Changed("mined-weight") {
		o.MinedWeight = step.settings.MinedWeight
	}
	overrule(c, "seed", &step.settings.Seed, c.seed)
	overrule(c, "threads", &step.settings.Threads, c.threads)
	overrule(c, "epochs", &step.settings.Epochs, o.Train.Epochs)
	o.Train, err = step.configFor(nil)
	o.Train.AutoEpochs = false
	step.connect(&o.Train)
	return err
}

// labelling ignores run's --engine and its limits, which are for the few positions that are mined.
func (c *runCommand) labelling(defaults label.Options) (label.Options, error) {
	step := newLabelCommand(c.app)
	step.options = defaults
	if err := c.config.apply("label", step.cmd.Flags()); err != nil {
		return defaults, err
	}
	c.setWorkers(&step.engine)
	if e := &step.engine.engines; step.limits() == 0 && !e.Static {
		e.Limits = defaults.Engines.Limits
	}
	step.options.Out = "shards" // the loop sets it
	return step.resolve("")
}

func (c *runCommand) mining(defaults mine.Options) (mine.Options, error) {
	step := newMineCommand(c.app)
	step.setOptions(defaults)
	if err := c.config.apply("mine", step.cmd.Flags()); err != nil {
		return defaults, err
	}
	e := &step.engine
	c.setWorkers(e)
	overrule(c, "engine", &e.engines.Program, c.engine.engines.Program)
	overrule(c, "nodes", &e.nodes, c.engine.nodes)
	overrule(c, "depth", &e.engines.Limits.Depth, c.engine.engines.Limits.Depth)
	overrule(c, "option", &e.options, c.engine.options)
	overrule(c, "seed", &step.options.Seed, c.seed)
	if e.engines.Limits.Depth == 0 && !step.cmd.Flags().Changed("maxtime") {
		e.nodes = cmp.Or(e.nodes, int(defaults.Engines.Limits.Nodes))
	}
	step.options.Log = slog.New(logfile.Handler(c.stderr, slog.LevelError))
	return step.searchOptions()
}

// setWorkers applies the flags that hold for the engines of both labelling and mining.
func (c *runCommand) setWorkers(step *engineFlags) {
	e := &step.engines
	if c.threads < runtime.GOMAXPROCS(0) {
		e.Workers = cmp.Or(e.Workers, c.threads)
	}
	overrule(c, "workers", &e.Workers, c.engine.engines.Workers)
	overrule(c, "engine-timeout", &e.Timeout, c.engine.engines.Timeout)
}
