package spill

import (
	"bytes"
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
)

// A Merger joins the rows of each position into one, in bounded memory however
// many they are. It takes rows in their sorted order, and serves one goroutine.
type Merger struct {
	Emit  func(record []byte) error
	Tally Tally

	first []byte // the first row of the position, which becomes the merged one
	count int64

	valueSum    float64
	valueWeight int64

	evalWeights [1 << 16]int64
	evals       []board.Score // those with a weight
	evalWeight  int64
	labels      [1 << 16]label // by eval, NoScore too: the one of the highest rank

	// Only the labels with the most extras count. Otherwise the median could be an
	// eval without lines, and the position would lose the lines that it had.
	extraCount extraCount
	extras     map[board.Score]extras // of the entries of labels
}

// Add takes the next row. One that was merged before weighs as much as the rows
// that it stands for.
func (m *Merger) Add(record []byte) error {
	if len(m.first) == 0 || !bytes.Equal(record[:positionEnd], m.first[:positionEnd]) {
		if err := m.Flush(); err != nil {
			return err
		}
		m.first = append(m.first, record...)
		*m.labelOf(board.NoScore), m.extraCount = noLabel, 0
	} else {
		m.Tally.Removed["dedupe"]++
	}
	r, first := view[row](record), view[row](m.first)
	if r.section != first.section {
		return nil
	}
	weight := int64(r.count)
	m.count += weight
	if !math.IsNaN(float64(r.value)) {
		// The conversion forbids a fused multiply-add, which would differ between processors.
		m.valueSum += float64(float64(r.value) * float64(weight))
		m.valueWeight += weight
	}
	l := label{r.eval, r.evalSource, r.best, r.extraCount}
	if r.chess960 != first.chess960 && r.castling != 0 {
		l.best, l.extraCount = -1, 0 // the two write castling differently
	}
	if l.extraCount >= m.extraCount {
		m.addLabel(l, weight, record[rowSize:])
	}
	return nil
}

// addLabel weighs a row's label. rest is what follows the row in its record.
func (m *Merger) addLabel(l label, weight int64, rest []byte) {
	if l.extraCount > m.extraCount {
		m.takeMedian()
		m.extraCount, m.extras = l.extraCount, map[board.Score]extras{}
	}
	isNew := false
	if l.eval != board.NoScore {
		if isNew = m.evalWeights[uint16(l.eval)] == 0; isNew {
			m.evals = append(m.evals, l.eval)
		}
		m.evalWeights[uint16(l.eval)] += weight
		m.evalWeight += weight
	}
	if kept := m.labelOf(l.eval); isNew || l.rank() > kept.rank() {
		*kept = l
		if d, _ := cutExtras(rest, l.extraCount); d != nil {
			m.extras[l.eval] = slices.Clone(d)
		}
	}
}

func (m *Merger) labelOf(eval board.Score) *label { return &m.labels[uint16(eval)] }

// Flush emits the position whose rows were added last.
func (m *Merger) Flush() error {
	if len(m.first) == 0 {
		return nil
	}
	r := view[row](m.first)
	l := m.labelOf(m.takeMedian())
	r.count, r.eval, r.evalSource, r.best = int32(min(m.count, math.MaxInt32)), l.eval, l.source, l.best
	if m.valueWeight > 0 {
		r.value = float32(m.valueSum / float64(m.valueWeight))
	}
	m.Tally.Rows[r.section]++
	if m.extraCount != 0 {
		own, _ := cutExtras(m.first[rowSize:], r.extraCount)
		r.extraCount = l.extraCount
		m.first = slices.Replace(m.first, rowSize, rowSize+len(own), m.extras[l.eval]...)
	}
	record := m.first
	m.first, m.count, m.valueSum, m.valueWeight = m.first[:0], 0, 0, 0
	return m.Emit(record)
}

// takeMedian returns the lower median of the evals, and forgets them.
func (m *Merger) takeMedian() board.Score {
	slices.Sort(m.evals)
	median, left := board.NoScore, (m.evalWeight+1)/2
	for _, eval := range m.evals {
		if left > 0 {
			median = eval
		}
		left -= m.evalWeights[uint16(eval)]
		m.evalWeights[uint16(eval)] = 0
	}
	m.evals, m.evalWeight = m.evals[:0], 0
	return median
}
