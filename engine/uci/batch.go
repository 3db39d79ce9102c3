package uci

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chessmill/chessmill/board"
)

const (
	// maxQueuedDepth is the greatest depth at which queueing pays. Deeper searches take far longer than
	// the round trip.
	maxQueuedDepth = 6
	// queuePause is how long to sleep so that several answers are read at once. Waking for each would cost
	// a tenth of a search at depth 1.
	queuePause = 2 * time.Millisecond
)

// UCI forbids a command during a search, but Stockfish is known to queue them.
func (e *Engine) canQueue(l Limits) bool {
	return strings.HasPrefix(e.Name(), "Stockfish ") && l == Limits{Depth: l.Depth} && l.Depth > 0 && l.Depth <= maxQueuedDepth
}

// SearchAll gives the results of calling [Engine.Search] for each request in
// turn, but sends them all at once, and does not call Watch. That works only for
// Stockfish, with a depth of up to 6 as the one limit. Otherwise it sends nothing
// and returns [errors.ErrUnsupported].
func (e *Engine) SearchAll(ctx context.Context, requests []Request) ([]Result, error) {
	if slices.ContainsFunc(requests, func(r Request) bool { return !e.canQueue(r.Limits) }) {
		return nil, errors.ErrUnsupported
	}
	if err := e.restartIfKilled(ctx); err != nil {
		return nil, err
	}
	searches, commands := make([]search, len(requests)), []string{"isready"}
	for i, request := range requests {
		request.Watch = nil
		searches[i] = search{Request: request, position: request.Start, timeout: e.config.Timeout}
		searches[i].result.Score = board.NoScore
		own, err := e.prepare(&searches[i])
		if err != nil {
			e.kill() // the earlier requests' options were recorded as set, but never sent
			return nil, err
		}
		e.cutShort = false
		commands = append(commands, slices.DeleteFunc(own, func(command string) bool { return command == "isready" })...)
	}
	results := make([]Result, len(requests))
	err := e.talk(ctx, e.config.Timeout, func(x *exchange) error {
		defer func() { e.stats.Busy += time.Since(x.began) }()
		// Write in a goroutine: the pipe may fill until the answers are read.
		go x.link.toEngine.WriteString(x.logged(commands)) //nolint:errcheck // reading fails too
		err := x.await("readyok")
		for i := 0; i < len(searches) && err == nil; i++ {
			x.pause = 0
			if left := len(searches) - i; left > 16 {
				x.pause = queuePause
			}
			err = searches[i].follow(x)
			results[i] = searches[i].result
			e.stats.Searches++
			e.stats.Nodes += searches[i].nodes
		}
		return err
	})
	return results, err
}
