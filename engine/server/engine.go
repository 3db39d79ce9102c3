package server

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/model"
)

// Options set up the built-in engine. The zero value is usable.
type Options struct {
	Name       string            // what "id name" says; "chessmill" if empty
	EvalFile   string            // the first value of the option of that name: a checkpoint
	Evaluation search.Evaluation // what scores positions while EvalFile is empty; nil: the built-in network
	// Policy, if set, is a network with a move head that plays while EvalFile is empty.
	Policy *model.Network
	// Elo and Temperature, if set, are the first values of the options UCI_Elo and Temperature.
	Elo         int
	Temperature string
	// Vary has a network with a move head draw its moves afresh in each game. Otherwise the game so far decides them.
	Vary bool
}

// A Thinker finds moves: the search, or a policy.Player.
type Thinker interface {
	Search(context.Context, search.Request) search.Result
	Clear()
	HashFull() int
}

// An Engine is the search with its UCI options and books, but without the
// protocol's text. [Serve] drives one, and so does the direct searcher.
type Engine struct {
	options  Options
	declared []declaredOption

	searchOptions search.Options
	multiPV       int
	moveOverhead  time.Duration
	chess960      bool
	books         [2]bookSlot
	person        person

	search  *search.Engine // nil until it is needed, and after its options change
	newGame bool           // the next search clears the hash first
}

// NewEngine returns an engine with every option at its default. notify is told
// whether a book could be opened; if it is nil, a failure is SetOption's error.
func NewEngine(options Options, notify func(message string)) (*Engine, error) {
	if options.Evaluation == nil {
		options.Evaluation = builtin.Evaluation
	}
	e := &Engine{options: options}
	e.declareOptions(notify)
	for _, o := range e.declared {
		if err := o.set(o.initial); err != nil {
			return nil, err
		}
	}
	e.NewGame()
	if err := e.declarePerson(); err != nil {
		return nil, err
	}
	return e, nil
}

// Name returns what the engine calls itself.
func (e *Engine) Name() string { return cmp.Or(e.options.Name, "chessmill") }

// NewEvaluator returns what scores positions, without the search's corrections to its score.
func (e *Engine) NewEvaluator() search.Evaluator { return e.searchOptions.Evaluation() }

// Close closes the books.
func (e *Engine) Close() {
	for i := range e.books {
		e.books[i].close()
	}
}

// NewGame makes the next search forget the earlier ones.
func (e *Engine) NewGame() {
	if e.newGame = true; e.options.Vary {
		e.person.Seed = rand.Uint64()
	}
}

// Ready returns what finds the moves. It makes the search anew if its options have changed.
func (e *Engine) Ready() Thinker {
	if e.person.Network != nil {
		return e.player()
	}
	if e.search == nil {
		e.search = search.New(e.searchOptions)
	}
	return e.search
}

// WithSettings applies the options MultiPV and Move Overhead to a request.
func (e *Engine) WithSettings(r search.Request) search.Request {
	r.MultiPV = e.multiPV
	if r.Clock.Left > 0 {
		r.Clock.Left = max(r.Clock.Left-e.moveOverhead, time.Millisecond)
	}
	return r
}

// Search runs a search in the caller's goroutine.
func (e *Engine) Search(ctx context.Context, r search.Request) search.Result {
	if e.newGame {
		e.Ready().Clear()
		e.newGame = false
	}
	return e.Ready().Search(ctx, r)
}

// FinalScore returns the score of a request whose position has no legal move.
func FinalScore(r *search.Request) board.Score {
	if p := rootOf(r); p.InCheck() {
		return board.MateIn(0)
	}
	return 0
}

func rootOf(r *search.Request) board.Position {
	p := r.Start
	for _, m := range r.Moves {
		p.Play(m)
	}
	return p
}
