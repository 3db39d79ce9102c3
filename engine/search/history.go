package search

import "github.com/chessmill/chessmill/board"

// No counter of a history leaves ±maxMerit, so the sum of three fits an int16.
const maxMerit = 8192

// history counts how often quiet moves have refuted the move before them.
type history struct {
	bySquares     [2][64 * 64]int16
	continuations [2][6 * 64]continuation
	// Continuations take 1.2 MB, too much to wipe before every small search. One
	// of an earlier era is wiped when it is next used.
	era uint64
}

// A continuation holds the merit of each role and target after one earlier move:
// as a reply by the other side, and as a follow-up by the same side.
type continuation struct {
	era             uint64
	reply, followUp [6 * 64]int16
}

func (h *history) clear() {
	clear(h.bySquares[:])
	h.era++
}

func roleAndTarget(p *board.Position, m board.Move) int {
	return int(p.RoleAt(m.From()))<<6 | int(m.To())
}

func squares(m board.Move) int { return int(m.From()) | int(m.To())<<6 }

// after returns the continuation of a move that is about to be played in p.
func (h *history) after(p *board.Position, m board.Move) *continuation {
	c := &h.continuations[p.Turn()][roleAndTarget(p, m)]
	if c.era != h.era {
		*c = continuation{era: h.era}
	}
	return c
}

func (h *history) merit(f *frame, m board.Move) int {
	merit, index := int(h.bySquares[f.position.Turn()][squares(m)]), roleAndTarget(&f.position, m)
	if f.replies != nil {
		merit += int(f.replies.reply[index])
	}
	if f.followUps != nil {
		merit += int(f.followUps.followUp[index])
	}
	return merit
}

// reward credits a refutation, and debits the quiet moves tried before it.
func (h *history) reward(f *frame, refutation board.Move, failed []board.Move, depth int) {
	f.killer = refutation
	bonus := min(160*depth-100, 1400)
	h.add(f, refutation, bonus)
	for _, m := range failed {
		h.add(f, m, -bonus)
	}
}

func (h *history) add(f *frame, m board.Move, bonus int) {
	// The nearer a counter is to its limit, the less it moves that way.
	nudge := func(merit *int16) { *merit += int16(bonus - int(*merit)*abs(bonus)/maxMerit) }
	nudge(&h.bySquares[f.position.Turn()][squares(m)])
	index := roleAndTarget(&f.position, m)
	if f.replies != nil {
		nudge(&f.replies.reply[index])
	}
	if f.followUps != nil {
		nudge(&f.followUps.followUp[index])
	}
}
