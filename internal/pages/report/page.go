// Package report writes self-contained HTML reports: no script, and nothing to fetch.
package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/chessmill/chessmill/internal/pages/diagram"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("page").Parse(pageHTML))

// Page is a title and a column of blocks. Every string on it stays text.
type Page struct {
	Title  string
	blocks []block
	err    error
}

// block has one field set.
type block struct {
	Heading, Text, Good, Warning string
	Table                        *table
	Charts                       []figure
	Boards                       []figure
}

type table struct {
	Header []string
	Rows   [][]string
}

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
	var figures []figure
	for _, chart := range charts {
		svg, err := chart.svg()
		if err != nil {
			p.err = err
		}
		figures = append(figures, figure{SVG: svg, Title: chart.Title})
	}
	p.blocks = append(p.blocks, block{Charts: figures})
}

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
	if p.err != nil {
		return p.err
	}
	data := struct {
		Title  string
		Blocks []block
		Shapes template.HTML
	}{Title: p.Title, Blocks: p.blocks}
	for _, b := range p.blocks {
		if b.Boards != nil {
			data.Shapes = template.HTML(diagram.SharedSVG())
		}
	}
	return pageTemplate.Execute(w, data)
}
