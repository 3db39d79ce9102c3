package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Chart is a plot of lines or of bars. It is laid out in shares of its room, so that
// its text keeps its size on any screen.
type Chart struct {
	Title, XLabel, YLabel string
	Lines                 []Line
	Bars                  []Bar
	// WholeX puts ticks on whole numbers only, as for epochs.
	WholeX bool

	baselines []baseline
}

// A baseline is a level that the lines are measured against.
type baseline struct {
	name string
	y    float64
}

// Line is a named series. Points that are not finite are left out.
type Line struct {
	Name string
	X, Y []float64
	// Margin, if set, draws a band of so much above and below each Y.
	Margin []float64
	// Reference draws it dashed and without markers, as for a baseline.
	Reference bool
}

// Bar is one bin of a histogram.
type Bar struct {
	Label string
	Value float64
}

// The palette of Okabe and Ito, which colour-blind readers can tell apart.
var palette = [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"}

// A plot is a Chart as the template takes it. All places are percentages.
type plot struct {
	Chart
	XTicks, YTicks []tick
	Curves         []curve
	Columns        []column
}

type tick struct {
	At    float64
	Label string
}

type curve struct {
	Name, Colour, Dashes string
	Points, Band         string // as SVG lists them; a curve without points is only named
	Marked               bool
}

type column struct {
	Label, Value string
	Length       float64
}

func (c Chart) plot() plot {
	p := plot{Chart: c}
	if len(c.Bars) > 0 {
		p.addColumns()
	} else {
		p.addCurves()
	}
	return p
}

func (p *plot) addColumns() {
	longest := math.SmallestNonzeroFloat64
	for _, bar := range p.Bars {
		longest = max(longest, bar.Value)
	}
	decimals := min(max(2-int(math.Floor(math.Log10(longest))), 0), 5)
	for _, bar := range p.Bars {
		p.Columns = append(p.Columns, column{bar.Label, strconv.FormatFloat(bar.Value, 'f', decimals, 64), rounded(100 * bar.Value / longest)})
	}
}

func (p *plot) addCurves() {
	lines, x, y := make([]Line, len(p.Lines)), emptyAxis(), emptyAxis()
	for i, line := range p.Lines {
		lines[i] = line.finite()
		for k, value := range lines[i].Y {
			x.include(lines[i].X[k])
			y.include(value - lines[i].Margin[k])
			y.include(value + lines[i].Margin[k])
		}
	}
	if x.low > x.high {
		return
	}
	// A baseline is drawn if that leaves the lines half of their height. Otherwise its figure is given.
	var levels []curve
	near, span := make([]bool, len(p.baselines)), y.high-y.low
	for i, b := range p.baselines {
		level := curve{Name: b.name, Colour: "#5a5a5a", Dashes: fmt.Sprint(max(7-5*i, 2), " 4")}
		if near[i] = span == 0 || max(y.high, b.y)-min(y.low, b.y) <= 2*span; near[i] {
			y.include(b.y)
		} else {
			level.Name += fmt.Sprintf(" %.5f (%s)", b.y, map[bool]string{true: "above", false: "below"}[b.y > y.high])
		}
		levels = append(levels, level)
	}
	p.XTicks, p.YTicks = x.round(p.WholeX), y.round(false)
	point := func(atX, atY float64) string { return fmt.Sprintf("%g,%g ", x.place(atX), rounded(100-y.place(atY))) }
	for i, line := range lines {
		var points, above, below []string
		for k, value := range line.Y {
			points = append(points, point(line.X[k], value))
			above, below = append(above, point(line.X[k], value+line.Margin[k])), append(below, point(line.X[k], value-line.Margin[k]))
		}
		c := curve{Name: line.Name, Colour: palette[i%len(palette)], Points: strings.Join(points, ""), Marked: len(points) <= 50 && !line.Reference}
		if slices.Reverse(below); p.Lines[i].Margin != nil {
			c.Band = strings.Join(append(above, below...), "")
		}
		if line.Reference {
			c.Dashes = "5 4"
		}
		if len(points) > 0 {
			p.Curves = append(p.Curves, c)
		}
	}
	for i, b := range p.baselines {
		if near[i] {
			levels[i].Points = point(x.low, b.y) + point(x.high, b.y)
		}
	}
	p.Curves = append(p.Curves, levels...)
}

// finite returns the points that can be drawn, each with a margin.
func (l Line) finite() Line {
	kept := Line{Name: l.Name, Reference: l.Reference}
	for i, x := range l.X {
		margin := 0.0
		if l.Margin != nil {
			margin = l.Margin[i]
		}
		if sum := x + l.Y[i] + margin; !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			kept.X, kept.Y, kept.Margin = append(kept.X, x), append(kept.Y, l.Y[i]), append(kept.Margin, margin)
		}
	}
	return kept
}

type axis struct{ low, high float64 }

func emptyAxis() axis { return axis{math.Inf(1), math.Inf(-1)} }

func (a *axis) include(value float64) { a.low, a.high = min(a.low, value), max(a.high, value) }

func (a *axis) place(value float64) float64 { return rounded(100 * (value - a.low) / (a.high - a.low)) }

func rounded(percent float64) float64 { return math.Round(100*percent) / 100 }

// round widens the axis to round numbers, and returns its three to seven ticks.
func (a *axis) round(whole bool) (ticks []tick) {
	least := max(a.high-a.low, math.Abs(a.high)/1000, 1e-6) / 5
	if whole {
		least = max(least, 1)
	}
	power := math.Floor(math.Log10(least))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	first := math.Floor(a.low/step + 1e-9)
	last := max(math.Ceil(a.high/step-1e-9), first+2)
	a.low, a.high = first*step, last*step
	decimals := max(-int(math.Floor(math.Log10(step)+1e-9)), 0)
	for n := first; n <= last; n++ {
		ticks = append(ticks, tick{a.place(n * step), strconv.FormatFloat(n*step+0, 'f', decimals, 64)})
	}
	return ticks
}
