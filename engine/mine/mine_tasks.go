package mine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const mineKind = "mine"

func init() {
	stage.Register(mineKind, func(w *stage.Work) (stage.Job, error) {
		j := &mineJob{work: w}
		j.Log = taskLog()
		return j, w.Load(&j.minePlan)
	})
}

type minePlan struct {
	Options
	plannedEngine
	// Sources have absolute paths. Names are the same as they were typed, for the games table.
	Sources []input.Source
	Names   []string
}

// Plan prepares the folder work so that "chessmill stage" can do what [Mine]
// would, a task at a time. A task searches about taskSize positions; 0 leaves
// the choice to Plan. The functions in options and its Log are not used.
func Plan(ctx context.Context, work string, taskSize int64, options Options) error {
	if err := stage.CheckOutputs(work, options.Files.EPD, options.Files.Puzzles, options.Files.Dull, options.Dataset); err != nil {
		return err
	}
	e, err := newExaminer(&options)
	if err != nil {
		return err
	}
	games, err := newReader(&options, e.filter)
	if err != nil {
		return err
	}
	p, files := minePlan{Options: options, Names: games.names}, []string(nil)
	for _, source := range games.sources {
		if info, err := os.Stat(source.Path); err != nil || !info.Mode().IsRegular() {
			return errors.New("a pipe can be read only once, and tasks may be repeated; save the input as a file")
		}
		source.Path = absolute(source.Path)
		p.Sources, files = append(p.Sources, source), append(files, source.Path)
	}
	for _, path := range []*string{&p.Files.EPD, &p.Files.Puzzles, &p.Files.Dull, &p.Dataset, &p.Model} {
		*path = absolute(*path)
	}
	if p.Model != "" {
		files = append(files, p.Model)
	}
	if err := p.checkOutputs(ctx); err != nil {
		return err
	}
	positions, err := games.countPositions(ctx)
	if err != nil {
		return err
	}
	if p.plannedEngine, err = p.Engines.plan(ctx, miningLines, taskSize, positions); err != nil {
		return err
	}
	_, err = stage.Plan(work, mineKind, slices.Concat(files, p.Engines.files()), p)
	return err
}

// mineJob is mining as tasks. One task cuts the games that pass the filters
// into pieces, which costs next to nothing beside searching them, and works for
// compressed input too. A task for each piece then writes its entries, and the
// commit turns those into the output.
type mineJob struct {
	minePlan
	work *stage.Work
}

// readReceipt is what the first task leaves beside the pieces.
type readReceipt struct {
	Games     dataset.Counts
	Positions []int64 // of each piece
}

func (j *mineJob) Phase(n int) (*stage.Phase, error) {
	switch n {
	case 0:
		return &stage.Phase{Name: phaseRead, Tasks: 1, Run: j.read}, nil
	case 1:
		read, err := j.readReceipt()
		return &stage.Phase{
			Name: phaseSearch, Tasks: len(read.Positions), Run: j.search,
			Activity: "mining (positions)", Size: func(task int) int64 { return read.Positions[task] },
		}, err
	}
	return nil, nil
}

func (j *mineJob) readReceipt() (readReceipt, error) {
	receipts, err := stage.Receipts[readReceipt](j.work, phaseRead)
	if err != nil {
		return readReceipt{}, err
	}
	return receipts[0], nil
}

func (j *mineJob) read(ctx context.Context, _ int, _ stage.Resources) (any, error) {
	e, err := newExaminer(&j.Options)
	if err != nil {
		return nil, err
	}
	var (
		receipt   readReceipt
		piece     bytes.Buffer
		positions int64
	)
	save := func() error {
		if positions == 0 {
			return nil
		}
		path := taskFile(j.work, phaseRead, len(receipt.Positions))
		receipt.Positions, positions = append(receipt.Positions, positions), 0
		defer piece.Reset()
		return atomicfile.WriteFile(path, piece.Bytes())
	}
	games := reader{options: &j.Options, filter: e.filter, sources: j.Sources, names: j.Names}
	err = games.each(ctx, func(g *game) error {
		n := g.examined(j.Rules.StartMove)
		if n == 0 {
			return nil
		}
		positions += n
		if err := json.NewEncoder(&piece).Encode(g); err != nil || positions < j.TaskSize {
			return err
		}
		return save()
	})
	if err == nil {
		err = save()
	}
	receipt.Games = games.counts
	return receipt, err
}

func (j *mineJob) search(ctx context.Context, task int, r stage.Resources) (any, error) {
	e, err := newExaminer(&j.Options)
	if err != nil {
		return nil, err
	}
	games := func(_ context.Context, take func(*game) error) error {
		return readEntries(taskFile(j.work, phaseRead, task), take)
	}
	path := taskFile(j.work, phaseSearch, task)
	return searchTask(ctx, j.Engines, miningLines, j.Labeller.Engine, r, path, func(pool uci.Pool, emit func(*entry) error) error {
		return e.searchGames(ctx, pool, games, cursor{}, never, func(done *entry) error {
			for _, n := range done.Counts {
				r.Advance(n)
			}
			return emit(done)
		})
	})
}

func (j *mineJob) Commit(ctx context.Context) (any, error) {
	read, err := j.readReceipt()
	if err != nil {
		return nil, err
	}
	entries := func(visit func(*entry) error) (err error) {
		for task := 0; task < len(read.Positions) && err == nil; task++ {
			err = cmp.Or(ctx.Err(), readEntries(taskFile(j.work, phaseSearch, task), visit))
		}
		return err
	}
	began, err := j.sizesBeforeCommit()
	if err != nil {
		return nil, err
	}
	out, err := openOutput(&j.Options, j.Labeller.Engine, began)
	if err != nil {
		return nil, err
	}
	err = entries(func(e *entry) error {
		out.add(e)
		return out.flush()
	})
	if err := cmp.Or(err, out.close()); err != nil {
		return nil, err
	}
	summary := out.summary
	summary.Games = read.Games
	if summary.Engine, err = totalUse(j.work, j.Labeller.Engine); err == nil {
		summary.Rows, err = j.appendRows(ctx, j.Labeller, entries)
	}
	return summary, err
}

// sizesBeforeCommit returns the sizes that the files had at the first attempt to commit.
func (j *mineJob) sizesBeforeCommit() (sizes *[3]int64, err error) {
	path := j.work.Path("sizes.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, _ = json.Marshal(j.Files.sizes())
		err = atomicfile.WriteFile(path, text)
	}
	if err == nil {
		err = json.Unmarshal(text, &sizes)
	}
	return sizes, err
}
