package mine

import (
	"errors"
	"time"
)

// output turns entries into records and counts.
type output struct {
	options            *Options
	engine             string
	epd, puzzles, dull *recordFile
	summary            Summary
}

// sizes returns the present sizes of the files, for openOutput.
func (f Files) sizes() [3]int64 {
	return [3]int64{sizeOf(f.EPD), sizeOf(f.Puzzles), sizeOf(f.Dull)}
}

// openOutput prepares the files of a job that began when they had the given sizes.
func openOutput(o *Options, engine string, began [3]int64) (*output, error) {
	out := &output{options: o, engine: engine, summary: Summary{Skipped: map[string]int64{}, Dataset: o.Dataset, Files: o.Files}}
	var errs [3]error
	out.epd, errs[0] = openRecordFile(o.Files.EPD, "\n", began[0])
	out.puzzles, errs[1] = openRecordFile(o.Files.Puzzles, "\n\n", began[1])
	out.dull, errs[2] = openRecordFile(o.Files.Dull, "\n", began[2])
	return out, errors.Join(errs[:]...)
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
	plain := g.Game // a copy, lest a find that is kept hold on to all the positions
	return &Find{
		Game: &plain, Played: f.Played, Position: g.positions()[f.Played],
		Best: f.Best, Second: f.Second, PV: f.PV, Depth: f.Depth, Seconds: int(f.Time / time.Second),
		Complexity: f.Complexity, Disagreement: f.Disagreement,
	}
}

func (o *output) flush() error { return errors.Join(o.epd.flush(), o.puzzles.flush(), o.dull.flush()) }
func (o *output) close() error { return errors.Join(o.epd.close(), o.puzzles.close(), o.dull.close()) }
