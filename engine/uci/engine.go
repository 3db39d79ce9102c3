package uci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chessmill/chessmill/engine/internal/option"
)

// startTimeout bounds each wait for an engine that is starting. A Python program may
// spend half a minute on its imports before it reads a word.
func (e *Engine) startTimeout() time.Duration { return max(2*e.config.Timeout, 8*time.Second) }

// Engine is one running engine. It serves one goroutine at a time.
type Engine struct {
	config   Config
	link     *link // nil after a fault, until the next search
	name     string
	options  option.Declarations
	settings []Option
	chess960 bool // the value of UCI_Chess960
	cutShort bool // the last search overran and left a hash that depends on timing
	stats    Stats
}

// Stats counts the work of an engine or a pool.
type Stats struct {
	Searches int64
	Nodes    int64
	Restarts int64
	// Busy is the time between asking for a search and reading its best move.
	Busy time.Duration
	// CPU is the processor time of the engine programs that have ended, so it
	// is whole after Close. It is zero for an engine in this process.
	CPU time.Duration
}

// Start starts an engine, sets its options and waits until it is ready.
func Start(ctx context.Context, config Config) (*Engine, error) {
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	e := &Engine{config: config}
	if err := e.launch(ctx); err != nil {
		return nil, err
	}
	return e, nil
}

// Name returns the name that the engine gave, or else that of its program.
func (e *Engine) Name() string { return e.name }

// HasOption reports whether the engine offers the option, in any letter case.
func (e *Engine) HasOption(name string) bool {
	_, ok := e.options.Find(name)
	return ok
}

// Settings returns the options that were set at the start: those of
// [Config.Defaults] that the engine has, as it got them, and [Config.Options].
func (e *Engine) Settings() []Option { return slices.Clone(e.settings) }

// Stats returns what the engine has done so far.
func (e *Engine) Stats() Stats { return e.stats }

// Close asks the engine to quit, and kills it if it does not.
func (e *Engine) Close() {
	if e.link == nil {
		return
	}
	_ = e.talk(context.Background(), quitGrace, func(x *exchange) error {
		err := x.send("quit")
		x.link.toEngine.Close()
		x.link.waitExit(quitGrace)
		return err
	})
	e.kill()
}

func (e *Engine) kill() {
	if e.link != nil {
		e.stats.CPU += e.link.close()
		e.link = nil
	}
}

// launch starts the program. Its errors are never faults: an engine that
// cannot start is not worth another try.
func (e *Engine) launch(ctx context.Context) (err error) {
	e.link, err = connect(&e.config)
	if err != nil {
		return fmt.Errorf("engine %s: %w", e.config.Program, err)
	}
	e.name, e.options, e.chess960 = filepath.Base(e.config.Program), nil, false
	err = e.talkAndCheck(ctx, e.startTimeout(), e.handshake)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fmt.Errorf("%s does not speak UCI: asked \"uci\", it %s; name a UCI engine, such as stockfish",
			fault.Engine, fault.Reason)
	}
	if err != nil {
		return err
	}
	err = e.talkAndCheck(ctx, e.startTimeout(), e.setUp)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fmt.Errorf("%s %s while its options were set; check them", fault.Engine, fault.Reason)
	}
	return err
}

// talkAndCheck calls talk, and also fails if the engine is no longer running after it: a timeout or the end
// of ctx can kill an engine just as its answer arrives.
func (e *Engine) talkAndCheck(ctx context.Context, patience time.Duration, converse func(*exchange) error) error {
	if err := e.talk(ctx, patience, converse); err != nil || e.link != nil {
		return err
	}
	return fmt.Errorf("%s: %w", e.config.label(), cmp.Or(ctx.Err(), context.DeadlineExceeded))
}

func (e *Engine) handshake(x *exchange) error {
	if err := x.send("uci"); err != nil {
		return err
	}
	for {
		words, err := x.receive()
		switch {
		case err != nil || words[0] == "uciok":
			return err
		case len(words) > 2 && words[0] == "id" && words[1] == "name":
			e.name = withoutFolders(words[2:])
		case words[0] == "option":
			if d, ok := option.Parse(words[1:]); ok {
				e.options = append(e.options, d)
			}
		}
	}
}

func (e *Engine) setUp(x *exchange) (err error) {
	var defaults []Option
	if e.config.Defaults != nil {
		defaults = e.config.Defaults(e.name)
	}
	e.settings, err = option.Choose(e.options, defaults, e.config.Options)
	if err != nil {
		return fmt.Errorf("%s: %w", e.config.label(), err)
	}
	for _, o := range e.config.Options {
		if strings.EqualFold(o.Name, chess960Option) {
			e.chess960 = strings.EqualFold(o.Value, "true")
		}
	}
	var commands []string
	for _, o := range e.settings {
		declared, _ := e.options.Find(o.Name)
		commands = append(commands, declared.Command(o.Value))
	}
	if err := x.send(append(commands, "ucinewgame", "isready")...); err != nil {
		return err
	}
	if err := x.await("readyok"); err != nil || e.config.Remark == nil {
		return err
	}
	for _, text := range x.remarks {
		e.config.Remark(text)
	}
	return nil
}
