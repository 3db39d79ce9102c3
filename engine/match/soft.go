package match

import (
	"cmp"
	"context"

	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

const (
	// hardFactor gives the hard limit that goes with a soft one, unless Nodes does.
	hardFactor = 20
	// maxSoftDepth ends the deepening where iterations are nearly free, as with a mate in view.
	maxSoftDepth = 64
)

// searchToSoftLimit begins no iteration once so many nodes are searched.
func searchToSoftLimit(ctx context.Context, engine searcher.Searcher, request uci.Request, nodes int64) (uci.Result, error) {
	request.Limits.Nodes = cmp.Or(request.Limits.Nodes, hardFactor*min(nodes, 1<<50))
	if _, ok := engine.(*uci.Engine); ok {
		return deepen(ctx, engine, request, nodes)
	}
	request.Watch = func(line uci.Line) bool { return line.Nodes >= nodes }
	return engine.Search(ctx, request)
}

// deepen gives a program a soft limit, which UCI lacks, by asking for one depth
// after another. A "stop" would come at another node each time, and leave other
// entries in the hash, so that games could not be repeated.
func deepen(ctx context.Context, engine searcher.Searcher, request uci.Request, nodes int64) (uci.Result, error) {
	var total uci.Result
	deepest := cmp.Or(request.Limits.Depth, maxSoftDepth)
	for depth := 1; ; depth++ {
		request.Limits.Depth = depth
		answer, err := engine.Search(ctx, request)
		if err != nil {
			return answer, err
		}
		request.NewGame = false
		if depth == 1 && answer.Nodes == 0 { // the engine reports no nodes, so give it the soft limit as a hard one
			request.Limits.Depth, request.Limits.Nodes = deepest, min(nodes, request.Limits.Nodes)
			return engine.Search(ctx, request)
		}
		request.Limits.Nodes -= answer.Nodes
		answer.Nodes, answer.Elapsed = answer.Nodes+total.Nodes, answer.Elapsed+total.Elapsed
		total = answer
		if total.Nodes >= nodes || request.Limits.Nodes <= 0 || answer.Depth < depth || depth >= deepest {
			return total, nil
		}
	}
}
