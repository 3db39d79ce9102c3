// Package graph is the gorgonia back end. It states any network's loss as a graph over
// dense inputs and lets gorgonia differentiate it. It shares no arithmetic with
// the native back end, so tests check that one against it. It is far slower.
package graph

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
)

type trainer struct {
	net    *model.Network
	config backend.Config
	state  *backend.State
	graph  *graph // for the largest batch so far
}

// New returns a back end that trains a copy of net.
func New(net *model.Network, config backend.Config) (backend.Backend, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if err := config.State.Check(net); err != nil {
		return nil, err
	}
	t := &trainer{net: cloneNetwork(net), config: config}
	if config.State != nil {
		t.state = cloneState(config.State)
		return t, nil
	}
	zeros := backend.Tensors{}
	for _, p := range net.Parameters() {
		zeros[p.Name] = make([]float32, len(p.Values))
	}
	t.state = &backend.State{Mean: zeros, MeanSquare: zeros.Clone()}
	return t, nil
}

func (t *trainer) run(b *backend.Batch) error {
	if moves := countMoves(b); t.graph == nil || t.graph.rows < b.Len() || t.graph.moves.room < moves {
		t.Close()
		g, err := newGraph(t.net, t.config.Loss, b.Len(), moves+moves/8)
		if err != nil {
			return err
		}
		t.graph = g
	}
	return t.graph.run(b)
}

func (t *trainer) Step(b *backend.Batch, learningRate float64) (float64, error) {
	if err := t.run(b); err != nil {
		return 0, err
	}
	t.state.Steps++
	for _, p := range t.net.Parameters() {
		t.adam(p.Values, t.graph.gradient(p.Name), t.state.Mean[p.Name], t.state.MeanSquare[p.Name], learningRate)
		for i, limit := 0, float32(t.config.Clip*p.ClipShare); i < len(p.Values) && limit > 0; i++ {
			p.Values[i] = min(max(p.Values[i], -limit), limit)
		}
	}
	return float64(floats(t.graph.loss)[0]), nil
}

// adam is written out because gorgonia's solver has no decoupled decay and
// hides its moments, which a run must save in order to resume.
func (t *trainer) adam(values, gradients, mean, meanSquare []float32, rate float64) {
	unbias1 := 1 - math.Pow(backend.Beta1, float64(t.state.Steps))
	unbias2 := 1 - math.Pow(backend.Beta2, float64(t.state.Steps))
	for i := range values {
		value, gradient := float64(values[i]), float64(gradients[i])
		if t.config.Decoupled {
			value *= 1 - rate*t.config.WeightDecay
		} else {
			gradient += t.config.WeightDecay * value
		}
		m := backend.Beta1*float64(mean[i]) + (1-backend.Beta1)*gradient
		v := backend.Beta2*float64(meanSquare[i]) + (1-backend.Beta2)*gradient*gradient
		value -= rate * (m / unbias1) / (math.Sqrt(v/unbias2) + backend.Epsilon)
		values[i], mean[i], meanSquare[i] = float32(value), float32(m), float32(v)
	}
}

func (t *trainer) Predict(b *backend.Batch, outputs []float32) error {
	if err := t.run(b); err != nil {
		return err
	}
	sums, values := floats(t.graph.sums), make([]float64, t.net.Heads.Size())
	for first := 0; first < b.Len()*len(values); first += len(values) {
		for i := range values {
			values[i] = float64(sums[first+i])
		}
		for i, output := range t.net.Heads.Link(values) {
			outputs[first+i] = float32(output)
		}
	}
	return nil
}

func (t *trainer) Gradients(b *backend.Batch) (backend.Tensors, error) {
	if err := t.run(b); err != nil {
		return nil, err
	}
	gradients := backend.Tensors{}
	for name := range t.graph.gradients {
		gradients[name] = slices.Clone(t.graph.gradient(name))
	}
	return gradients, nil
}

func (t *trainer) Network() *model.Network { return cloneNetwork(t.net) }

func (t *trainer) State() *backend.State { return cloneState(t.state) }

func (t *trainer) Close() {
	if t.graph != nil {
		t.graph.machine.Close()
		t.graph = nil
	}
}

func cloneNetwork(net *model.Network) *model.Network {
	return backend.Weights(net).Clone().Network(net)
}

func cloneState(state *backend.State) *backend.State {
	return &backend.State{Steps: state.Steps, Mean: state.Mean.Clone(), MeanSquare: state.MeanSquare.Clone()}
}
