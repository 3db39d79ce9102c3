// Package convert writes the positions of any input in the format of a trainer.
// It keeps their order, and removes no duplicate.
package convert

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// Options say what to convert, and to what.
type Options struct {
	To      *formats.Output
	Reading feed.Options // its Filter is made from Filters and Seed
	Filters filter.Options
	Seed    uint64
	Splits  []dataset.Split // of the inputs that are datasets
	Fill    Fill
}

// Fill holds the labels for rows that have none. The zero value fills in nothing.
type Fill struct {
	Eval   *board.Score // for White
	Result board.Result
	Move   bool // any legal one
}

// A Summary says what became of the input.
type Summary struct {
	Games   feed.Summary     `json:"games"` // and records, but not those of datasets
	Rows    int64            `json:"rows"`
	Removed map[string]int64 `json:"removed"` // rows, by a filter's name or what the format lacks
	// Unscored counts the rows that were written with the format's mark for no score.
	Unscored int64 `json:"unscored"`
}

// A job is one call of Run.
type job struct {
	Options
	filter  *filter.Filter
	writer  formats.Writer
	workers []*worker
	games   feed.Summary
	passed  int // games that count towards Filters.MaxGames
}

// Run converts the sources. The bytes do not depend on the number of threads.
func Run(ctx context.Context, sources []input.Source, out io.Writer, opts Options) (*Summary, error) {
	j := &job{Options: opts, writer: opts.To.Open(out), games: feed.Summary{Skipped: map[string]int64{}}}
	j.Reading.Threads = cmp.Or(max(j.Reading.Threads, 0), runtime.GOMAXPROCS(0))
	for range j.Reading.Threads {
		j.workers = append(j.workers, &worker{job: j, encoder: j.writer.NewEncoder(), removed: map[string]int64{}})
	}
	if slices.ContainsFunc(sources, isDataset) && (opts.Filters.PerGame > 0 || len(opts.Filters.Movers) > 0) {
		return nil, errors.New("--per-game and --mover need a game's rows together, and a dataset's are shuffled: give them to build-dataset first")
	}
	for len(sources) > 0 && (opts.Filters.MaxGames == 0 || j.passed < opts.Filters.MaxGames) {
		n, err := j.convertNext(ctx, sources)
		if err != nil {
			return nil, err
		}
		sources = sources[n:]
	}
	return j.summary(), j.writer.Close()
}

func isDataset(s input.Source) bool { return s.Holds == formats.Dataset }

// convertNext takes one dataset, or all files up to the next, and returns how many.
func (j *job) convertNext(ctx context.Context, sources []input.Source) (n int, err error) {
	filters := j.Filters
	if filters.MaxGames > 0 {
		filters.MaxGames -= j.passed
	}
	if j.filter, err = filter.New(filters, j.Seed); err != nil {
		return 0, err
	}
	j.Reading.Filter = j.filter
	switch n = slices.IndexFunc(sources, isDataset); n {
	case 0:
		return 1, j.convertDataset(ctx, sources[0].Path)
	case -1:
		n = len(sources)
	}
	return n, j.convertFiles(ctx, sources[:n])
}

// maxBuffered is how much a thread encodes before it waits for its turn to write.
// One of binpack's usual blocks fits in any format, but a block may be 100 times that.
const maxBuffered = 64 << 20

func (j *job) convertFiles(ctx context.Context, sources []input.Source) error {
	idle := j.workers
	games, err := feed.Run(ctx, feed.Whole(sources), j.Reading, func() feed.Worker {
		w := idle[0]
		idle = idle[1:]
		return feed.Worker{
			Game: w.game, Chain: w.chain, Record: w.listed, InOrder: w.encoder.Flush,
			Full: func() bool { return w.encoder.Buffered() > maxBuffered },
		}
	})
	j.passed += int(games.Kept)
	j.games.Read, j.games.Kept = j.games.Read+games.Read, j.games.Kept+games.Kept
	addCounts(j.games.Skipped, games.Skipped)
	return err
}

func (j *job) summary() *Summary {
	s := &Summary{Games: j.games, Removed: map[string]int64{}}
	for _, w := range j.workers {
		s.Rows, s.Unscored = s.Rows+w.rows, s.Unscored+w.unscored
		addCounts(s.Removed, w.removed)
	}
	return s
}

func addCounts(to, from map[string]int64) {
	for reason, n := range from {
		to[reason] += n
	}
}
