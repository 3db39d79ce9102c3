// Package pytorch is the back end that trains in a Python process, which may
// use GPUs. The other end is python/src/chessmill/_worker.
//
// A request is its length as a uint64, its kind as a uint64, and its content.
// All numbers are little-endian. Weights and moments are float32, in the order
// of the description's parameters.
//
//	request   content                                   answer
//	describe  the description, as JSON                  "ready DEVICE\n"
//	restore   weights; then, after any steps, Adam's
//	          means and its mean squares                none
//	step      the learning rate (float64), a batch      none
//	loss      none                                      the sum since the last (float64)
//	predict   a batch                                   the heads' outputs (float32)
//	snapshot  none                                      weights, means, mean squares
//
// A batch is the number of samples (int32), where each view of each sample
// starts among the inputs and where the last ends (int32), the samples' output
// buckets (int32), in a step their targets (float32), and the inputs as
// backend.Batch holds them (uint16).
package pytorch

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
)

type kind uint64

const (
	describeRequest kind = iota
	restoreRequest
	stepRequest
	lossRequest
	predictRequest
	snapshotRequest
)

// stepsPerCheck is how often Step waits for the worker, to learn whether the loss is still finite.
const stepsPerCheck = 1024

// A Trainer is a backend.Trainer.
type Trainer struct {
	// Device says what the worker trains on, such as "2 x cpu".
	Device string

	worker *worker
	shape  *model.Network
	set    features.Set
	steps  int64
	loss   float64 // fetched, and not yet returned by Loss
}

// Start starts a worker that trains a copy of net. The device is auto, cpu, cuda
// or cuda:N. The worker ends with Close, with ctx, or with this process.
func Start(ctx context.Context, net *model.Network, config backend.Config, device string) (*Trainer, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if err := config.State.Check(net); err != nil {
		return nil, err
	}
	set, err := features.New(net.FeatureSet, net.Input)
	if err != nil {
		return nil, err
	}
	about := describe(net, set, config, device)
	text, err := json.Marshal(about)
	if err != nil {
		return nil, err
	}
	w, err := startWorker(ctx)
	if err != nil {
		return nil, err
	}
	t := &Trainer{worker: w, shape: net, set: set, steps: about.Adam.Steps}

	w.send(describeRequest, text)
	line, err := w.answers.ReadString('\n')
	if err != nil {
		return nil, w.failure()
	}
	name, ready := strings.CutPrefix(strings.TrimSpace(line), "ready ")
	if !ready {
		w.close()
		return nil, fmt.Errorf("%s printed %.100q in place of the PyTorch worker's greeting", w.python, line)
	}
	t.Device = name

	sets := []backend.Tensors{backend.Weights(net)}
	if t.steps > 0 {
		sets = append(sets, config.State.Mean, config.State.MeanSquare)
	}
	var values []any
	for _, tensors := range sets {
		for _, p := range about.Parameters {
			values = append(values, tensors[p.Name])
		}
	}
	w.send(restoreRequest, values...)
	return t, nil
}

// Step queues an optimiser step.
func (t *Trainer) Step(b *backend.Batch, learningRate float64) error {
	starts, buckets, inputs := t.pack(b)
	t.worker.send(stepRequest, learningRate, int32(b.Len()), starts, buckets, b.Targets, inputs)
	t.steps++
	if t.steps%stepsPerCheck == 0 || t.worker.broken.Load() {
		return t.fetchLoss()
	}
	return nil
}

// pack returns the start of each view within inputs, and each sample's output bucket.
func (t *Trainer) pack(b *backend.Batch) (starts, buckets []int32, inputs []uint16) {
	first, end := b.Starts[0], b.Starts[b.Len()]
	starts, buckets = make([]int32, 0, b.Len()*t.set.Views()+1), make([]int32, b.Len())
	for i := range buckets {
		length := len(b.Sample(i)) / t.set.Views()
		for view := range t.set.Views() {
			starts = append(starts, b.Starts[i]-first+int32(view*length))
		}
		buckets[i] = int32(t.set.BucketOf(length))
	}
	return append(starts, end-first), buckets, b.Inputs[first:end]
}

func (t *Trainer) fetchLoss() error {
	var sum float64
	t.worker.send(lossRequest)
	if err := t.receive(&sum); err != nil {
		return err
	}
	t.loss += sum
	return backend.CheckLoss(sum)
}

// Loss waits for the steps, and returns the sum of their samples' losses since its last call.
func (t *Trainer) Loss() (float64, error) {
	err := t.fetchLoss()
	loss := t.loss
	t.loss = 0
	return loss, err
}

// Predict writes the outputs of each sample's heads in turn.
func (t *Trainer) Predict(b *backend.Batch, outputs []float32) error {
	starts, buckets, inputs := t.pack(b)
	t.worker.send(predictRequest, int32(b.Len()), starts, buckets, inputs)
	return t.receive(outputs[:b.Len()*t.shape.Heads.Size()])
}

// Snapshot fetches the network and the optimiser's state.
func (t *Trainer) Snapshot() (*model.Network, *backend.State, error) {
	t.worker.send(snapshotRequest)
	weights, state := backend.Tensors{}, &backend.State{Steps: t.steps, Mean: backend.Tensors{}, MeanSquare: backend.Tensors{}}
	for _, tensors := range []backend.Tensors{weights, state.Mean, state.MeanSquare} {
		for _, p := range t.shape.Parameters() {
			tensors[p.Name] = make([]float32, len(p.Values))
			if err := t.receive(tensors[p.Name]); err != nil {
				return nil, nil, err
			}
		}
	}
	return weights.Network(t.shape), state, nil
}

func (t *Trainer) receive(into any) error {
	if binary.Read(t.worker.answers, binary.LittleEndian, into) != nil {
		return t.worker.failure()
	}
	return nil
}

// Close ends the worker.
func (t *Trainer) Close() { t.worker.close() }
