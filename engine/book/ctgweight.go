package book

import "slices"

// An annotation is the mark that a CTG book puts on a move.
type annotation byte

const (
	good        annotation = 0x01 // !
	mistake     annotation = 0x02 // ?
	brilliant   annotation = 0x03 // !!
	blunder     annotation = 0x04 // ??
	interesting annotation = 0x05 // !?
	dubious     annotation = 0x06 // ?!
	onlyMove    annotation = 0x08
	zugzwang    annotation = 0x16
)

func (a annotation) doubtful() bool {
	return a == mistake || a == blunder || a == interesting || a == dubious
}

// bonuses are what an annotation adds to the factors for wins and for losses.
var bonuses = map[annotation]struct{ winsIfGreen, wins, losses int64 }{
	good:        {winsIfGreen: 5},
	brilliant:   {winsIfGreen: 10},
	onlyMove:    {winsIfGreen: 32767},
	interesting: {wins: 2},
	zugzwang:    {wins: 1, losses: 1},
	dubious:     {losses: 2},
	mistake:     {losses: 5},
	blunder:     {losses: 10},
}

// weigh sets the weights of a position's moves, spread from -100 to 100, as the
// engine Polyfish does. Like it, this rewards White's wins for either side.
func weigh(moves []Move, annotations []annotation) {
	if len(moves) == 0 {
		return
	}
	var average int64
	for _, m := range moves {
		average += m.games()
	}
	average /= int64(len(moves))
	if average == 0 {
		average = 300
	}
	merits := make([]int64, len(moves))
	for i, m := range moves {
		merits[i] = m.merit(annotations[i], average)
	}
	if lowest, highest := slices.Min(merits), slices.Max(merits); lowest < highest {
		for i, merit := range merits {
			moves[i].Weight = int(200*(merit-lowest)/(highest-lowest) - 100)
		}
	}
}

func (m Move) games() int64 { return int64(m.WhiteWins + m.Draws + m.BlackWins) }

// merit scores a move after bringing its number of games to the average, by
// adding or taking equal numbers of wins, draws and losses.
func (m Move) merit(note annotation, averageGames int64) int64 {
	adjust := func(count int) int64 { return max(int64(count)+(averageGames-m.games())/3, 0) }
	wins, draws, losses := adjust(m.WhiteWins), adjust(m.Draws), adjust(m.BlackWins)
	if wins+draws+losses == 0 {
		return 0
	}
	bonus := bonuses[note]
	winFactor, lossFactor := 2+bonus.wins, 2+bonus.losses
	if m.Green {
		winFactor += 10 + bonus.winsIfGreen
	}
	if m.Red {
		lossFactor += 10
	}
	return winFactor*(wins+100) - lossFactor*(losses+100) + draws + 100
}
