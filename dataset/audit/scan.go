package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/extsort"
)

const exampleCount = 4

// A tally is what can be added up row by row. It holds whole numbers only, so
// the sum does not depend on which thread reads which chunk.
type tally struct {
	count                     [3]int64 // by split
	impossible, contradictory int64
	samples, faulty           []Example
	histograms                histograms
	labels                    map[labelGroup]*correlation
	order                     map[int]*orderTally // by generation
}

func newTally() *tally {
	return &tally{histograms: newHistograms(), labels: map[labelGroup]*correlation{}, order: map[int]*orderTally{}}
}

// entry returns a map's value for a key, adding a zero one if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	value := m[key]
	if value == nil {
		value = new(V)
		m[key] = value
	}
	return value
}

func (t *tally) merge(other *tally) {
	for split, n := range other.count {
		t.count[split] += n
	}
	t.impossible, t.contradictory = t.impossible+other.impossible, t.contradictory+other.contradictory
	t.samples, t.faulty = firstExamples(t.samples, other.samples...), firstExamples(t.faulty, other.faulty...)
	t.histograms.merge(&other.histograms)
	for group, c := range other.labels {
		entry(t.labels, group).merge(c)
	}
	for generation, o := range other.order {
		entry(t.order, generation).merge(o)
	}
}

// firstExamples keeps those that come first in the dataset.
func firstExamples(examples []Example, more ...Example) []Example {
	examples = append(examples, more...)
	slices.SortFunc(examples, func(a, b Example) int {
		return cmp.Or(slices.Index(splits, a.Split)-slices.Index(splits, b.Split), cmp.Compare(a.Row, b.Row))
	})
	return examples[:min(len(examples), exampleCount)]
}

// A scanner is one thread's reader of chunks.
type scanner struct {
	*tally
	data                                  *dataset.Dataset
	positions, games, neighbours, players *extsort.Writer

	rows   dataset.Batch
	record []byte
	ids    []int64
}

func (s *scanner) scan(t task) error {
	if t.split == gamesSplit {
		return s.scanGames(t)
	}
	if err := s.data.Read(t.Chunk, dataset.AllColumns, &s.rows); err != nil {
		return err
	}
	s.count[t.split] += int64(s.rows.Len)
	if t.split == trainSplit {
		s.tallyOrder(t)
	}
	var faulty []Example
	for i := range s.rows.Len {
		fault := s.checkRow(i)
		if errors.Is(fault, dataset.ErrDamaged) {
			fault = nil // a damaged games table is reported by its own check
		}
		if fault != nil && len(faulty) < exampleCount {
			faulty = append(faulty, s.example(t, i, fault.Error()))
		}
		if t.firstRow+int64(i) < exampleCount {
			s.samples = firstExamples(s.samples, s.example(t, i, s.describeLabels(i)))
		}
		s.histograms.addRow(&s.rows, i, s.view(i))
		s.tallyLabels(t, i)
		s.record = appendPosition(s.record[:0], &s.rows, i, t.split)
		if err := s.positions.Add(s.record); err != nil {
			return err
		}
		if err := s.addNeighbour(i, t.split); err != nil {
			return err
		}
		if err := s.addGame(s.rows.GameID[i], t); err != nil {
			return err
		}
	}
	s.faulty = firstExamples(s.faulty, faulty...)
	return nil
}

func (s *scanner) scanGames(t task) error {
	games, err := s.data.ReadGames(t.Chunk)
	for i := 0; i < len(games) && err == nil; i++ {
		s.histograms.addGame(&games[i].Game)
		err = cmp.Or(s.addGame(games[i].ID, t), s.addPlayers(&games[i]))
	}
	return err
}

// view returns the side whose point of view row i takes.
func (s *scanner) view(i int) board.Color {
	if s.data.Flip && s.rows.BlackToMove[i] {
		return board.Black
	}
	return board.White
}

// checkRow counts and returns what is wrong with a row, if anything.
func (s *scanner) checkRow(i int) error {
	if err := s.checkPosition(i); err != nil {
		if !errors.Is(err, dataset.ErrDamaged) {
			s.impossible++
		}
		return err
	}
	if err := s.checkValue(i); err != nil {
		s.contradictory++
		return err
	}
	return nil
}

func (s *scanner) checkPosition(i int) error {
	rows, flipped := &s.rows, s.view(i) == board.Black
	position, err := s.data.Position(rows, i)
	switch {
	case err != nil:
		return err
	case encode.StateOf(&position, flipped) != rows.State(i):
		return errors.New("its castling rights or en passant square do not fit the board")
	case rows.Ply[i] < 0 || rows.Ply[i]%2 == 1 != rows.BlackToMove[i]:
		return fmt.Errorf("%s is not to move at ply %d", position.Turn(), rows.Ply[i])
	case len(rows.FEN) > 0 && rows.FEN[i] != position.FEN():
		return fmt.Errorf("its fen column says %s", rows.FEN[i])
	case rows.Value[i] < 0 || rows.Value[i] > 1:
		return fmt.Errorf("its value is %g", rows.Value[i])
	}
	for _, move := range [...]int16{rows.Move[i], rows.Best[i]} {
		if move == -1 {
			continue
		}
		if _, err := s.data.Spec.DecodeMove(&position, move, flipped); err != nil {
			return fmt.Errorf("its move or best move cannot be played: %w", err)
		}
	}
	if len(rows.LineMoves) == 0 {
		return nil
	}
	for n, move := range rows.LineMoves[i] {
		if _, err := s.data.Spec.DecodeMove(&position, move, flipped); err != nil {
			return fmt.Errorf("the move of its line %d cannot be played: %w", n+1, err)
		}
	}
	return nil
}

func (s *scanner) example(t task, i int, note string) Example {
	e := Example{Board: s.rows.Board[i], Note: note, Split: splits[t.split], Row: t.firstRow + int64(i), gameID: s.rows.GameID[i]}
	if s.view(i) == board.Black {
		e.Board = e.Board.Flip()
	}
	if position, err := s.data.Position(&s.rows, i); err == nil {
		e.FEN = position.FEN()
	}
	return e
}

func (a *auditor) judgePositions(rows *tally) {
	a.ImpossibleRows = rows.impossible
	if rows.impossible > 0 {
		a.find("positions", Failure, "%d rows are not possible positions with legal moves; build the dataset again", rows.impossible)
	}
	a.otherwise("positions", "every row that was read decodes to a possible position with legal moves")
}
