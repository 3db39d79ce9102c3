package report

import (
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/internal/pages/diagram"
	"github.com/chessmill/chessmill/internal/sys/pathname"
)

// Audit returns the page of a dataset's audit.
func Audit(r *audit.Report) *Page {
	dir := pathname.Stored(r.Dataset)
	page := &Page{Title: "Audit of " + dir}
	s := summary{Good: true, Lead: "The dataset passes every check.", Detail: AuditSummary(r), Use: dir, Next: []step{{"Train on it", command("train", dir)}}}
	findings := slices.Clone(r.Findings)
	badness := func(f audit.Finding) int {
		return slices.Index([]audit.Level{audit.OK, audit.Warning, audit.Failure}, f.Level)
	}
	slices.SortStableFunc(findings, func(a, b audit.Finding) int { return badness(b) - badness(a) })
	if len(findings) > 0 && findings[0].Level == audit.Failure {
		s.Good, s.Lead, s.Use = false, "The dataset fails the audit.", "None of it, until the failures below are mended."
		s.Next = []step{{"Build it again from its inputs", command("build-dataset --force --out", dir) + " games.pgn"}}
		if len(r.Faulty) > 0 {
			s.Next = slices.Insert(s.Next, 0, step{"Look at a faulty row and its game", command(fmt.Sprintf("inspect --split %s --row %d", r.Faulty[0].Split, r.Faulty[0].Row), dir)})
		}
	} else if len(findings) > 0 && findings[0].Level != audit.OK {
		s.Lead = "The dataset passes, with the warnings below."
	}
	page.summary(s)
	for _, f := range findings {
		name := capitalised(f.Check)
		if f.Level != audit.OK {
			name += fmt.Sprintf(" (%s)", f.Level)
		}
		page.Verdict(f.Level == audit.OK, name+": "+f.Text+".")
	}
	addExamples(page, "Faulty rows", r.Faulty)

	var charts []Chart
	for _, h := range AuditHistograms(r) {
		chart := Chart{Title: h.Title, YLabel: "% of " + h.Unit}
		for i, bin := range h.Bins {
			chart.Bars = append(chart.Bars, Bar{bin.Label, 100 * h.Share(i)})
		}
		charts = append(charts, chart)
	}
	page.Heading("Contents")
	page.Charts(charts...)
	addExamples(page, "First rows", r.Samples)
	addExamples(page, "Most repeated positions", r.Repeated)
	return page
}

// AuditSummary returns a sentence on how much was read.
func AuditSummary(r *audit.Report) string {
	return fmt.Sprintf("Read %s train, %s val and %s test rows, with %s distinct positions.",
		Thousands(r.Rows[dataset.Train]), Thousands(r.Rows[dataset.Val]), Thousands(r.Rows[dataset.Test]), Thousands(r.Positions))
}

// A Histogram is one of an audit's, with its names.
type Histogram struct {
	Title, Unit string
	Bins        []audit.Bin
}

// Share returns the share of bin i in the whole.
func (h Histogram) Share(i int) float64 {
	var total int64
	for _, bin := range h.Bins {
		total += bin.Count
	}
	return float64(h.Bins[i].Count) / float64(total)
}

// AuditHistograms returns the histograms that are not empty.
func AuditHistograms(r *audit.Report) []Histogram {
	var histograms []Histogram
	for _, h := range []Histogram{
		{"Results", "rows", r.Histograms.Results},
		{"Evals, in pawns for White", "rows with an eval", r.Histograms.Evals},
		{"Plies", "rows", r.Histograms.Plies},
		{"Ratings", "rows' rated players", r.Histograms.Ratings},
		{"Openings", "games", r.Histograms.Openings},
	} {
		if len(h.Bins) > 0 {
			histograms = append(histograms, h)
		}
	}
	return histograms
}

func addExamples(page *Page, heading string, examples []audit.Example) {
	var diagrams []Diagram
	for _, e := range examples {
		d := Diagram{Board: diagram.Board{Pieces: e.Board}, Title: e.Note}
		if e.Split != "" {
			d.Title = fmt.Sprintf("%s row %d", e.Split, e.Row)
			d.Caption = append([]string{e.Note, e.FEN}, origin(e.White, e.Black, e.File, e.Line)...)
		}
		diagrams = append(diagrams, d)
	}
	if len(diagrams) > 0 {
		page.Heading(heading)
		page.Boards(diagrams...)
	}
}
