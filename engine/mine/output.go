package mine

import (
	"errors"
	"regexp"
	"time"
)

// output turns entries into records and counts.
type output struct {
	options            *Options
	engine             string
	epd, puzzles, dull *recordFile
	summary            Summary
}

// searchFigures matches the operations of an EPD record in which two searches by
// the clock differ even though they find the same move.
var searchFigures = regexp.MustCompile(` (ce|acd|acs|pv|c[1-4]) [^;]*;`)

func openOutput(o *Options, engine string) (*output, error) {
	out := &output{
		options: o, engine: engine, summary: Summary{Skipped: map[string]int64{}, Dataset: o.Dataset, Files: o.Files},
		epd:     &recordFile{path: o.Files.EPD, ending: "\n"},
		puzzles: &recordFile{path: o.Files.Puzzles, ending: "\n\n"},
		dull:    &recordFile{path: o.Files.Dull, ending: "\n"},
	}
	if !o.engines().Repeatable() {
		out.epd.ignored, out.dull.ignored = searchFigures, searchFigures
	}
	return out, errors.Join(out.epd.load(), out.puzzles.load(), out.dull.load())
}

func (o *output) add(e *entry) {
	for v, n := range e.Counts {
		o.summary.count(v, n)
	}
	for _, f := range e.Findings {
		switch f.Verdict {
		case dull:
			o.dull.add(f.find(e.Game).epd(o.engine))
		case kept, disagreed:
			find := f.find(e.Game)
			o.epd.add(find.epd(o.engine))
			o.puzzles.add(find.puzzle(o.options.LeadIn, e.Game.positions()))
			if o.options.Kept != nil {
				o.options.Kept(find)
			}
		}
	}
}

func (f *finding) find(g *game) *Find {
	plain := g.Game // a copy, so that a Find does not keep the game's positions in memory
	return &Find{
		Game: &plain, Played: f.Played, Position: g.positions()[f.Played],
		Best: f.Best, Second: f.Second, PV: f.PV, Depth: f.Depth, Seconds: int(f.Time / time.Second),
		Complexity: f.Complexity, Disagreement: f.Disagreement,
	}
}

func (o *output) flush() error { return errors.Join(o.epd.flush(), o.puzzles.flush(), o.dull.flush()) }
func (o *output) close() error { return errors.Join(o.epd.close(), o.puzzles.close(), o.dull.close()) }
