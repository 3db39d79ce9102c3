// Package feed reads games and position records on every core, applies the game
// filters, and hands what passes to its caller's workers.
//
// The threads take turns at cutting the next chunk off the input, and each then
// parses its own. Memory is thus one chunk a thread, whatever the input.
package feed

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/ordered"
	"github.com/chessmill/chessmill/pgn"
)

// Options say how to read. Every field may be left out.
type Options struct {
	Threads int // 0 means every core
	Filter  Filter
	Scores  formats.Options
	Strict  bool // the first fault ends the run, as its error
	// NoLabels says that only the moves and positions are used, so that no doubt about a label stops the run.
	NoLabels bool
	Hash     bool // fill in Summary.SHA256

	// Each of these is called by one goroutine at a time.
	Progress func(stage string, done, total int64)
	Fault    func(*pgn.Fault) error // in input order
	Note     func(text string)      // says how a list of positions is read
	Warn     func(text string)
}

// A Worker is what one thread does with the input. Its functions get the index
// of the piece, which with Offset gives a game's place in the whole input, and
// must copy what they keep. Input that it has no function for is an error.
type Worker struct {
	Game   func(piece int, g *pgn.Game) error
	Record func(piece int, r *formats.Record) error
	// Chain may be left out: Game then gets a chain, without its first score.
	Chain func(piece int, c *formats.Chain) error
	// Span, if set, is told where the records that come next lie. The source must have spans.
	Span func(piece int, s formats.Span)
	// InOrder, if set, is called after each chunk, once it has been called for
	// all earlier chunks. It is the place to write what Game has prepared.
	InOrder func() error
	// Full, if set, is asked after each game or chain whether InOrder must be called before
	// the chunk goes on. A chunk of chains may hold millions of records.
	Full func() bool
}

// A Summary counts games and records alike. Read is Kept plus all of Skipped.
type Summary struct {
	Read    int64            `json:"read"`
	Kept    int64            `json:"kept"`
	Skipped map[string]int64 `json:"skipped"` // by the reason of a fault or the name of a filter
	// SHA256 has the hash of each piece's raw bytes. It is "" for a range, and
	// from the piece on in which the filter's MaxGames ended the reading.
	SHA256 []string `json:"-"`
}

// Run reads the pieces. It calls newWorker once for each thread before it starts.
func Run(ctx context.Context, pieces []Piece, opts Options, newWorker func() Worker) (Summary, error) {
	r := newRun(pieces, opts)
	threads := make([]*thread, cmp.Or(max(opts.Threads, 0), runtime.GOMAXPROCS(0)))
	for i := range threads {
		threads[i] = newThread(r, newWorker())
	}
	r.taker = threads[0].worker
	for i := range pieces {
		if err := r.checkContent(&pieces[i], pieces[i].Holds); err != nil {
			return Summary{}, err
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	r.limit.wanted, r.limit.enough = context.WithCancel(ctx)
	defer r.limit.enough()
	for _, t := range threads {
		group.Go(func() error { return t.work(ctx) })
	}
	err := group.Wait()
	r.supply.close()
	if err != nil {
		return Summary{}, err
	}
	return r.conclude(threads)
}

// Games is Run for a caller that wants the games one at a time, in input order.
// The caller may keep them.
func Games(ctx context.Context, pieces []Piece, opts Options, take func(piece int, g *pgn.Game) error) (Summary, error) {
	return Run(ctx, pieces, opts, func() Worker {
		var games []*pgn.Game
		var piece int
		return Worker{
			Game: func(p int, g *pgn.Game) error {
				games, piece = append(games, g.Clone()), p
				return nil
			},
			InOrder: func() error {
				for _, g := range games {
					if err := take(piece, g); err != nil {
						return err
					}
				}
				games = games[:0]
				return nil
			},
		}
	})
}

// A run is what the threads share.
type run struct {
	Options
	sampled bool // the filter keeps only a share of the input
	pieces  []Piece
	supply  supply
	limit   limit
	relay   relay
	taker   Worker // one of the threads' workers, to see which kinds of input the caller accepts
	order   ordered.Turnstile

	mu     sync.Mutex
	read   []int64         // by piece
	checks []formats.Check // by piece
	said   map[string]bool
}

func newRun(pieces []Piece, opts Options) *run {
	if opts.Filter == nil {
		opts.Filter = keepAll{}
	}
	r := &run{Options: opts, pieces: pieces, said: map[string]bool{}, read: make([]int64, len(pieces)), checks: make([]formats.Check, len(pieces))}
	r.supply.start(r)
	share, most := opts.Filter.GameLimits()
	r.sampled, r.limit.most, r.limit.piece = share > 0, most, len(pieces)
	return r
}

func (r *run) checkContent(p *Piece, holds input.Content) error {
	switch {
	case holds == formats.Dataset:
		return fmt.Errorf("%s is a dataset, which this command cannot take as input", p.Name())
	case holds == formats.Positions && r.taker.Record == nil:
		return fmt.Errorf("%s holds positions, not games; build-dataset reads those", p.Name())
	case holds == formats.Games && r.taker.Game == nil:
		return fmt.Errorf("%s is not a list of positions", p.Name())
	}
	return nil
}

// warn passes on each distinct warning once, whichever files it is about, and at most 100 in all.
func (r *run) warn(piece int, text string) { r.say(r.Warn, piece, text) }

func (r *run) say(to func(string), piece int, text string) {
	const most = 100
	r.mu.Lock()
	defer r.mu.Unlock()
	if to != nil && !r.said[text] && len(r.said) < most {
		r.said[text] = true
		to(r.pieces[piece].Name() + ": " + text)
	}
}

func (r *run) conclude(threads []*thread) (Summary, error) {
	summary := Summary{Skipped: map[string]int64{}, SHA256: r.supply.hashes}
	clear(summary.SHA256[r.limit.piece:])
	for _, t := range threads {
		summary.Read += t.total.read
		summary.Kept += t.total.kept
		for reason, n := range t.skipped {
			summary.Skipped[reason] += n
		}
	}
	for i, p := range r.pieces {
		if p.Format == "" && p.End == 0 && r.read[i] == 0 && i < r.limit.piece {
			return Summary{}, fmt.Errorf("%s holds no %s", p.Name(), wanted)
		}
	}
	return summary, r.checkLabels()
}

// checkLabels looks at each piece, and then at all that were read in the same way together,
// since small files show nothing alone.
func (r *run) checkLabels() error {
	pooled := map[string]*formats.Check{}
	for _, together := range []bool{false, true} {
		for i, conventions := range r.supply.conventions {
			if conventions == nil || r.NoLabels {
				continue
			}
			check, name := &r.checks[i], r.pieces[i].Name()
			if together {
				check, name = pooled[conventions.Note], name+" and the files like it"
			} else {
				pooled[conventions.Note] = cmp.Or(pooled[conventions.Note], new(formats.Check))
				pooled[conventions.Note].Merge(check)
			}
			if err := check.Misreading(conventions); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}
