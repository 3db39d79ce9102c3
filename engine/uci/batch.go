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
	// maxQueuedDepth is the deepest search that is so short that waiting for its answer shows.
	maxQueuedDepth = 6
	// queuePause lets answers gather, as each wake-up costs a tenth of a search at depth 1.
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
	if err := e.revive(ctx); err != nil {
		return nil, err
	}
	searches, commands := make([]search, len(requests)), []string{"isready"}
	for i, request := range requests {
		request.Watch = nil
		searches[i] = search{Request: request, position: request.Start, timeout: e.config.Timeout}
		searches[i].result.Score = board.NoScore
		own, err := e.prepare(&searches[i])
		if err != nil {
			e.kill() // it has not been told what the earlier requests were to set
			return nil, err
		}
		e.cutShort = false
		commands = append(commands, slices.DeleteFunc(own, func(command string) bool { return command == "isready" })...)
	}
	results := make([]Result, len(requests))
	err := e.talk(ctx, e.config.Timeout, func(x *exchange) error {
		defer func() { e.stats.Busy += time.Since(x.began) }()
		// The engine may have to be read before it has room for all the commands.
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
