package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/model/safetensors"
)

const (
	// Format 2 added the perspective network and SCReLU, and format 3 the heads and the target.
	format       = 3
	metadataKey  = "chessmill"
	positionsKey = "chessmill_positions"
)

// metadata is what a checkpoint holds beside its tensors.
type metadata struct {
	Format int `json:"format"`
	encode.Input
	FeatureSet     string       `json:"feature_set,omitempty"`
	EvalScale      float64      `json:"eval_scale"`
	Activations    []Activation `json:"activations"`
	Heads          Heads        `json:"heads"`
	MoveActivation Activation   `json:"move_activation,omitempty"` // if there is a move head
	Target         *Target      `json:"target,omitempty"`
	QA             int          `json:"qa,omitempty"`
	QB             int          `json:"qb,omitempty"`
}

// Save writes n as a checkpoint, which replaces path once it is whole.
func (n *Network) Save(path string) error { return atomicfile.Write(path, n.Write) }

// Write writes n as a checkpoint: a safetensors file that PyTorch reads too.
// Equal networks give equal bytes.
func (n *Network) Write(w io.Writer) error {
	meta, err := n.metadata()
	if err != nil {
		return err
	}
	tensors := map[string]safetensors.Tensor{}
	for _, p := range n.Parameters() {
		tensors[p.Name] = safetensors.Tensor{Shape: p.Shape, Data: p.Values}
	}
	file := &safetensors.File{Metadata: map[string]string{metadataKey: meta}, Tensors: tensors}
	if len(n.Positions) > 0 {
		positions, _ := json.Marshal(n.Positions)
		file.Metadata[positionsKey] = string(positions)
	}
	return safetensors.Write(w, file)
}

// metadata returns the JSON that describes n, if n is fit to be written.
func (n *Network) metadata() (string, error) {
	if err := n.Validate(); err != nil {
		return "", fmt.Errorf("cannot write the network: %w", err)
	}
	meta := metadata{Format: format, Heads: n.Heads, Input: n.Input, FeatureSet: n.FeatureSet, EvalScale: n.EvalScale, Target: n.Target, QA: n.QA, QB: n.QB}
	for _, l := range n.Layers {
		meta.Activations = append(meta.Activations, l.Activation)
	}
	meta.Activations[len(n.Layers)-1] = n.Heads.links()
	if n.Move != nil {
		meta.MoveActivation = n.Move.Hidden.Activation
	}
	text, err := json.Marshal(meta)
	return string(text), err
}

// Load reads the checkpoint at path.
func Load(path string) (*Network, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name a checkpoint, such as a run's best.safetensors", path)
	}
	n, err := Read(f)
	if ending := strings.ToLower(filepath.Ext(path)); errors.Is(err, safetensors.ErrForeign) && (ending == ".bin" || ending == ".nnue") {
		return nil, fmt.Errorf("%s: %w; if it is an engine's network, chessmill import makes a checkpoint of it", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return n, nil
}

// Read reads a checkpoint. One that is damaged, was not made for chessmill or
// has a newer format is refused with an error that says which.
func Read(r io.Reader) (*Network, error) {
	file, err := safetensors.Read(r)
	if errors.Is(err, safetensors.ErrDamaged) {
		return nil, fmt.Errorf("%w; %s", err, damageRemedy)
	}
	if err != nil {
		return nil, err
	}
	meta, err := readMetadata(file)
	if err != nil {
		return nil, err
	}
	n, err := assemble(meta, file.Tensors)
	if positions, ok := file.Metadata[positionsKey]; ok && err == nil {
		err = json.Unmarshal([]byte(positions), &n.Positions)
	}
	if err != nil {
		return nil, damaged(err)
	}
	return n, nil
}

const damageRemedy = "copy it again, or use another checkpoint of the run"

func damaged(cause error) error {
	return fmt.Errorf("%w: %w; %s", safetensors.ErrDamaged, cause, damageRemedy)
}

func readMetadata(file *safetensors.File) (metadata, error) {
	var meta metadata
	text, ok := file.Metadata[metadataKey]
	if !ok {
		return meta, fmt.Errorf("not a chessmill checkpoint: this safetensors file has no metadata key %q to say what its input is", metadataKey)
	}
	// The format is checked first, as a newer one may change the rest.
	var keys map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &keys); err != nil {
		return meta, damaged(fmt.Errorf("its metadata: %w", err))
	}
	if json.Unmarshal(keys["format"], &meta.Format) != nil || meta.Format < 1 {
		return meta, damaged(errors.New("its metadata names no format"))
	}
	if meta.Format > format {
		return meta, fmt.Errorf("checkpoint format %d is newer than format %d, which this version reads: update chessmill", meta.Format, format)
	}
	for _, key := range []string{"spec", "flip", "history", "features", "eval_scale", "activations"} {
		if value, ok := keys[key]; !ok || string(value) == "null" {
			return meta, damaged(fmt.Errorf("its metadata lacks %q", key))
		}
	}
	if err := json.Unmarshal([]byte(text), &meta); err != nil {
		return meta, damaged(fmt.Errorf("its metadata: %w", err))
	}
	return meta, nil
}

func assemble(meta metadata, tensors map[string]safetensors.Tensor) (*Network, error) {
	n := &Network{Input: meta.Input, FeatureSet: meta.FeatureSet, EvalScale: meta.EvalScale, Target: meta.Target, Heads: orValue(meta.Heads), QA: meta.QA, QB: meta.QB}
	if factoriser, ok := tensors[param.Factoriser]; ok {
		if len(factoriser.Shape) != 2 || factoriser.Shape[1] != features.PieceSquares {
			return nil, fmt.Errorf("%s must be a matrix of %d columns", param.Factoriser, features.PieceSquares)
		}
		n.Factoriser = factoriser.Data
	}
	layer := func(weightName, biasName string, activation Activation) (Layer, error) {
		weight, bias := tensors[weightName], tensors[biasName]
		if len(weight.Shape) != 2 || len(bias.Shape) != 1 {
			return Layer{}, fmt.Errorf("a layer needs a matrix %s and a vector %s", weightName, biasName)
		}
		return Layer{In: weight.Shape[1], Out: weight.Shape[0], Weight: weight.Data, Bias: bias.Data, Activation: activation}, nil
	}
	for i, activation := range meta.Activations {
		l, err := layer(param.Weight(i), param.Bias(i), activation)
		if err != nil {
			return nil, err
		}
		n.Layers = append(n.Layers, l)
	}
	if meta.MoveActivation != "" {
		context, contextErr := layer(param.MoveContextWeight, param.MoveContextBias, "")
		hidden, err := layer(param.MoveHiddenWeight, param.MoveHiddenBias, meta.MoveActivation)
		if err := errors.Join(contextErr, err); err != nil {
			return nil, err
		}
		n.Move = &MoveHead{context, tensors[param.MoveTable].Data, hidden, tensors[param.MoveOut].Data}
	}
	if last := len(n.Layers) - 1; last >= 0 {
		if n.Layers[last].Activation != n.Heads.links() {
			return nil, fmt.Errorf("the last activation must be %s", n.Heads.links())
		}
		n.Layers[last].Activation = ""
	}
	for _, p := range n.Parameters() {
		delete(tensors, p.Name)
	}
	if len(tensors) > 0 {
		return nil, fmt.Errorf("tensor %q belongs to none of the %d layers", slices.Sorted(maps.Keys(tensors))[0], len(n.Layers))
	}
	return n, n.Validate()
}
