package report

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/pages/diagram"
)

func TestEveryBlockKeepsTextAsText(t *testing.T) {
	const name = testenv.Markup
	start := board.Start()
	best, _ := start.ParseUCI("g1f3")
	played, _ := start.ParseUCI("d2d4")

	page := Page{Title: name}
	page.Heading(name)
	page.Text(name)
	page.Verdict(true, name)
	page.Verdict(false, name)
	page.Table([]string{name, "rows"}, [][]string{{name, "1,000"}})
	page.Charts(
		Chart{Title: name, XLabel: name, WholeX: true, Lines: []Line{
			{Name: "loss", X: []float64{1, 2, 3, 4}, Y: []float64{.3, .2, math.NaN(), .15}},
			{Name: "baseline", X: []float64{1, 4}, Y: []float64{.25, .25}, Reference: true},
		}},
		Chart{Title: "bars", Bars: []Bar{{"1-0", 5}, {"1/2-1/2", 1}, {"0-1", 4}}},
		Chart{Title: "nothing to show"},
	)
	page.Boards(Diagram{diagram.Of(&start, best, played), name, []string{name}})
	path := filepath.Join(t.TempDir(), "page.html")
	if err := page.Save(path); err != nil {
		t.Fatal(err)
	}

	document := testenv.Browse(t, path)
	if got := strings.Count(document, name); got != 12 {
		t.Errorf("the name shows %d times, want 12", got)
	}
	if got := strings.Count(document, `<use href="#piece`); got != 32 {
		t.Errorf("the board has %d pieces", got)
	}
}

func TestAFarBaselineLeavesTheCurvesAlone(t *testing.T) {
	draw := func(constant float64) string {
		svg, err := Chart{
			Lines:     []Line{{Name: "loss", X: []float64{0, 1}, Y: []float64{.03, .02}}},
			baselines: []baseline{{"material", .035}, {"constant", constant}},
		}.svg()
		if err != nil {
			t.Fatal(err)
		}
		return string(svg)
	}
	far := draw(.1)
	if !strings.Contains(far, ">material<") || strings.Replace(far, "constant 0.10000 (above)", "constant 0.90000 (above)", 1) != draw(.9) {
		t.Error("a far baseline changes more than its figure in the legend, or a near one is not drawn")
	}
}
