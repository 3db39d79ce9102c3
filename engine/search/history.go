package search

import "github.com/chessmill/chessmill/board"

// No counter of a history leaves ±maxHistory, so the sum of three fits an int16.
const maxHistory = 8192

// history scores moves by the beta cutoffs that they have caused.
type history struct {
	butterfly     [2][64 * 64]int16
	captures      [2][6 * 64][board.NoRole + 1]int16 // by role and target, and by what is taken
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
	clear(h.captures[:])
	h.generation++
}

func (f *frame) roleAndTarget(m board.Move) int { return int(f.mover(m))<<6 | int(m.To()) }

func squares(m board.Move) int { return int(m.From()) | int(m.To())<<6 }

// after returns the continuation of a move that is about to be played.
func (h *history) after(f *frame, m board.Move) *continuation {
	return &h.continuations[f.position.Turn()&1][f.roleAndTarget(m)]
}

// open readies a frame for its quiet moves. That misses the cache, so it waits until one may be tried.
func (h *history) open(f *frame) {
	f.findThreats()
	for _, c := range [...]*continuation{f.counters, f.followUps} {
		if c != nil && c.generation != h.generation {
			*c = continuation{generation: h.generation}
		}
	}
}

// score returns a quiet move's history score.
func (h *history) score(f *frame, m board.Move) int {
	score, index := int(h.butterfly[f.position.Turn()&1][squares(m)]), f.roleAndTarget(m)
	if f.counters != nil {
		score += int(f.counters.counter[index])
	}
	if f.followUps != nil {
		score += int(f.followUps.followUp[index])
	}
	return score
}

func (h *history) capture(f *frame, m board.Move) *int16 {
	return &h.captures[f.position.Turn()&1][f.roleAndTarget(m)][f.victim(m)]
}

// reward gives a bonus to the move of a cutoff, and a malus to those tried before
// it. If the cutoff came from a capture, the quiet moves get no malus.
func (h *history) reward(f *frame, cutoff board.Move, failed []board.Move, depth int) {
	bonus := min(historyBonusPerDepth*depth-historyBonusOffset, historyMaxBonus)
	quiet := f.isQuiet(cutoff)
	if quiet {
		f.killer = cutoff
		h.add(f, cutoff, bonus)
	} else {
		applyBonus(h.capture(f, cutoff), bonus, maxHistory)
	}
	for _, m := range failed {
		if !f.isQuiet(m) {
			applyBonus(h.capture(f, m), -bonus, maxHistory)
		} else if quiet {
			h.add(f, m, -bonus)
		}
	}
}

// applyBonus adds a bonus with history gravity: the nearer a counter is to its limit, the less it moves
// that way.
func applyBonus(counter *int16, bonus, limit int) {
	*counter += int16(bonus - int(*counter)*abs(bonus)/limit)
}

func (h *history) add(f *frame, m board.Move, bonus int) {
	applyBonus(&h.butterfly[f.position.Turn()][squares(m)], bonus, maxHistory)
	index := f.roleAndTarget(m)
	if f.counters != nil {
		applyBonus(&f.counters.counter[index], bonus, maxHistory)
	}
	if f.followUps != nil {
		applyBonus(&f.followUps.followUp[index], bonus, maxHistory)
	}
}
