package report

import (
	"bytes"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const chartWidth, chartHeight vg.Length = 400, 260

// Chart is a plot of lines or of bars.
type Chart struct {
	Title, XLabel, YLabel string
	Lines                 []Line
	Bars                  []Bar
	// WholeX puts ticks on whole numbers only, as for epochs.
	WholeX bool
	// LegendLeft moves the legend from the top right to the top left.
	LegendLeft bool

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

// Bar is one column of a histogram.
type Bar struct {
	Label string
	Value float64
}

// The palette of Okabe and Ito, which colour-blind readers can tell apart.
var palette = [...]color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255},
	{204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255},
}

func (c Chart) svg() (template.HTML, error) {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = c.XLabel, c.YLabel
	for _, f := range []*font.Font{
		&p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font, &p.Legend.TextStyle.Font,
	} {
		f.Variant, f.Size = "Sans", 10
	}
	if c.WholeX {
		p.X.Tick.Marker = plot.TickerFunc(wholeTicks)
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 230}
	p.Add(grid)

	add := c.addLines
	if len(c.Bars) > 0 {
		add = c.addBars
	}
	if err := add(p); err != nil {
		return "", fmt.Errorf("chart %q: %w", c.Title, err)
	}
	canvas := vgsvg.New(chartWidth, chartHeight)
	p.Draw(draw.Crop(draw.New(canvas), 0, -6, 2, -6))
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	_, svg, _ := bytes.Cut(out.Bytes(), []byte("<svg")) // HTML takes no XML prologue
	return template.HTML("<svg" + string(svg)), err
}

// placeLegend puts each name after its line, wherever the legend stands. A
// browser's font may be wider than the plot reckons, and would run into the line.
func (c Chart) placeLegend(p *plot.Plot, names []string) {
	p.Legend.Top, p.Legend.Left, p.Legend.Padding = true, true, 2
	if c.LegendLeft {
		return
	}
	var longest int
	for _, name := range names {
		longest = max(longest, len(name))
	}
	p.Legend.XOffs = max(chartWidth-90-6*vg.Length(longest), 0)
	if p.Y.Max > p.Y.Min {
		p.Y.Max += (p.Y.Max - p.Y.Min) * 0.08 * float64(len(names)) // room for the legend
	}
}

func (c Chart) addLines(p *plot.Plot) error {
	var names []string
	for i, series := range c.Lines {
		var points plotter.XYs
		for j, x := range series.X {
			if plotter.CheckFloats(x, series.Y[j]) == nil {
				points = append(points, plotter.XY{X: x, Y: series.Y[j]})
			}
		}
		if len(points) == 0 {
			continue
		}
		line, markers, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		line.Color, line.Width = palette[i%len(palette)], 1.5
		markers.Color, markers.Shape, markers.Radius = line.Color, draw.CircleGlyph{}, 2
		if err := addBand(p, series, line.Color); err != nil {
			return err
		}
		p.Add(line)
		if series.Reference {
			line.Dashes, line.Width = []vg.Length{4, 3}, 1
		} else if len(points) <= 50 {
			p.Add(markers)
		}
		p.Legend.Add(series.Name, line)
		names = append(names, series.Name)
	}
	c.placeLegend(p, append(names, c.addBaselines(p)...))
	return nil
}

func addBand(p *plot.Plot, series Line, ink color.Color) error {
	n := len(series.Margin)
	if n == 0 {
		return nil
	}
	outline := make(plotter.XYs, 2*n)
	for i, margin := range series.Margin {
		outline[i], outline[2*n-1-i] = plotter.XY{X: series.X[i], Y: series.Y[i] + margin}, plotter.XY{X: series.X[i], Y: series.Y[i] - margin}
	}
	band, err := plotter.NewPolygon(outline)
	if err == nil {
		pale := color.NRGBAModel.Convert(ink).(color.NRGBA)
		pale.A = 50
		band.Color, band.Width = pale, 0
		p.Add(band)
	}
	return err
}

// addBaselines draws those that leave the lines half of their height, and gives
// the figures of the others in the legend. It returns the legend's new names.
func (c Chart) addBaselines(p *plot.Plot) (names []string) {
	low, high := p.Y.Min, p.Y.Max
	for i, b := range c.baselines {
		name := b.name
		var thumbnails []plot.Thumbnailer
		switch bottom, top := min(p.Y.Min, b.y), max(p.Y.Max, b.y); {
		case low == high || top-bottom <= 2*(high-low):
			line := plotter.NewFunction(func(float64) float64 { return b.y })
			line.Color, line.Width, line.Samples, line.Dashes = color.Gray{Y: 90}, 1, 2, []vg.Length{vg.Length(max(6-5*i, 1)), 3}
			p.Add(line)
			p.Y.Min, p.Y.Max, thumbnails = bottom, top, append(thumbnails, line)
		case b.y > high:
			name += fmt.Sprintf(" %.5f (above)", b.y)
		default:
			name += fmt.Sprintf(" %.5f (below)", b.y)
		}
		p.Legend.Add(name, thumbnails...)
		names = append(names, name)
	}
	return names
}

func (c Chart) addBars(p *plot.Plot) error {
	values, labels, widest := make(plotter.Values, len(c.Bars)), make([]string, len(c.Bars)), 0
	for i, bar := range c.Bars {
		values[i], labels[i], widest = bar.Value, bar.Label, max(widest, len(bar.Label))
	}
	room := (chartWidth - 70) / vg.Length(len(c.Bars))
	bars, err := plotter.NewBarChart(values, 0.8*room)
	if err != nil {
		return err
	}
	bars.Color, bars.LineStyle.Width = palette[0], 0
	p.Add(bars)
	p.NominalX(labels...)
	if label := &p.X.Tick.Label; 6*vg.Length(widest) > room {
		label.Rotation, label.XAlign, label.YAlign = math.Pi/4, draw.XRight, draw.YCenter
	}
	return nil
}

func wholeTicks(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	step := max(1, math.Ceil((high-low)/10))
	for x := math.Ceil(low); x <= high; x += step {
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.Itoa(int(x))})
	}
	return ticks
}
