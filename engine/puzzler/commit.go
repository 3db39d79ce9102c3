package puzzler

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/internal/theme"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// checkOutputs fails now, not after hours of search, if something cannot be written.
func (o *Outputs) checkOutputs(ctx context.Context) error {
	for _, target := range []output.Target{o.CSV, o.PGN, o.HTML} {
		if err := target.Check(); target.Path != "" && err != nil {
			return err
		}
	}
	if o.Dataset == "" {
		return nil
	}
	writer, err := appendTo(ctx, o.Dataset, nil, nil)
	if err == nil {
		writer.Abort()
	}
	return err
}

// Commit implements stage.Job.
func (j *job) Commit(ctx context.Context) (any, error) {
	tasks, err := stage.Receipts[searchjob.Receipt](j.Work, phaseSearch)
	if err != nil {
		return nil, err
	}
	results := results{j, ctx, len(tasks)}
	summary, err := results.sum()
	if err == nil && j.Dataset != "" {
		summary.Rows, err = results.appendRows()
	}
	save := func(target output.Target, write func(io.Writer, Puzzles) error) {
		if err == nil && target.Path != "" {
			target.Checked = true
			err = target.Write(func(w io.Writer) error { return write(w, results.puzzles) })
			summary.Files = append(summary.Files, target.Path)
		}
	}
	save(j.CSV, writeCSV)
	save(j.PGN, writePGN)
	save(j.HTML, j.Page)
	return summary, err
}

// results reads the journals of the finished search tasks.
type results struct {
	*job
	ctx   context.Context
	tasks int
}

// each hands visit every entry, with its puzzle or nil. Of puzzles with the same first position, only
// the first is kept.
func (r results) each(visit func(*entry, *puzzle.Puzzle) error) (err error) {
	starts, ids := map[uint64]bool{}, map[string]bool{}
	read := func(e *entry) error {
		if e.Solution == nil {
			return visit(e, nil)
		}
		p := r.puzzleOf(e)
		start := p.Start()
		if starts[start.Hash()] {
			return visit(e, nil)
		}
		for try := uint64(0); p.ID == "" || ids[p.ID]; try++ {
			p.ID = idOf(xxh3.HashSeed(start.AppendEPD(nil), try))
		}
		starts[start.Hash()], ids[p.ID] = true, true
		return visit(e, p)
	}
	for task := 0; task < r.tasks && err == nil; task++ {
		err = cmp.Or(r.ctx.Err(), stage.ReadJournal(r.Work, phaseSearch, task, read))
	}
	return err
}

func idOf(hash uint64) string {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var id [5]byte
	for i := range id {
		id[i], hash = digits[hash%uint64(len(digits))], hash/uint64(len(digits))
	}
	return string(id[:])
}

func (j *job) puzzleOf(e *entry) *puzzle.Puzzle {
	s, game := e.Solution, &e.Game.Game
	p := &puzzle.Puzzle{Before: game.Start, Moves: slices.Concat(game.Moves[s.Played-1:s.Played], s.Line), Game: game, Played: s.Played}
	for _, m := range game.Moves[:s.Played-1] {
		p.Before.Play(m)
	}
	start := p.Start()
	p.URL, p.Themes = puzzle.GameURL(game, &start), theme.Of(p.Before, p.Moves)
	if !slices.Contains(p.Themes, "mate") {
		const decisive = 10_000 // as good as a mate
		last := min(valueOf(s.Scores[len(s.Scores)-1], j.Scale), decisive)
		p.Themes = append(p.Themes, theme.OfScore(int(last)))
		slices.Sort(p.Themes)
	}
	return p
}

func (r results) puzzles(visit func(*puzzle.Puzzle) error) error {
	return r.each(func(_ *entry, p *puzzle.Puzzle) error {
		if p == nil {
			return nil
		} else if r.Rater != nil {
			p.Rating = p.Rate(r.Rater)
		}
		return visit(p)
	})
}

func (r results) sum() (Summary, error) {
	total, err := r.Total()
	if err != nil {
		return Summary{}, err
	}
	s := Summary{
		Games: total.Games, Resumed: total.Resumed, Engine: total.Engine, Dataset: r.Dataset, Scale: r.Scale,
		Attempts: map[puzzle.Attempt]int64{}, Themes: map[string]int64{},
	}
	if !r.Local() {
		dealt, err := stage.Receipts[dataset.Counts](r.Work, phaseRead)
		if err != nil {
			return s, err
		}
		s.Games, s.Resumed = dealt[0], 0
	}
	s.Games.Skipped = maps.Collect(maps.All(s.Games.Skipped))
	err = r.each(func(e *entry, p *puzzle.Puzzle) error {
		s.Candidates += e.Candidates
		if e.Skipped != "" {
			s.Games.Kept--
			s.Games.Skipped[e.Skipped]++
		}
		if p != nil {
			attempt, _ := p.Attempt()
			s.Puzzles++
			s.Attempts[attempt]++
			for _, name := range p.Themes {
				s.Themes[name]++
			}
		}
		return nil
	})
	return s, err
}

func writeCSV(w io.Writer, puzzles Puzzles) error {
	out := csv.NewWriter(w)
	err := cmp.Or(out.Write(puzzle.Header), puzzles(func(p *puzzle.Puzzle) error { return out.Write(p.Row()) }))
	out.Flush()
	return cmp.Or(err, out.Error())
}

func writePGN(w io.Writer, puzzles Puzzles) error {
	return puzzles(func(p *puzzle.Puzzle) error {
		_, err := w.Write(p.AppendPGN(nil))
		return err
	})
}
