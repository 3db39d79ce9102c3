package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/internal/loop"
	"github.com/chessmill/chessmill/internal/pages/report"
)

func init() {
	loop.WriteReport = func(h *loop.History) error { return report.Generations(h).Save(h.ReportPath()) }
}

// These flags of run belong to --selfplay alone, and those to the rounds alone.
var (
	selfplayOnly = []string{"minutes", "generations", "init", "openings", "random-plies", "net-option"}
	roundsOnly   = []string{"rounds", "label", "depth", "epochs"}
)

func (c *runCommand) addSelfplayFlags(cmd *cobra.Command) {
	c.selfplayOptions = loop.SelfplayDefaults()
	f, o := cmd.Flags(), &c.selfplayOptions
	f.BoolVar(&c.selfplay, "selfplay", false, "learn from nothing: play, train, test and promote, again and again")
	f.Float64Var(&o.Minutes, "minutes", 0, "with --selfplay: go on for this many `minutes` in all (default 10 without --generations)")
	f.Var((*positive)(&o.Generations), "generations", "with --selfplay: go on up to this generation")
	f.StringVar(&o.Init, "init", "", "with --selfplay: start from this `checkpoint`, and not from a count of material")
	f.Var(openingsFlag{&o.Openings}, "openings", "with --selfplay: frc, dfrc, or a file of openings")
	f.Var((*plyChoices)(&o.Openings.RandomPlies), "random-plies", "with --selfplay: random half-moves that begin a game, or a list to draw from")
	f.StringVar(&o.NetOption, "net-option", o.NetOption, "with --selfplay: the `name` of the option by which --engine loads a net.bin")
	f.Lookup("games").Usage += "; with --selfplay, those of each generation, which otherwise grow"
	f.Lookup("nodes").Usage += "; with --selfplay, a soft limit, which otherwise grows"
}

// checkKind refuses the flags of the other kind of run.
func (c *runCommand) checkKind(inputs []string) error {
	foreign, advice := selfplayOnly, "needs --selfplay"
	if c.selfplay {
		foreign, advice = roundsOnly, "does not go with --selfplay"
	}
	for _, name := range foreign {
		if c.flags.Changed(name) {
			return usagef("--%s %s", name, advice)
		}
	}
	if c.selfplay && len(inputs) > 0 {
		return usagef("--selfplay makes its own games: train on %s first, and give the network as --init", inputs[0])
	}
	return nil
}

// resolveSelfplay returns the options from the flags, and from the table [train] of a config file.
func (c *runCommand) resolveSelfplay() (o loop.SelfplayOptions, err error) {
	o = c.selfplayOptions
	if !(o.Minutes >= 0) || o.Minutes == 0 && c.flags.Changed("minutes") {
		return o, usagef("--minutes must be above 0")
	}
	if o.Minutes == 0 && o.Generations == 0 {
		o.Minutes = 10
	}
	o.Dir, o.Force, o.Seed = c.options.Dir, c.options.Force, c.seed
	o.Workers = cmp.Or(c.engine.engines.Workers, c.threads, runtime.GOMAXPROCS(0))
	o.Timeout = c.engine.engines.Timeout
	overrule(c, "games", &o.Games, c.options.Games)
	overrule(c, "nodes", &o.Nodes, c.engine.nodes)
	if o.Program = c.engine.engines.Program; o.Program == builtin.Name {
		o.Program = ""
	}
	if o.Options, err = parseEngineOptions(c.engine.options); err != nil {
		return o, err
	}
	step := newTrainCommand(c.app)
	step.settings = o.Train
	if err := c.config.apply("train", step.flags); err != nil {
		return o, err
	}
	o.Train, err = step.configFor(nil)
	o.Note, o.Warn = func(text string) { c.notef("%s", text) }, func(text string) { c.warnf("%s", text) }
	o.Progress, o.OnGeneration, o.Report = c.progress.report, c.printGeneration, loop.WriteReport
	return o, err
}

func (c *runCommand) runSelfplay(ctx context.Context) error {
	o, err := c.resolveSelfplay()
	if err != nil {
		return err
	}
	h, err := loop.Selfplay(ctx, o)
	if err != nil {
		return err
	}
	return c.printGenerations(h.Outcome())
}

func (a *app) printGeneration(h *loop.History) {
	g, verdict := h.Generations[len(h.Generations)-1], "not promoted"
	if g.Promoted {
		verdict = "promoted"
	}
	a.notef("generation %d, %.1f min: %s games at %d nodes, width %d, Elo %v, %s",
		g.Number, h.Seconds()/60, thousands(g.Games), g.Nodes, g.Width, g.Match, verdict)
}

func (a *app) printGenerations(o loop.Outcome) error {
	return a.result(o, func(w io.Writer) {
		_, verdict := report.GenerationsVerdict(&o.History)
		fmt.Fprintf(w, "%s\nnetwork: %s, and for engines %s\nreport:  %s\n", verdict, o.Best, o.Net, o.Report)
	})
}

func newRunPlanner(a *app, work string) *cobra.Command {
	c, taskSize := &runCommand{app: a, options: loop.Defaults()}, 1000
	cmd := &cobra.Command{Use: "run", RunE: func(cmd *cobra.Command, inputs []string) error {
		if !c.selfplay {
			return usagef("only run --selfplay can be planned")
		}
		o, err := c.resolveSelfplay()
		if err := cmp.Or(c.checkKind(inputs), err); err != nil {
			return err
		}
		return loop.PlanSelfplay(cmd.Context(), work, taskSize, o)
	}}
	c.addFlags(cmd)
	cmd.Flags().Var((*positive)(&taskSize), "task-size", "games in a task")
	return cmd
}
