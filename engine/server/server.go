// Package server lets chess programs use chessmill's search through the
// Universal Chess Interface.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// Serve answers the commands from in until "quit", the end of in or the end of
// ctx. A faulty command is answered with an "info string" and ends nothing. At
// the end of in, searches that have a limit are finished first.
//
// A Read of in may still be waiting when Serve returns.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &server{out: newOutput(out, cancel), start: board.Start(), position: board.Start()}
	var err error
	s.Engine, err = NewEngine(options, func(message string) { s.out.note("%s", message) })
	if err != nil {
		return err
	}
	defer s.Close()
	s.jobs = startQueue(ctx)
	commands := readCommands(ctx, in)
	for running := true; running; {
		select {
		case <-ctx.Done():
			running = false
		case c := <-commands:
			running, err = s.receive(c)
		}
	}
	s.jobs.finish()
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

// server holds what the commands so far have set. A search takes what it needs
// when "go" arrives, so no later command has to wait for it.
type server struct {
	*Engine
	out  *output
	jobs *queue

	start, position board.Position
	moves           []board.Move // from start to position
}

// receive acts on one line, and reports whether to wait for another.
func (s *server) receive(c command) (more bool, err error) {
	switch {
	case errors.Is(c.err, io.EOF):
		return false, nil
	case errors.Is(c.err, errTooLong):
		s.out.note("%v", c.err)
		return true, nil
	case c.err != nil:
		s.jobs.stop()
		return false, fmt.Errorf("reading commands: %w", c.err)
	}
	// The protocol asks that unknown words before a command be skipped.
	for rest := c.line; rest != ""; {
		var word string
		word, rest = cutWord(rest)
		if word == "quit" {
			s.jobs.stop()
			return false, nil
		}
		if s.execute(word, rest) {
			return true, nil
		}
	}
	if c.line != "" {
		s.out.note("Unknown command: %.80q", c.line)
	}
	return true, nil
}

func (s *server) execute(name, arguments string) (known bool) {
	var err error
	switch name {
	case "uci":
		s.identify()
	case "isready":
		s.Ready()
		s.out.send("readyok\n")
	case "setoption":
		err = s.setOption(arguments)
	case "ucinewgame":
		s.NewGame()
	case "position":
		err = s.setPosition(strings.Fields(arguments))
	case "go":
		s.startSearch(strings.Fields(arguments))
	case "stop":
		s.jobs.stop()
	case "ponderhit":
		s.jobs.ponderHit()
	case "d":
		s.out.send(describePosition(&s.position))
	case "eval":
		s.out.send(fmt.Sprintf("Evaluation: %d centipawns for the side to move\n", s.NewEvaluator().Evaluate(&s.position)))
	case "bench":
		err = s.startBench(arguments)
	case "book":
		s.out.send(s.describeBooks())
	case "debug", "register":
	default:
		return false
	}
	if err != nil {
		s.out.note("%s: %v", name, err)
	}
	return true
}

func (s *server) identify() {
	var text strings.Builder
	fmt.Fprintf(&text, "id name %s\nid author the chessmill authors\n", s.Name())
	for _, o := range s.declared {
		if !o.unlisted {
			fmt.Fprintf(&text, "option %s\n", o)
		}
	}
	s.out.send(text.String() + "uciok\n")
}
