package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/pages/report"
)

// pageFlags are --html and its --force.
type pageFlags struct {
	path  string
	force bool
}

func (p *pageFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.path, "html", "", "also write a self-contained page to this `file`")
	cmd.Flags().BoolVar(&p.force, "force", false, "replace the file of --html")
}

// check refuses a path before the work is done rather than after.
func (p *pageFlags) check(used ...string) error {
	if p.path == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(p.path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", p.path, err)
	}
	return mayWrite(p.path, p.force, used...)
}

func (p *pageFlags) save(page func() *report.Page) error {
	if p.path == "" {
		return nil
	}
	return page().Save(p.path)
}
