// Package solve writes a self-contained page on which people solve puzzles.
//
// The page's script knows no chess: it gets every legal move and every position
// that it may have to show.
package solve

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/internal/pages/diagram"
)

// MaxProblems keeps a page to a few megabytes.
const MaxProblems = 2000

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string

	pageTemplate = template.Must(template.New("page").Parse(pageHTML))
)

// A Problem is a position and the line that solves it.
type Problem struct {
	Start    board.Position
	LastMove board.Move   // that led to Start, or NoMove
	Line     []board.Move // the solver's moves, with the replies between them
	Themes   []string
	Origin   string // names the game
	URL      string // is linked to if it is http(s)
	Rating   int    // or 0; the page has the easiest first, but mates in one last
	// Open says that other moves are as good, so the page asks only who stands better.
	Open bool
	// Notes come with the solution.
	Notes []string
}

// group orders the page: puzzles, then open positions, then mates in one.
func (p *Problem) group() int {
	switch {
	case puzzle.Mates(p.Start, p.Line[0]):
		return 2
	case p.Open:
		return 1
	}
	return 0
}

// Page is a title and problems. Every string on it stays text.
type Page struct {
	Title, Intro string
	problems     []Problem
	offered      int
}

// Add adds a problem, unless the page is full.
func (p *Page) Add(problem Problem) {
	if p.offered++; len(p.problems) < MaxProblems {
		p.problems = append(p.problems, problem)
	}
}

// AddPuzzle adds a puzzle, with what its game tells of it.
func (p *Page) AddPuzzle(z *puzzle.Puzzle) {
	problem := Problem{Start: z.Start(), LastMove: z.Moves[0], Line: z.Moves[1:], Themes: z.Themes, URL: z.URL, Rating: z.Rating}
	if z.Game != nil {
		problem.Origin = Origin(z.Game)
		player := cmp.Or(known(z.Game.Tag(z.Solver().String())), z.Solver().String())
		switch attempt, instead := z.Attempt(); attempt {
		case puzzle.Found:
			problem.Notes = []string{player + " found it in the game."}
		case puzzle.Missed:
			problem.Notes = []string{fmt.Sprintf("%s missed it in the game, and played %s.", player, instead)}
		}
	}
	if z.Rating > 0 {
		problem.Notes = append(problem.Notes, fmt.Sprintf("It is rated about %d.", (z.Rating+25)/50*50))
	}
	p.Add(problem)
}

// A card is a problem as the template and the script take it.
type card struct {
	Number   int           `json:"-"`
	Diagram  template.HTML `json:"-"`
	Key      string        `json:"key"` // under which it is remembered
	Solver   string        `json:"solver"`
	Open     bool          `json:"open,omitempty"`
	Start    view          `json:"start"`
	Turns    []turn        `json:"turns"`
	Solution string        `json:"solution"`
	Themes   []string      `json:"themes"`
	Origin   string        `json:"origin"`
	URL      string        `json:"url"`
	Notes    []string      `json:"notes"`
}

func newCard(number int, p *Problem) card {
	sheet := diagram.Of(&p.Start, board.NoMove, p.LastMove)
	sheet.Bottom = p.Start.Turn()
	c := card{
		Number: number, Diagram: template.HTML(sheet.InlineSVG()), Key: string(p.Start.AppendEPD(nil)),
		Solver: p.Start.Turn().String(), Open: p.Open, Start: viewOf(&p.Start, p.LastMove), Turns: turnsOf(p.Start, p.Line),
		Solution: puzzle.Movetext(p.Start, p.Line...), Themes: []string{}, Origin: p.Origin, Notes: append([]string{}, p.Notes...),
	}
	for _, name := range p.Themes {
		c.Themes = append(c.Themes, themeWords(name))
	}
	if address := puzzle.WebAddress(p.URL); address != nil {
		c.URL = address.String()
	}
	return c
}

// Write writes the page as HTML.
func (p *Page) Write(w io.Writer) error {
	cards, themes := []card{}, map[string]int{}
	slices.SortStableFunc(p.problems, func(a, b Problem) int {
		return cmp.Or(a.group()-b.group(), cmp.Compare(a.Rating, b.Rating))
	})
	for i := range p.problems {
		c := newCard(i+1, &p.problems[i])
		cards = append(cards, c)
		for _, words := range c.Themes {
			themes[words]++
		}
	}
	intro := p.Intro
	if p.offered > len(cards) {
		intro += fmt.Sprintf(" These are the first %d of %d.", len(cards), p.offered)
	}
	return pageTemplate.Execute(w, map[string]any{
		"Title": p.Title, "Intro": intro, "Cards": cards, "Themes": themes,
		"Shapes": template.HTML(diagram.SharedSVG()), "Style": template.CSS(pageCSS), "Script": template.JS(pageJS),
	})
}
