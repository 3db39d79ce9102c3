package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/safetensors"
	"github.com/chessmill/chessmill/train/internal/backend"
)

const (
	stateFormat = 1
	stateKey    = "chessmill_resume"
	initRemedy  = "start a new run from one of this run's checkpoints with --init"
)

// savedState is a run's resume.safetensors.
type savedState struct {
	Format int   `json:"format"`
	Epochs int   `json:"epochs"` // finished
	Step   int64 `json:"step"`

	path    string
	tensors map[string]safetensors.Tensor
}

func saveState(path string, epochs int, net *model.Network, state *backend.State) error {
	metadata, err := json.Marshal(savedState{Format: stateFormat, Epochs: epochs, Step: state.Steps})
	if err != nil {
		return err
	}
	file := &safetensors.File{Metadata: map[string]string{stateKey: string(metadata)}, Tensors: map[string]safetensors.Tensor{}}
	for _, p := range net.Parameters() {
		file.Tensors[p.Name+".exp_avg"] = safetensors.Tensor{Shape: p.Shape, Data: state.Mean[p.Name]}
		file.Tensors[p.Name+".exp_avg_sq"] = safetensors.Tensor{Shape: p.Shape, Data: state.MeanSquare[p.Name]}
	}
	return atomicfile.Write(path, func(w io.Writer) error { return safetensors.Write(w, file) })
}

// loadState reads a run's state. Without the file, no epoch is finished.
func loadState(path string) (*savedState, error) {
	saved := &savedState{path: path}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	file, err := safetensors.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, initRemedy)
	}
	saved.tensors = file.Tensors
	err = json.Unmarshal([]byte(file.Metadata[stateKey]), saved)
	switch {
	case saved.Format > stateFormat:
		return nil, fmt.Errorf("%s: run format %d is newer than format %d, which this version reads: update chessmill", path, saved.Format, stateFormat)
	case err != nil || saved.Format < 1 || saved.Epochs < 1 || saved.Step < 1:
		return nil, fmt.Errorf("%s: its metadata is not that of a run's state; %s", path, initRemedy)
	}
	return saved, nil
}

// optimizerState returns Adam's state for net, or nil if no epoch is finished.
func (s *savedState) optimizerState(net *model.Network) (*backend.State, error) {
	if s.Epochs == 0 {
		return nil, nil
	}
	state := &backend.State{Steps: s.Step, Mean: backend.Tensors{}, MeanSquare: backend.Tensors{}}
	for _, p := range net.Parameters() {
		mean, meanSquare := s.tensors[p.Name+".exp_avg"], s.tensors[p.Name+".exp_avg_sq"]
		if !slices.Equal(mean.Shape, p.Shape) || !slices.Equal(meanSquare.Shape, p.Shape) ||
			slices.ContainsFunc(mean.Data, func(x float32) bool { return !finite(float64(x)) }) ||
			slices.ContainsFunc(meanSquare.Data, func(x float32) bool { return !finite(float64(x)) || x < 0 }) {
			return nil, fmt.Errorf("%s: the moments of %s are damaged or another network's; %s", s.path, p.Name, initRemedy)
		}
		state.Mean[p.Name], state.MeanSquare[p.Name] = mean.Data, meanSquare.Data
	}
	return state, nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
