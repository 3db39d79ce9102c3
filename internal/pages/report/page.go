// Package report writes self-contained HTML reports: no script, and nothing to fetch.
package report

import (
	_ "embed"
	"html/template"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/chessmill/chessmill/internal/pages/diagram"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{"words": words, "dots": dots}).Parse(pageHTML))
	})
)

// Page is a title and a column of blocks. Every string on it stays text.
type Page struct {
	Title  string
	blocks []block
}

// block has one field set.
type block struct {
	Heading, Text, Good, Warning string
	Table                        *table
	Summary                      *summary
	Charts                       []plot
	Boards                       []figure
}

type table struct {
	Header []string
	Rows   [][]string
}

// Class says on which screens the table has too many columns.
func (t *table) Class() string {
	switch columns := len(t.Header); {
	case columns == 0:
		return ""
	case columns <= 4:
		return "numbers"
	case columns <= 8:
		return "numbers wide"
	}
	return "numbers widest"
}

type word struct{ Text, Class string }

// words splits a cell, so that a number is never broken, and a long name may be anywhere.
func words(cell string) (all []word) {
	for text := range strings.SplitSeq(cell, " ") {
		w := word{Text: text}
		if number.MatchString(text) {
			w.Class = "number"
		} else if len(text) > 14 {
			w.Class = "long"
		}
		all = append(all, w)
	}
	return all
}

var number = regexp.MustCompile(`^[(±+-]?\d[\d,.e%)+-]{0,20}$`)

// dots returns a path that marks each of the points.
func dots(points string) string { return "M" + strings.Join(strings.Fields(points), "h0M") + "h0" }

type figure struct {
	SVG     template.HTML
	Title   string
	Caption []string
}

// Heading starts a section.
func (p *Page) Heading(text string) { p.blocks = append(p.blocks, block{Heading: text}) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.blocks = append(p.blocks, block{Text: text}) }

// Verdict adds a paragraph that stands out as good or bad news.
func (p *Page) Verdict(good bool, text string) {
	if good {
		p.blocks = append(p.blocks, block{Good: text})
	} else {
		p.blocks = append(p.blocks, block{Warning: text})
	}
}

// Table adds a table. With a header, the columns after the first are aligned as
// numbers; without one it is a list of names and values.
func (p *Page) Table(header []string, rows [][]string) {
	p.blocks = append(p.blocks, block{Table: &table{header, rows}})
}

// Charts adds charts side by side.
func (p *Page) Charts(charts ...Chart) {
	var plots []plot
	for _, chart := range charts {
		plots = append(plots, chart.plot())
	}
	p.blocks = append(p.blocks, block{Charts: plots})
}

func (p *Page) summary(s summary) { p.blocks = append(p.blocks, block{Summary: &s}) }

// Diagram is a board with a title and lines of text under it.
type Diagram struct {
	Board   diagram.Board
	Title   string
	Caption []string
}

// Boards adds a grid of diagrams.
func (p *Page) Boards(diagrams ...Diagram) {
	var figures []figure
	for _, d := range diagrams {
		figures = append(figures, figure{template.HTML(d.Board.InlineSVG()), d.Title, d.Caption})
	}
	p.blocks = append(p.blocks, block{Boards: figures})
}

// Save replaces a file with the page.
func (p *Page) Save(path string) error { return atomicfile.Write(path, p.Write) }

// Write writes the page as HTML.
func (p *Page) Write(w io.Writer) error {
	data := struct {
		Title  string
		Blocks []block
		Shapes template.HTML
		Style  template.CSS
	}{Title: p.Title, Style: template.CSS(pageCSS), Blocks: p.blocks}
	for _, b := range p.blocks {
		if b.Boards != nil {
			data.Shapes = template.HTML(diagram.SharedSVG())
		}
	}
	return pageTemplate().Execute(w, data)
}
