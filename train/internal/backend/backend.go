// Package backend is what the training loop and the back ends agree on.
package backend

import (
	"fmt"
	"maps"
	"slices"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
)

// A Backend owns a copy of a network and trains it. It keeps no reference to
// a batch after a call, and is not for use by several goroutines at once.
type Backend interface {
	Predictor
	// Step takes one optimiser step and returns the batch's mean loss before
	// it. Batches may differ in size but are never empty.
	Step(b *Batch, learningRate float64) (loss float64, err error)
	// Gradients returns the gradients of the batch's mean loss, without weight
	// decay, and changes nothing.
	Gradients(b *Batch) (Tensors, error)
	// Network returns a copy of the network as it is now.
	Network() *model.Network
	// State returns a copy of the optimiser's state. A new back end that is
	// given Network and State continues bit for bit.
	State() *State
	// Close releases the back end's goroutines.
	Close()
}

// A Loss compares the output of a sigmoid head with its target.
type Loss string

// The losses.
const (
	MSE Loss = "mse" // (score - target)²
	BCE Loss = "bce" // binary cross-entropy
)

// Adam's constants, which are PyTorch's defaults.
const (
	Beta1   = 0.9
	Beta2   = 0.999
	Epsilon = 1e-8
)

// OutcomeWeight returns the factor on the losses of the heads beside a move head. A game has
// one result and many moves, so at full weight the trunk would learn the results by heart.
func OutcomeWeight(net *model.Network) float64 {
	if net.Move != nil {
		return 0.2
	}
	return 1
}

// Config holds a back end's settings.
type Config struct {
	Loss Loss
	// WeightDecay applies to weights and biases, as in PyTorch: added to the
	// gradient (Adam), or if Decoupled taken off the weights (AdamW).
	WeightDecay float64
	Decoupled   bool
	// Clip, unless 0, holds every parameter within its ClipShare of ±Clip after each step.
	Clip    float64
	BF16    bool   // multiply in bfloat16; not in gorgonia
	Threads int    // 0 means every core
	State   *State // where to resume; nil starts afresh
}

// Tensors holds a tensor for each of a network's parameters, under its name and
// in its layout: the values themselves, their gradients or their moments.
type Tensors map[string][]float32

// Weights returns a network's parameters, without a copy.
func Weights(net *model.Network) Tensors {
	weights := Tensors{}
	for _, p := range net.Parameters() {
		weights[p.Name] = p.Values
	}
	return weights
}

// Network returns a network of the given shape that uses these weights, without a copy.
func (t Tensors) Network(shape *model.Network) *model.Network { return shape.WithParameters(t) }

// Clone returns a copy that shares no memory.
func (t Tensors) Clone() Tensors {
	clone := Tensors{}
	for name, values := range t {
		clone[name] = slices.Clone(values)
	}
	return clone
}

// State is all that Adam remembers: PyTorch's step, exp_avg and exp_avg_sq.
type State struct {
	Steps            int64
	Mean, MeanSquare Tensors
}

// Check reports a state that is not one of this network. A nil state fits any.
func (s *State) Check(net *model.Network) error {
	if s == nil {
		return nil
	}
	fits := func(moments Tensors) bool {
		return maps.EqualFunc(moments, Weights(net), func(a, b []float32) bool { return len(a) == len(b) })
	}
	if s.Steps < 0 || !fits(s.Mean) || !fits(s.MeanSquare) {
		return fmt.Errorf("the optimiser's state does not fit a network of shape %v", net)
	}
	return nil
}

// Negative marks an input whose value is -1.
const Negative = encode.Negative

// A Batch holds samples by their non-zero inputs. The zero Batch is empty.
type Batch struct {
	// Inputs has an entry for each non-zero input of each sample, in any order
	// within a view: its index, plus Negative if it is -1 rather than 1.
	Inputs  []uint16
	Starts  []int32   // sample i has Inputs[Starts[i]:Starts[i+1]]
	Targets []float32 // for each sample, one for each output of the heads; NaN for a sigmoid without a label
	// EndTargets are the targets at the end of a run whose targets move. Otherwise there are none.
	EndTargets []float32
	// Situations has one for each sample, if the network has a move head.
	Situations []features.Situation
}

// Len returns the number of samples.
func (b *Batch) Len() int { return max(len(b.Starts)-1, 0) }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Inputs, b.Starts, b.Targets, b.EndTargets = b.Inputs[:0], b.Starts[:0], b.Targets[:0], b.EndTargets[:0]
	b.Situations = b.Situations[:0]
}

// Add appends a position: the inputs of each of its views in turn, and any targets.
func (b *Batch) Add(set features.Set, s *encode.Sample, targets ...float32) {
	b.Inputs = set.AppendViews(b.Inputs, s)
	b.EndSample(targets...)
}

// MoveTargets takes the targets a share of the way to the EndTargets.
func (b *Batch) MoveTargets(share float64) {
	for i, end := range b.EndTargets {
		b.Targets[i] += float32(share) * (end - b.Targets[i])
	}
}

// EndSample makes a sample of what was appended to Inputs since the last one.
func (b *Batch) EndSample(targets ...float32) {
	if len(b.Starts) == 0 {
		b.Starts = append(b.Starts, 0)
	}
	b.Starts = append(b.Starts, int32(len(b.Inputs)))
	if len(targets) == 1 { // spares the loader a call of memmove for each sample
		b.Targets = append(b.Targets, targets[0])
	} else {
		b.Targets = append(b.Targets, targets...)
	}
}

// Sample returns the entries of sample i.
func (b *Batch) Sample(i int) []uint16 { return b.Inputs[b.Starts[i]:b.Starts[i+1]] }

// View returns the entries of one of the two views of sample i, for a
// perspective network. They are equally many, as each is a piece.
func (b *Batch) View(i, view int) []uint16 {
	pieces := int(b.Starts[i+1]-b.Starts[i]) / 2
	return b.Inputs[int(b.Starts[i])+view*pieces:][:pieces]
}

// Slice returns the samples from and including from, up to to, without a copy.
func (b *Batch) Slice(from, to int) *Batch {
	size := len(b.Targets) / b.Len()
	part := &Batch{Inputs: b.Inputs, Starts: b.Starts[from : to+1], Targets: b.Targets[from*size : to*size]}
	if len(b.Situations) > 0 {
		part.Situations = b.Situations[from:to]
	}
	return part
}
