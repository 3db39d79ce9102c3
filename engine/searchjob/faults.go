package searchjob

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

// OrdinaryFEN is a middlegame that any working engine can search.
const OrdinaryFEN = "r2q1rk1/pp2bppp/2n1bn2/3p4/P2P4/2N1BN1P/1P2BPP1/R2Q1RK1 w - - 1 13"

// SearchTwice runs a search, and again if the engine misbehaves. For an error
// that costs only this position, it returns the reason to skip the position.
func SearchTwice(ctx context.Context, log *slog.Logger, engine searcher.Searcher, limits uci.Limits, position *board.Position, attempt func() error) (skip string, err error) {
	err = uci.Retry(func() error {
		err := attempt()
		if isFault(err) {
			log.Error(err.Error(), "position", position.FEN())
		}
		return err
	})
	switch {
	case isFault(err):
		return "engine_fault", checkWorks(ctx, engine, limits)
	case errors.Is(err, uci.ErrNoChess960):
		return "no_chess960", nil
	}
	return "", err
}

// checkWorks fails if the engine cannot search an ordinary position either. Counting
// faults would not show that, since every position of one game may crash a sound engine.
func checkWorks(ctx context.Context, engine searcher.Searcher, limits uci.Limits) error {
	position, err := board.ParseFEN(OrdinaryFEN)
	if err != nil {
		return err
	}
	err = uci.Retry(func() error {
		_, err := engine.Search(ctx, uci.Request{Start: position, Limits: limits})
		return err
	})
	if isFault(err) {
		return fmt.Errorf("the engine failed four times in a row, even at an ordinary position, so check it and its options: %w", err)
	}
	return err
}

func isFault(err error) bool {
	_, ok := errors.AsType[*uci.Fault](err)
	return ok
}
