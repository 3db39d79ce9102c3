// Package play runs a game at the terminal, between a person and an engine or
// with the engine on both sides.
package play

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn"
)

// Options describe a game.
type Options struct {
	Start  board.Position
	Person [2]bool // by colour: the side is played from Input
	// MaxPlies stops the game after this many half-moves, unless it is negative.
	MaxPlies int

	Engine Engine
	Depth  int
	// ResignBelow is the value under which the engine resigns.
	ResignBelow int
	// Seed chooses among equally good moves. Without one, the first in the
	// order of their UCI text is played.
	Seed *int64

	Input   io.Reader
	Prompts io.Writer
	Screen  io.Writer // gets boards, complaints about input, and the log
	Log     io.Writer // may be nil
	// Terminal says that someone watches Screen, and Color that it shows colours.
	Terminal, Color bool
}

// How a game stops other than by the rules.
const (
	resignation ending.Reason = "resignation"
	moveLimit   ending.Reason = "the limit on moves"
	endOfInput  ending.Reason = "the end of the input"
)

type table struct {
	Options
	game     *pgn.Game
	position board.Position
	seen     []uint64
	ending   ending.Reason
	random   *rand.Rand
	input    *bufio.Reader
	err      error // of the first write that failed
}

// Run plays a game. It returns the moves so far along with any error.
func Run(ctx context.Context, opts Options) (*pgn.Game, ending.Reason, error) {
	t := &table{
		Options: opts, game: &pgn.Game{Start: opts.Start}, position: opts.Start,
		seen: []uint64{opts.Start.Hash()}, input: bufio.NewReader(text.NewReader(opts.Input)),
	}
	seed := "None"
	if t.Seed != nil {
		seed, t.random = strconv.FormatInt(*t.Seed, 10), rand.New(rand.NewPCG(uint64(*t.Seed), 0))
	}
	t.logf("Seed: %s", seed)
	t.logf("Depth: %d", t.Depth)
	if t.Terminal {
		t.showBoard()
	}
	for t.checkEnd(); t.ending == "" && t.err == nil; {
		if err := t.turn(ctx); err != nil {
			return t.game, "", err
		}
	}
	t.logf("Finished")
	return t.game, t.ending, t.err
}

var errResigns = errors.New("resigns")

func (t *table) turn(ctx context.Context) error {
	began, choose := time.Now(), t.think
	if t.Person[t.position.Turn()] {
		choose = t.ask
	}
	move, err := choose(ctx)
	switch {
	case errors.Is(err, errResigns):
		t.end(resignation)
	case errors.Is(err, io.EOF):
		t.end(endOfInput)
	case err != nil:
		return err
	default:
		t.play(move)
		t.checkEnd()
		t.logf("Time taken for turn: %.1fs", time.Since(began).Seconds())
		t.showBoard()
	}
	return nil
}

func (t *table) think(ctx context.Context) (board.Move, error) {
	best, value := t.Engine(ctx, t.game, t.Depth)
	if err := ctx.Err(); err != nil {
		return board.NoMove, err
	}
	if value < float64(t.ResignBelow) {
		return board.NoMove, errResigns
	}
	chess960 := t.position.Chess960()
	slices.SortFunc(best, func(a, b board.Move) int { return strings.Compare(a.UCI(chess960), b.UCI(chess960)) })
	if t.random == nil {
		return best[0], nil
	}
	return best[t.random.IntN(len(best))], nil
}

func (t *table) play(move board.Move) {
	p := &t.position
	mover := p.Turn()
	t.logf("Turn %d: %s: %s from %s to %s", p.MoveNumber(), team(mover), label(p.PieceAt(move.From())), move.From(), move.UCITarget(p.Chess960()))
	if p.InCheck() {
		t.logf("%s gets out of check", team(mover))
	}
	p.Play(move)
	t.game.Moves, t.seen = append(t.game.Moves, move), append(t.seen, p.Hash())
	if p.InCheck() {
		t.logf("%s gives check", team(mover))
	}
	if move.IsCastling() {
		t.logf("%s castles", team(mover))
	}
}

func (t *table) checkEnd() {
	if reason := ending.ByRule(&t.position, t.seen); reason != "" {
		t.end(reason)
	} else if len(t.game.Moves) == t.MaxPlies {
		t.end(moveLimit)
	}
}

func (t *table) end(reason ending.Reason) {
	mover := t.position.Turn()
	t.ending = reason
	switch reason {
	case ending.Checkmate:
		t.game.Result = board.WinFor(mover.Other())
		t.logf("%s wins by checkmate: %s", team(mover.Other()), t.game.Result)
	case resignation:
		t.game.Result = board.WinFor(mover.Other())
		t.logf("%s resigns: %s", team(mover), t.game.Result)
	case moveLimit, endOfInput:
		t.logf("Stopped without a result by %s", reason)
	default:
		t.game.Result = board.Draw
		t.logf("Draw by %s: %s", reason, t.game.Result)
	}
}

func (t *table) logf(format string, args ...any) {
	line := fmt.Sprintf(format+"\n", args...)
	t.write(t.Screen, line)
	if t.Log != nil {
		t.write(t.Log, line)
	}
}

func (t *table) write(w io.Writer, text string) {
	if t.err == nil {
		_, t.err = io.WriteString(w, text)
	}
}
