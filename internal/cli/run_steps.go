package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime"
	"slices"

	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/loop"
	"github.com/chessmill/chessmill/internal/sys/logfile"
)

// resolve returns the loop's options. A step's setting comes from run's own
// flags if it is given there, else from the step's table of the config file,
// else from the defaults. Tables are read by the flags of the steps' commands.
func (c *runCommand) resolve(inputs []string) (o loop.Options, err error) {
	if err := c.configureSteps(); err != nil {
		return o, err
	}
	o = c.options
	o.Inputs, o.MinedWeight = inputs, loop.DefaultMinedWeight
	if c.trainer.flags.Changed("mined-weight") {
		o.MinedWeight = c.trainer.settings.MinedWeight
	}
	c.builder.opts.Append = false
	o.Build, err = c.builder.options()
	if err != nil {
		return o, err
	}
	o.Train, err = c.trainer.configFor(nil)
	if err != nil {
		return o, err
	}
	c.trainer.connect(&o.Train)
	if o.Labels != loop.LabelNever {
		c.labeller.options.Out = "shards" // the loop sets it
		if o.Label, err = c.labeller.resolve(""); err != nil {
			return o, err
		}
	}
	if o.Rounds > 0 {
		o.Mine, err = c.miner.searchOptions()
		if err != nil {
			return o, err
		}
		o.Mine.Log = slog.New(logfile.Handler(c.stderr, slog.LevelError))
	}
	if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func (c *runCommand) configureSteps() error {
	c.builder.opts.Flip = true
	loop.AimTraining(&c.trainer.settings)
	err := cmp.Or(
		c.configureStep("build-dataset", c.builder.Flags(), "seed", "threads"),
		c.configureStep("train", c.trainer.flags, "seed", "threads", "epochs"))
	if err != nil {
		return err
	}
	if err := c.configureLabels(); err != nil {
		return err
	}
	loop.AimMining(&c.miner.options, &c.builder.opts)
	c.miner.takeDefaults()
	if c.threads < runtime.GOMAXPROCS(0) {
		c.miner.engine.engines.Workers = c.threads
	}
	flags := c.miner.cmd.Flags()
	err = c.configureStep("mine", flags, "engine", "nodes", "depth", "workers", "option", "engine-timeout", "seed")
	if !flags.Changed("nodes") && !flags.Changed("depth") && !flags.Changed("maxtime") {
		c.miner.engine.nodes = loop.DefaultNodes
	}
	return err
}

// configureLabels leaves out run's own engine and limits, which are for the few
// positions that are mined.
func (c *runCommand) configureLabels() error {
	l := c.labeller
	l.options.KeepHash = true
	if c.threads < runtime.GOMAXPROCS(0) {
		l.engine.engines.Workers = c.threads
	}
	err := c.configureStep("label", l.cmd.Flags(), "workers", "engine-timeout")
	if !slices.ContainsFunc([]string{"nodes", "depth", "movetime", "static"}, l.cmd.Flags().Changed) {
		l.engine.engines.Limits.Depth = loop.DefaultLabelDepth
	}
	return err
}

// configureStep passes on those of the named flags that run was given, and then
// applies the step's table.
func (c *runCommand) configureStep(command string, flags *pflag.FlagSet, shared ...string) (err error) {
	for _, name := range shared {
		given := c.flags.Lookup(name)
		if !given.Changed {
			continue
		}
		values := []string{given.Value.String()}
		if list, ok := given.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			err = errors.Join(err, flags.Set(name, value))
		}
	}
	return cmp.Or(err, c.config.apply(command, flags))
}
