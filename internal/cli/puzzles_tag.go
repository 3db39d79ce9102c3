package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/pages/solve"
)

func (c *puzzlesCommand) checkTagFlags(flags *pflag.FlagSet, args []string) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "tag", "model", "out", "html", "force", "json", "config":
		case "engine", "nodes", "depth", "workers", "option", "engine-timeout", "engine-scale":
			c.warnf("--tag needs no engine, so --%s is ignored", flag.Name)
		default:
			err = usagef("--tag keeps every puzzle, and writes only --out and --html: leave out --%s", flag.Name)
		}
	})
	if len(args) > 0 {
		return usagef("--tag reads one CSV of puzzles, and no games: leave out %s", args[0])
	}
	return err
}

// runTag writes the CSV unless only a page is asked for.
func (c *puzzlesCommand) runTag(cmd *cobra.Command, args []string) error {
	if err := c.checkTagFlags(cmd.Flags(), args); err != nil {
		return err
	}
	writesCSV := c.html == "" || cmd.Flags().Changed("out")
	if !writesCSV { // the default of --out is then no file of ours
		c.named = []string{c.tag, c.html, c.config.path}
	}
	csv, html := c.target(c.out, ".csv", c.force, c.tag), c.target(c.html, ".html", c.force, c.tag)
	if err := html.Check(); c.html != "" && err != nil {
		return err
	}
	sources, err := feed.List(cmd.Context(), []string{c.tag}, c.stdin, nil)
	if err != nil {
		return err
	}
	if len(sources) != 1 {
		return usagef("--tag reads one CSV of puzzles, but finds %d files", len(sources))
	}
	in, err := sources[0].Open()
	if err != nil {
		return err
	}
	defer in.Close()

	page := solve.Page{Title: puzzlesTitle}
	tagger := puzzle.Tagger{Name: sources[0].Name(), Rater: c.options.Rater, Each: page.AddPuzzle, Fault: c.faultWarner()}
	var tagged puzzle.Tagged
	tag := func(w io.Writer) (err error) {
		tagged, err = tagger.Tag(cmd.Context(), in, w)
		return err
	}
	if writesCSV {
		err = csv.Write(tag)
	} else {
		err = tag(io.Discard)
	}
	if err == nil && c.html != "" {
		err = html.Write(page.Write)
	}
	if err != nil {
		return err
	}
	return c.result(tagged, func(w io.Writer) {
		fmt.Fprintf(w, "puzzles:    %s tagged\n", thousands(tagged.Puzzles))
		if tagged.Faulty > 0 {
			fmt.Fprintf(w, "  faulty:   %s rows, left as they were\n", thousands(tagged.Faulty))
		}
	})
}
