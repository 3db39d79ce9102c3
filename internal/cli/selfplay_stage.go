package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func init() { stage.Register("selfplay", openSelfplayJob) }

// A selfplayPlan adds the flags from which a task gets its player and openings.
type selfplayPlan struct {
	match.Plan
	Model, Engine, OpeningsFile, BookFile string
	EngineOptions                         []string
}

func newSelfplayPlanner(a *app, work string) *cobra.Command {
	var flags selfplayFlags
	cmd, taskSize := &cobra.Command{Use: "selfplay", Args: cobra.NoArgs}, 100
	flags.add(cmd)
	cmd.Flags().Var((*positive)(&taskSize), "task-size", "games in a task")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if info, err := os.Stat(flags.openings); flags.openings == "-" || err == nil && !info.Mode().IsRegular() {
			return usagef("tasks read --openings again and again, so it must be a file")
		}
		player, err := flags.resolve(cmd)
		if err != nil {
			return err
		}
		options, done, err := flags.complete(a, cmd, []match.Player{player})
		if err != nil {
			return err
		}
		defer done()
		plan, err := match.NewPlan(cmd.Context(), work, taskSize, player, options)
		if err != nil {
			return err
		}
		p := selfplayPlan{
			Plan: *plan, Model: absoluteIfFile(flags.model), Engine: flags.engine,
			OpeningsFile: absoluteIfFile(flags.openings), BookFile: absoluteIfFile(flags.book),
		}
		if player.Engine.Program != "" {
			p.Engine = absoluteIfFile(p.Engine)
		}
		inputs := []string{p.Model, p.OpeningsFile, p.BookFile}
		for _, option := range player.Engine.Options {
			p.EngineOptions = append(p.EngineOptions, option.Name+"="+absoluteIfFile(option.Value))
		}
		_, err = stage.Plan(work, "selfplay", slices.DeleteFunc(inputs, func(path string) bool { return !filepath.IsAbs(path) }), p)
		return err
	}
	return cmd
}

// absoluteIfFile makes the name of a file hold in any folder, and leaves other words alone.
func absoluteIfFile(name string) string {
	path, _ := filepath.Abs(name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return name
	}
	return path
}

func openSelfplayJob(w *stage.Work) (stage.Job, error) {
	var p selfplayPlan
	if err := w.Load(&p); err != nil {
		return nil, err
	}
	return p.Job(w, p.load), nil
}

// load leaves the book open, as a task is a process.
func (p *selfplayPlan) load(ctx context.Context, v *match.Variety) (match.Player, error) {
	if p.OpeningsFile != "" {
		sources, err := feed.ListContext(ctx, []string{p.OpeningsFile}, nil, nil)
		if err == nil {
			err = listOpenings(ctx, sources, v, nil)
		}
		if err != nil {
			return match.Player{}, err
		}
	}
	if _, err := openOpeningBook(p.BookFile, v); err != nil {
		return match.Player{}, err
	}
	flags := selfplayFlags{model: p.Model, engine: p.Engine, matchFlags: matchFlags{engineOptions: p.EngineOptions}}
	return flags.selfPlayer()
}
