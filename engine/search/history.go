package search

import "github.com/chessmill/chessmill/board"

// No counter of a history leaves ±maxHistory, so the sum of three fits an int16.
const maxHistory = 8192

// history scores quiet moves by the beta cutoffs that they have caused.
type history struct {
	butterfly     [2][64 * 64]int16
	continuations [2][6 * 64]continuation
	// Continuations take 1.2 MB, too much to clear before every small search. One
	// of an earlier generation is cleared when it is next used.
	generation uint64
}

// A continuation is the history of each role and target after one earlier move:
// as a counter move by the other side, and as a follow-up by the same side.
type continuation struct {
	generation        uint64
	counter, followUp [6 * 64]int16
}

func (h *history) clear() {
	clear(h.butterfly[:])
	h.generation++
}

func roleAndTarget(p *board.Position, m board.Move) int {
	return int(p.RoleAt(m.From()))<<6 | int(m.To())
}

func squares(m board.Move) int { return int(m.From()) | int(m.To())<<6 }

// after returns the continuation of a move that is about to be played in p.
func (h *history) after(p *board.Position, m board.Move) *continuation {
	return &h.continuations[p.Turn()&1][roleAndTarget(p, m)]
}

// open readies a frame's continuations. Most frames try no quiet move, and so
// are spared these cache misses.
func (h *history) open(f *frame) {
	for _, c := range [...]*continuation{f.counters, f.followUps} {
		if c != nil && c.generation != h.generation {
			*c = continuation{generation: h.generation}
		}
	}
}

// score takes the role that moves, which the caller has at hand.
func (h *history) score(f *frame, role board.Role, m board.Move) int {
	score, index := int(h.butterfly[f.position.Turn()&1][squares(m)]), int(role)<<6|int(m.To())
	if f.counters != nil {
		score += int(f.counters.counter[index])
	}
	if f.followUps != nil {
		score += int(f.followUps.followUp[index])
	}
	return score
}

// reward gives a bonus to the move of a cutoff, and a malus to the quiet moves tried before it.
func (h *history) reward(f *frame, cutoff board.Move, failed []board.Move, depth int) {
	f.killer = cutoff
	bonus := min(historyBonusPerDepth*depth-historyBonusOffset, historyMaxBonus)
	h.add(f, cutoff, bonus)
	for _, m := range failed {
		h.add(f, m, -bonus)
	}
}

func (h *history) add(f *frame, m board.Move, bonus int) {
	// History gravity: the nearer a counter is to its limit, the less it moves that way.
	nudge := func(score *int16) { *score += int16(bonus - int(*score)*abs(bonus)/maxHistory) }
	nudge(&h.butterfly[f.position.Turn()][squares(m)])
	index := roleAndTarget(&f.position, m)
	if f.counters != nil {
		nudge(&f.counters.counter[index])
	}
	if f.followUps != nil {
		nudge(&f.followUps.followUp[index])
	}
}
