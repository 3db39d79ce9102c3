package features

import (
	"errors"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// Tactics names the set of a network with a move head. Checkpoints depend on every detail of
// it and of AppendMove, so a change to either needs a new name.
const Tactics = "tactics"

// tactics is the planes, followed by what a player sees at a glance.
type tactics struct{ planes }

func newTactics(input encode.Input) (Set, error) {
	if !input.Flip || input.History < SituationHistory {
		return nil, errors.New("a move head needs the mover's view, and two earlier positions")
	}
	return &tactics{planes{input}}, input.Validate()
}

var leadSteps = [...]int{1, 2, 3, 4, 5, 7, 9, 12}

var tacticsSize = func() int {
	l, t := inputList{}, threats{Position: board.Start()}
	l.addPosition(&t, &Situation{})
	return l.first
}()

func (t *tactics) Size() int { return t.input.Size() + tacticsSize }

func (t *tactics) AppendActive(active []uint16, s *encode.Sample, _ int) []uint16 {
	return t.AppendViews(active, s)
}

func (t *tactics) AppendViews(active []uint16, s *encode.Sample) []uint16 {
	l := inputList{t.input.AppendActive(active, s), t.input.Size()}
	position, err := encode.Encoding{}.Decode(s.Board, encode.State{EnPassant: s.EnPassant}, nil).Position()
	if err == nil {
		situation := situationOfSample(s)
		l.addPosition(&threats{Position: position}, &situation)
	}
	return l.active
}

func (l *inputList) addPosition(t *threats, s *Situation) {
	var moves [board.MaxMoves]board.Move
	t.look()
	gain := t.bestCapture(moves[:]).gain
	l.addSteps(sizeOfGain(gain), gainSizes-1)
	l.addSteps(sizeOfGain(t.threat().gain), gainSizes-1)
	for _, lead := range [...]int{t.lead() + gain, -t.lead() - gain} {
		steps := 0
		for steps < len(leadSteps) && lead >= leadSteps[steps] {
			steps++
		}
		l.addSteps(steps, len(leadSteps))
	}
	l.add(min(t.pieces()/2, 7), 8, bit(t.InCheck()), 2)
	for c := range board.Color(2) {
		l.add(t.danger(c).kind(), dangerKinds, 0, 1)
	}
	for _, step := range [...]Step{s.Last, s.Own} {
		l.add(int(step.Role), 6, int(step.To), 64) // a pawn on a1 if it is unknown
		l.add(int(step.Role), 6, bit(step.Known)*(1+int(step.Took)), 8)
	}
}

// An inputList collects active inputs from one group of inputs after another.
type inputList struct {
	active []uint16
	first  int // of the next group
}

// add takes a group with an input for each pair of a value below m and one below n.
func (l *inputList) add(a, m, b, n int) {
	l.active = append(l.active, uint16(l.first+a*n+b))
	l.first += m * n
}

// addSteps takes a group of n inputs, of which the first few are active.
func (l *inputList) addSteps(few, n int) {
	for i := range few {
		l.active = append(l.active, uint16(l.first+i))
	}
	l.first += n
}
