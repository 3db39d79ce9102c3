package feed

import (
	"github.com/chessmill/chessmill/internal/formats"
)

func (t *thread) Chain(c *formats.Chain) error {
	if t.filtered && !c.Wanted {
		reason := t.Filter.Game(&c.Game)
		if reason == "" {
			reason = t.Filter.Sample(c.Whole)
		}
		if reason != "" {
			t.countSkipped(reason)
			return nil
		}
	}
	t.checkChain(c)
	if t.worker.Chain == nil || t.dryRun {
		return t.Game(&c.Game)
	}
	if err := t.worker.Chain(t.piece, c); err != nil {
		return err
	}
	if err := t.flushIfFull(); err != nil {
		return err
	}
	return t.countKept()
}

func (t *thread) flushIfFull() error {
	if t.worker.Full == nil || !t.worker.Full() {
		return nil
	}
	if err := t.awaitTurn(); err != nil {
		return err
	}
	return t.worker.InOrder()
}
