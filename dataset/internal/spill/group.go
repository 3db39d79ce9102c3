package spill

import (
	"cmp"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// A group gathers the entries of one game, and settles which of them count.
// Ordinary rows come from the first input that has any, and each mined row from
// the first that has its ply. The other copies of a row can still give it a label,
// and later datasets add the rows that the first input lacks.
type group struct {
	id     int64
	copies int64 // of the game in the input

	held, heldRows bool
	// hasRows says that ordinary rows have been found, and rowsInput where.
	hasRows   bool
	rowsInput [4]byte
	gameInput [4]byte // of the latest copy
	playedIn  int     // the latest input that has ordinary rows of the game, merged or not

	game  []byte // the first copy, or the one that gave the ordinary rows
	whole bool   // game is followed by evals and clocks, and gives all its rows
	picks []Pick
	mined map[int32]bool // by ply
	spare []Pick

	// The labels of the copies that gave no rows.
	labels map[rowKey]Pick // the copy with the best label
	evals  []board.Score   // of whole games, by move

	extras map[extrasKey]extras // of all copies
}

type rowKey struct {
	ply   int32
	mined bool
}

func keyOf(m *Pick) rowKey { return rowKey{m.Ply, m.Source == dataset.SourceMined} }

func (g *group) reset(id int64) {
	clear(g.mined)
	clear(g.labels)
	clear(g.extras)
	*g = group{
		id: id, game: g.game[:0], picks: g.picks[:0], mined: g.mined, spare: g.spare,
		labels: g.labels, evals: g.evals[:0], extras: g.extras,
	}
}

func (g *group) add(h *header, body []byte) {
	switch h.kind {
	case heldGame:
		g.held = true
	case heldRows:
		g.held, g.heldRows = true, true
	case heldMined:
		g.claimMined(view[Pick](body).Ply)
	case loosePick:
		// Without its game, which a filter must have removed, a row is dropped.
		if g.copies > 0 && g.gameInput == h.input {
			if m := view[Pick](body); m.extraCount != 0 {
				g.noteExtras(m, body[pickSize:])
			}
			g.addPicks(h, body[:pickSize], !g.hasRows || g.rowsInput == h.input)
		}
	default:
		g.addCopy(h, body)
	}
}

// isOrdinary reports whether an entry shows that its input has rows of the game
// other than mined ones.
func (g *group) isOrdinary(h *header, body []byte) bool {
	if h.kind == loosePick {
		return g.gameInput == h.input && view[Pick](body).Source != dataset.SourceMined
	}
	return h.kind <= pickedGame && view[gameHeader](body).source != dataset.SourceMined
}

func (g *group) addCopy(h *header, body []byte) {
	g.copies++
	g.gameInput = h.input
	if h.kind == wholeGame && !g.hasRows && !g.heldRows {
		g.game, g.whole, g.hasRows, g.rowsInput = append(g.game[:0], body...), true, true, h.input
		return
	}
	picks := new(storedGame).cut(body)
	if g.copies == 1 {
		g.game = append(g.game, body[:len(body)-len(picks)]...)
	}
	if h.kind == pickedGame {
		g.addPicks(h, picks, !g.hasRows)
	} else {
		evals, _ := cut(picks)
		g.noteEvals(copyValues([]board.Score(nil), evals))
	}
}

func (g *group) noteEvals(evals []board.Score) {
	for i, eval := range evals {
		if i == len(g.evals) {
			g.evals = append(g.evals, eval)
		} else if g.evals[i] == board.NoScore {
			g.evals[i] = eval
		}
	}
}

func (g *group) noteLabel(m *Pick) {
	if best, known := g.labels[keyOf(m)]; known && m.label().rank() <= best.label().rank() {
		return
	}
	if g.labels == nil {
		g.labels = map[rowKey]Pick{}
	}
	g.labels[keyOf(m)] = *m
}

// shareLabels gives each pick the best label that any copy of its row has.
func (g *group) shareLabels(firstPly int) {
	if len(g.labels) == 0 && len(g.evals) == 0 {
		return
	}
	for i := range g.picks {
		m := &g.picks[i]
		if other, ok := g.labels[keyOf(m)]; ok {
			m.offer(other.label())
		}
		if move := int(m.Ply) - firstPly - 1; move >= 0 && move < len(g.evals) && m.Source != dataset.SourceMined {
			m.offer(label{eval: g.evals[move], best: -1})
		}
	}
}

// addMissing adds the rows that only later inputs have, as when they were filtered otherwise.
func (g *group) addMissing() {
	if len(g.labels) == 0 || g.heldRows {
		return
	}
	for i := range g.picks {
		if key := keyOf(&g.picks[i]); !key.mined {
			delete(g.labels, key)
		}
	}
	for key, m := range g.labels {
		if !key.mined {
			g.picks = append(g.picks, m)
		}
	}
}

func (g *group) addPicks(h *header, raw []byte, ordinaryToo bool) {
	g.spare = copyValues(g.spare, raw)
	for _, m := range g.spare {
		switch mined := m.Source == dataset.SourceMined; {
		case mined && g.claimMined(m.Ply):
			g.picks = append(g.picks, m)
		case !mined && ordinaryToo && !g.heldRows:
			g.picks, g.hasRows, g.rowsInput = append(g.picks, m), true, h.input
		default:
			g.noteLabel(&m)
		}
	}
}

// claimMined reports whether a ply had no mined row until now.
func (g *group) claimMined(ply int32) bool {
	if g.mined[ply] {
		return false
	}
	if g.mined == nil {
		g.mined = map[int32]bool{}
	}
	g.mined[ply] = true
	return true
}

func sortPicks(picks []Pick) {
	slices.SortFunc(picks, func(a, b Pick) int { return cmp.Or(cmp.Compare(a.Ply, b.Ply), cmp.Compare(a.Source, b.Source)) })
}
