package backend

import (
	"errors"
	"math"
	"slices"

	"github.com/chessmill/chessmill/model"
)

// ErrNotFinite is returned when a step's loss was NaN or infinite.
var ErrNotFinite = errors.New("the loss is NaN or infinite")

// A Predictor scores samples.
type Predictor interface {
	// Predict writes the outputs of each sample's heads in turn. It needs no targets.
	Predict(b *Batch, outputs []float32) error
}

// A Guesser measures a move head.
type Guesser interface {
	// Guess writes one for each sample.
	Guess(b *Batch, guesses []Guess)
}

// A Guess says how well the move that was played was foreseen. It is zero if there is no such move.
type Guess struct {
	Rank, Moves int // its place from 1 among the legal moves, and their number
	LogLoss     float64
}

// Scores returns the expected score of each sample, in the memory of earlier ones.
func Scores(p Predictor, heads model.Heads, b *Batch, scores []float32) ([]float32, error) {
	size := heads.Size()
	scores = slices.Grow(scores[:0], b.Len()*size)[:b.Len()*size]
	err := p.Predict(b, scores)
	for i := range b.Len() {
		scores[i] = float32(model.ExpectedScore(heads, scores[i*size:]))
	}
	return scores[:b.Len()], err
}

// A Trainer is a back end as the training loop sees it. Its steps return no
// loss, so one in another process can queue them. The error of a queued step
// is returned by a later call. It keeps no reference to a batch after a call.
type Trainer interface {
	Predictor
	// Step takes or queues one optimiser step.
	Step(b *Batch, learningRate float64) error
	// Loss waits for the steps, and returns the sum of their samples' losses since its last call.
	Loss() (float64, error)
	// Snapshot returns copies of the network and of the optimiser's state.
	Snapshot() (*model.Network, *State, error)
	Close()
}

// InProcess returns a Trainer that takes each step at once.
func InProcess(b Backend) Trainer { return &inProcess{Backend: b} }

type inProcess struct {
	Backend
	loss float64
}

func (t *inProcess) Step(b *Batch, learningRate float64) error {
	mean, err := t.Backend.Step(b, learningRate)
	if err != nil {
		return err
	}
	t.loss += mean * float64(b.Len())
	return CheckLoss(t.loss)
}

func (t *inProcess) Loss() (float64, error) {
	loss := t.loss
	t.loss = 0
	return loss, nil
}

func (t *inProcess) Snapshot() (*model.Network, *State, error) { return t.Network(), t.State(), nil }

// CheckLoss returns ErrNotFinite if the loss is NaN or infinite.
func CheckLoss(loss float64) error {
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return ErrNotFinite
	}
	return nil
}
