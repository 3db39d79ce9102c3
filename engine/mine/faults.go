package mine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

// ordinaryFEN is a middlegame that any working engine can search.
const ordinaryFEN = "r2q1rk1/pp2bppp/2n1bn2/3p4/P2P4/2N1BN1P/1P2BPP1/R2Q1RK1 w - - 1 13"

// searchTwice runs a search, again if the engine misbehaves, and turns the
// errors that cost only this position into the reason for skipping it.
func searchTwice(ctx context.Context, log *slog.Logger, engine searcher.Searcher, limits uci.Limits, position fenOf, attempt func() error) (verdict, error) {
	err := uci.Retry(func() error {
		err := attempt()
		if isFault(err) {
			log.Error(err.Error(), "position", position)
		}
		return err
	})
	switch {
	case isFault(err):
		return engineFault, checkWorks(ctx, engine, limits)
	case errors.Is(err, uci.ErrNoChess960):
		return noChess960, nil
	}
	return undecided, err
}

// checkWorks tells a broken engine from a position that breaks it. A count of
// faults could not, as the positions of one game may all be of the bad kind.
func checkWorks(ctx context.Context, engine searcher.Searcher, limits uci.Limits) error {
	position, err := board.ParseFEN(ordinaryFEN)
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
