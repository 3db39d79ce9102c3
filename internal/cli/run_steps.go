package cli

import (
	"cmp"
	"errors"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/engine/mine"
)

// Where run's steps depart from their commands' defaults.
const (
	runNodes    = 2000
	runPerGame  = 10
	runDisagree = 0.15

	// A later round is short and gentle, since it starts from a trained network.
	runLaterEpochs = 3
	runLaterRate   = 0.3 // of round 0's
	runMinedWeight = 8
)

// runSteps are the commands that run is made of. A setting comes from run's own
// flags if it is given there, else from the step's table of the config file,
// else from the constants above.
type runSteps struct {
	build        *buildCommand
	first, later *trainJob
	mine         *mineCommand

	engine  engineFlags
	epochs  int
	threads int
	seed    uint64
}

func (s *runSteps) addFlags(cmd *cobra.Command) {
	s.epochs, s.engine.nodes = 10, runNodes
	s.engine.add(cmd)
	cmd.Flags().Var((*positive)(&s.epochs), "epochs", "epochs before the first mining; each later round has up to 3")
	cmd.Flags().Uint64Var(&s.seed, "seed", 1, "`number` that decides the shuffles and the first weights")
	threadsFlag(cmd, &s.threads)
}

func (s *runSteps) configure(a *app, run *cobra.Command) error {
	s.build = newBuildCommand(a)
	s.build.opts.Flip = true
	s.first, s.later = newTrainJob(a, new(cobra.Command)), newTrainJob(a, new(cobra.Command))
	s.later.settings.MinedWeight = runMinedWeight
	err := cmp.Or(
		configureStep(a, "build-dataset", s.build.Flags(), run, "seed", "threads"),
		configureStep(a, "train", s.first.flags, run, "seed", "threads", "epochs"),
		configureStep(a, "train", s.later.flags, run, "seed", "threads", "epochs"))
	s.later.settings.Epochs = min(s.later.settings.Epochs, runLaterEpochs)
	s.later.settings.LearningRate *= runLaterRate

	mining := new(cobra.Command)
	s.mine = &mineCommand{app: a}
	s.mine.addFlags(mining)
	o := &s.mine.options
	o.Filters, o.SkipDraws, o.Disagree = s.build.opts.Filters, s.build.opts.SkipDraws, runDisagree
	o.Filters.PerGame, o.Rules.StartMove = runPerGame, 5
	if s.threads < runtime.GOMAXPROCS(0) {
		s.mine.engine.engines.Workers = s.threads
	}
	shared := []string{"engine", "nodes", "depth", "workers", "option", "engine-timeout", "seed"}
	err = cmp.Or(err, configureStep(a, "mine", mining.Flags(), run, shared...))
	if flags := mining.Flags(); !flags.Changed("nodes") && !flags.Changed("depth") && !flags.Changed("maxtime") {
		s.mine.engine.nodes = runNodes
	}
	return err
}

// configureStep passes on those of the named flags that run was given, and then
// applies the step's table.
func configureStep(a *app, command string, flags *pflag.FlagSet, run *cobra.Command, shared ...string) (err error) {
	for _, name := range shared {
		given := run.Flags().Lookup(name)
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
	return cmp.Or(err, a.config.apply(command, flags))
}

func (s *runSteps) miningOptions(games []string, network, dataset string) (mine.Options, error) {
	s.mine.options.Inputs, s.mine.options.Model, s.mine.options.Dataset = nil, network, dataset
	return s.mine.resolve(games)
}
