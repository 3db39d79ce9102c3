package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/internal/sys/extsort"
)

type auditCommand struct {
	*app
	page    pageFlags
	options audit.Options
}

func newAuditCommand(a *app) *cobra.Command {
	c := &auditCommand{app: a}
	cmd := &cobra.Command{
		Use:   "audit [DATASET]",
		Short: "Check a dataset's files, labels, splits and shuffle",
		Long: `Reads every row of a dataset (default "shards") and reports damage, impossible
positions, flipped labels, duplicates, leaks from train into val and test, the
quality of the shuffle, and histograms. Exits 1 on damage or flipped labels.`,
		Example: `  chessmill audit shards
  chessmill audit shards --html audit.html
  chessmill audit shards --json --memory 256MiB`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), append(args, "shards")[0]) },
	}
	c.page.add(cmd)
	threadsFlag(cmd, &c.options.Threads)
	memoryFlag(cmd, &c.options.Memory)
	cmd.Flags().StringVar(&c.options.TempDir, "temp-dir", "", "`folder` for what does not fit in memory (default: the system's)")
	return cmd
}

func (c *auditCommand) run(ctx context.Context, dir string) error {
	if err := c.page.check(c.app, dir); err != nil {
		return err
	}
	extsort.RemoveAbandoned(c.options.TempDir)
	c.options.Progress = c.progress.report
	r, err := audit.Run(ctx, dir, c.options)
	if err != nil {
		return err
	}
	if err := c.result(r, func(w io.Writer) { printAudit(w, r) }); err != nil {
		return err
	}
	if err := c.page.save(func() *report.Page { return report.Audit(r) }); err != nil {
		return err
	}
	if i := slices.IndexFunc(r.Findings, func(f audit.Finding) bool { return f.Level == audit.Failure }); i >= 0 {
		return fmt.Errorf("%s fails the audit: %s", dir, r.Findings[i].Text)
	}
	return nil
}

func printAudit(w io.Writer, r *audit.Report) {
	fmt.Fprintf(w, "%s\n\n", report.AuditSummary(r))
	var findings [][]string
	for _, f := range r.Findings {
		findings = append(findings, []string{string(f.Level), f.Check, f.Text})
	}
	printTable(w, findings)
	if len(r.Faulty) > 0 {
		fmt.Fprintln(w, "\nFirst faulty rows")
	}
	for _, e := range r.Faulty {
		fmt.Fprintf(w, "  %s row %d: %s\n", e.Split, e.Row, e.Note)
	}
	for _, h := range report.AuditHistograms(r) {
		fmt.Fprintf(w, "\n%s (share of %s)\n", h.Title, h.Unit)
		for i, bin := range h.Bins {
			line := fmt.Sprintf("%12s %5.1f%% %s", bin.Label, 100*h.Share(i), strings.Repeat("#", int(60*h.Share(i)+0.5)))
			fmt.Fprintln(w, strings.TrimRight(line, " "))
		}
	}
}
