package cli

import (
	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/internal/sys/output"
)

// pageFlags are --html and its --force.
type pageFlags struct {
	path   string
	force  bool
	target output.Target
}

func (p *pageFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.path, "html", "", "also write a self-contained page to this `file`")
	cmd.Flags().BoolVar(&p.force, "force", false, "replace the file of --html")
}

// check refuses a path before the work is done rather than after.
func (p *pageFlags) check(a *app, inputs ...string) error {
	if p.path == "" {
		return nil
	}
	p.target = a.target(p.path, ".html", p.force, inputs...)
	return p.target.Check()
}

func (p *pageFlags) save(page func() *report.Page) error {
	if p.path == "" {
		return nil
	}
	return p.target.Write(page().Write)
}
