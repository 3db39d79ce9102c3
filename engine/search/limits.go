package search

import (
	"context"
	"time"
)

// A Clock is the mover's time in a game. The search decides how much of it to spend.
type Clock struct {
	Left      time.Duration // 0: there is no clock
	Increment time.Duration
	MovesToGo int // until more time is added; 0: never
}

// plan returns the soft limit, after which no further iteration is begun, and
// the hard limit, at which the search is cut short.
func (c Clock) plan() (soft, hard time.Duration) {
	moves := timeHorizon
	if c.MovesToGo > 0 {
		moves = min(c.MovesToGo+1, timeHorizon)
	}
	hard = max(c.Left/2, 1)
	soft = min(c.Left/time.Duration(moves)+max(c.Increment, 0)/100*timeIncrementPercent+1, hard)
	return soft, min(hard, 4*soft)
}

const (
	// Limits are looked at once in this many nodes, which is often enough even for a slow network.
	pollInterval = 64
	// Depth 1 may overrun the limits by this many nodes, as a move is of little use without it.
	graceNodes = 20000
)

// limits decides when a search ends.
type limits struct {
	cancelled, ponder <-chan struct{}
	depth, mate       int
	nodes             uint64
	soft, hard        time.Duration
	began, clockBegan time.Time
	usualScore        int // a running mean over the depths so far
}

func newLimits(ctx context.Context, r *Request) limits {
	now := time.Now()
	l := limits{
		cancelled: ctx.Done(), ponder: r.Ponder,
		depth: maxDepth, mate: r.Mate, nodes: r.Nodes,
		began: now, clockBegan: now,
	}
	if r.Depth > 0 {
		l.depth = min(l.depth, r.Depth)
	}
	if r.Mate > 0 {
		// Search well past the mate's depth, since pruning can hide the mate at first.
		l.depth = min(l.depth, 4*min(r.Mate, maxDepth)+10)
	}
	if r.Clock.Left > 0 {
		l.soft, l.hard = r.Clock.plan()
	}
	if r.MoveTime > 0 && (l.hard == 0 || r.MoveTime < l.hard) {
		l.hard = r.MoveTime
	}
	return l
}

// spent reports whether the mover's own time has run for d, which is 0 for no limit.
func (l *limits) spent(d time.Duration) bool {
	if l.ponder != nil {
		if !closed(l.ponder) {
			return false
		}
		l.ponder, l.clockBegan = nil, time.Now()
	}
	return d > 0 && time.Since(l.clockBegan) >= d
}

// stopAfterDepth reports whether to stop after a finished depth. stability counts the
// depths for which the best move has stayed, and choices the moves there are.
// bestShare is the percentage of the last iteration's nodes that went to the best move.
func (l *limits) stopAfterDepth(result *Result, stability, choices, bestShare int) bool {
	score := int(result.Lines[0].Score)
	if result.Depth == 1 {
		l.usualScore = score
	}
	fall := l.usualScore - score
	l.usualScore -= fall / 3

	mateIn, isMate := result.Lines[0].Score.MateMoves()
	if result.Depth >= l.depth || isMate && 0 < mateIn && mateIn <= l.mate {
		return true
	}
	if l.soft == 0 {
		return false
	}
	if obvious := choices == 1 || isMate && result.Depth > 2*abs(mateIn)+4; obvious && result.Depth >= 4 {
		return l.spent(1)
	}
	percent := [...]time.Duration{160, 125, 100, 90, 80, 70}[min(stability, 5)]
	percent = percent * time.Duration(timeShareBase-bestShare) / 100
	percent = percent * time.Duration(max(timeMinPercent, min(100+timePerCentipawn*fall, timeMaxPercent))) / 100
	return l.spent(l.soft/100*percent + 1)
}

// visit counts a node, and sets w.stopped once a limit is reached.
func (w *worker) visit(ply int) {
	w.nodes++
	w.selDepth = max(w.selDepth, ply)
	if w.nodes%pollInterval == 0 || w.nodes == w.limits.nodes {
		w.poll()
	}
}

func (w *worker) poll() {
	l := &w.limits
	w.sharedNodes.Store(w.nodes)
	switch {
	case closed(l.cancelled):
		w.stopped = true
	case w.depth > 1 || w.nodes >= graceNodes:
		w.stopped = l.spent(l.hard) || l.nodes > 0 && w.totalNodes() >= l.nodes
	}
}

func (w *worker) totalNodes() (nodes uint64) {
	w.sharedNodes.Store(w.nodes)
	for _, member := range w.team {
		nodes += member.sharedNodes.Load()
	}
	return nodes
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
