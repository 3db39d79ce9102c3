package report

import (
	"math"
	"math/rand/v2"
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
	if got := strings.Count(document, name); got != 14 {
		t.Errorf("the name shows %d times, want 14", got)
	}
	if got := strings.Count(document, `<use href="#piece`); got != 32 {
		t.Errorf("the board has %d pieces", got)
	}
}

func TestAFarBaselineLeavesTheCurvesAlone(t *testing.T) {
	draw := func(constant float64) string {
		var page Page
		page.Charts(Chart{
			Lines:     []Line{{Name: "loss", X: []float64{0, 1}, Y: []float64{.03, .02}}},
			baselines: []baseline{{"material", .035}, {"constant", constant}},
		})
		var text strings.Builder
		if err := page.Write(&text); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	far := draw(.1)
	if !strings.Contains(far, "</svg> material<") || strings.Replace(far, "constant 0.10000 (above)", "constant 0.90000 (above)", 1) != draw(.9) {
		t.Error("a far baseline changes more than its figure in the legend, or a near one is not drawn")
	}
}

func TestAnAxisHasThreeToSevenDistinctTicksAroundItsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 5000 {
		whole, size := i%2 == 0, math.Pow(10, float64(random.IntN(11)-4))
		low := size * random.NormFloat64()
		high := low + size*random.Float64()*float64(random.IntN(3))
		a := axis{low, high}
		ticks, labels := a.round(whole), map[string]bool{}
		for _, tick := range ticks {
			labels[tick.Label] = true
		}
		if len(ticks) < 3 || len(ticks) > 7 || len(labels) < len(ticks) || labels["-0"] || a.place(low) < 0 || a.place(high) > 100 {
			t.Fatalf("%g to %g has the ticks %v", low, high, ticks)
		}
	}
}

func TestACommandQuotesWhatAShellWouldRead(t *testing.T) {
	if got, want := command("play --model", "it's $HOME/a.bin", "runs/001", "my games"), `chessmill play --model 'it'\''s $HOME/a.bin' runs/001 "my games"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
