package search

import "github.com/chessmill/chessmill/board"

// No counter of a history leaves ±maxHistory.
const maxHistory = 8192

const (
	roleAndTargets = 6 * 64
	noContinuation = roleAndTargets // stands for a null move, or one before the root
)

// history scores moves by the beta cutoffs that they have caused.
type history struct {
	butterfly     [2][64 * 64][4]int16                       // by origin and target, and by which of them is threatened
	captures      [2][roleAndTargets][board.NoRole + 1]int16 // and by what is taken
	used          bool                                       // false while those two are zero, as after a search of depth 1
	continuations [2][roleAndTargets + 1]continuation
	// Continuations take 1.2 MB, too much to clear before every small search. One
	// of an earlier generation is cleared when it is next used.
	generation uint64
}

// A continuation is the history of each role and target after one earlier move:
// as a counter move by the other side, and as a follow-up by the same side.
type continuation struct {
	generation        uint64
	counter, followUp [roleAndTargets]int16
}

func (h *history) clear() {
	if h.used {
		clear(h.butterfly[:])
		clear(h.captures[:])
	}
	h.used = false
	h.generation++
}

// open readies a frame for its quiet moves. That misses the cache, so it waits until one may be tried.
func (h *history) open(f *frame) {
	f.findThreats()
	for _, c := range [...]*continuation{f.continuations[0], f.continuations[1], f.continuations[3]} {
		if c.generation != h.generation {
			*c = continuation{generation: h.generation}
		}
	}
}

func (h *history) quiet(f *frame, m board.Move) *int16 {
	threats := f.threatened>>m.From()&1 | f.threatened>>m.To()&1<<1
	return &h.butterfly[f.position.Turn()&1][int(m.To())<<6|int(m.From())][threats]
}

func (h *history) capture(f *frame, m board.Move) *int16 {
	return &h.captures[f.position.Turn()&1][f.roleAndTarget(m)][f.victim(m)]
}

// score returns a quiet move's history score. The frame must be open.
func (h *history) score(f *frame, m board.Move) int {
	c, i := &f.continuations, f.roleAndTarget(m)
	return int(*h.quiet(f, m)) + int(c[0].counter[i]) + int(c[1].followUp[i]) + int(c[3].followUp[i])/2
}

func historyBonus(depth int) int {
	return min(historyBonusPerDepth*depth-historyBonusOffset, historyMaxBonus)
}

// reward gives a bonus to the move of a cutoff, and a malus to those tried before
// it. If the cutoff came from a capture, the quiet moves get no malus.
func (h *history) reward(f *frame, cutoff board.Move, failed []board.Move, depth int) {
	bonus, quiet := historyBonus(depth), f.isQuiet(cutoff)
	if quiet {
		f.killer = cutoff
	}
	h.add(f, cutoff, bonus)
	for _, m := range failed {
		if quiet || !f.isQuiet(m) {
			h.add(f, m, -bonus*historyMalusPercent/100)
		}
	}
}

func (h *history) add(f *frame, m board.Move, bonus int) {
	h.used = true
	if !f.isQuiet(m) {
		applyBonus(h.capture(f, m), bonus, maxHistory)
		return
	}
	c, i := &f.continuations, f.roleAndTarget(m)
	applyBonus(h.quiet(f, m), bonus, maxHistory)
	applyBonus(&c[0].counter[i], bonus, maxHistory)
	applyBonus(&c[1].followUp[i], bonus, maxHistory)
	applyBonus(&c[3].followUp[i], bonus/2, maxHistory)
}

// applyBonus adds a bonus with history gravity: the nearer a counter is to its limit, the less it moves
// that way.
func applyBonus(counter *int16, bonus, limit int) {
	*counter += int16(bonus - int(*counter)*abs(bonus)/limit)
}
