package spill

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

// An Offer records which scores an input has for a game whose rows are stored
// already. It is the game's id and first ply, and then a grade for each position.
type Offer []byte

const offerHeader = 8 + 4

// grade orders scores as a merge does: none, one from the input, a labeller's.
func grade(eval board.Score, source int16) byte {
	return byte(label{eval: eval, source: source, best: -1}.rank())
}

// GameID returns the id of the game.
func (o Offer) GameID() int64 { return int64(be.Uint64(o)) }

// Beats reports whether a merge would replace a stored row's score with the offered one.
func (o Offer) Beats(ply int32, eval board.Score, source int16) bool {
	grades, i := o[offerHeader:], int(ply-int32(be.Uint32(o[8:])))
	return i >= 0 && i < len(grades) && grades[i] > grade(eval, source)
}

// emitOffer emits the group's offer, if it has any score.
func (e *Expander) emitOffer() error {
	g := &e.group
	if len(g.evals) == 0 && len(g.labels) == 0 {
		return nil
	}
	e.stored.cut(g.game)
	start, err := e.stored.startPosition()
	if err != nil {
		return err
	}
	first, positions := int32(start.Ply()), len(e.stored.moves)/2+1
	e.record = append(be.AppendUint32(be.AppendUint64(e.record[:0], uint64(g.id)), uint32(first)), make([]byte, positions)...)
	grades := e.record[offerHeader:]
	for i := range grades {
		if m, ok := g.labels[rowKey{ply: first + int32(i)}]; ok {
			grades[i] = grade(m.Eval, m.EvalSource)
		}
		if i > 0 && i <= len(g.evals) {
			grades[i] = max(grades[i], grade(g.evals[i-1], 0))
		}
	}
	if slices.Max(grades) == 0 {
		return nil
	}
	e.Tally.Offers++
	return e.EmitOffer(e.record)
}
