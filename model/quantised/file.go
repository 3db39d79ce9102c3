package quantised

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model"
)

const (
	// MaxFileSize is the most that Read takes.
	MaxFileSize = 512 << 20

	alignment = 64
	padding   = "bullet"

	stockfishVersion = "\x20\x2f\xf3\x7a"
)

// Write writes n as bullet's quantised.bin: its four parts as little-endian
// int16, with no header, padded to a multiple of 64 bytes.
func (n *Net) Write(w io.Writer) error {
	for _, part := range [][]int16{n.Weights, n.Biases, n.OutputWeights, n.OutputBiases} {
		if err := binary.Write(w, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	d := n.dimensions()
	_, err := io.WriteString(w, strings.Repeat(padding, alignment)[:d.padded()-d.size()])
	return err
}

// Read reads a file of the given shape, with any padding or none. If the size
// is another shape's, the error says which.
func Read(r io.Reader, shape Shape) (*Net, error) {
	n, err := shape.empty()
	if err != nil {
		return nil, err
	}
	d := n.dimensions()
	r = io.LimitReader(r, MaxFileSize+1)
	data, err := io.ReadAll(io.LimitReader(r, d.padded()))
	if err != nil {
		return nil, err
	}
	excess, err := io.Copy(io.Discard, r)
	if err != nil {
		return nil, err
	}
	if size := int64(len(data)) + excess; size > MaxFileSize || !d.fits(size) {
		return nil, misfit(d, size, data)
	}
	next := func(count int) []int16 {
		part := make([]int16, count)
		used, _ := binary.Decode(data, binary.LittleEndian, part) // the size is checked
		data = data[used:]
		return part
	}
	n.Weights, n.Biases = next(n.Features.Size()*n.Hidden), next(n.Hidden)
	n.OutputWeights, n.OutputBiases = next(2*n.Hidden*n.Features.Buckets()), next(n.Features.Buckets())
	return n, nil
}

func misfit(d dimensions, size int64, data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte(stockfishVersion)):
		return errors.New("this is a network of Stockfish's, which has other inputs and more layers than can be imported")
	case size > MaxFileSize:
		return fmt.Errorf("it is over %d MiB, the most that can be imported", MaxFileSize>>20)
	case size == 2*d.size():
		return errors.New("it has the size of this shape in float32, as bullet's raw.bin does: import quantised.bin instead")
	}
	remedy := "no usual shape has that size, so the file may be cut off, compressed, or have a header or more layers"
	if others := d.alternatives(size); len(others) > 0 {
		remedy = "it would fit " + strings.Join(others, "; or ")
	}
	return fmt.Errorf("it has %d bytes, but its shape (%v) takes %d, or %d when padded: %s", size, d, d.size(), d.padded(), remedy)
}

// LoadAny reads a file that Export wrote, if the constants lie beside it, and otherwise a checkpoint.
func LoadAny(path string) (*model.Network, error) {
	constants, err := text.ReadConfig(ShapePath(path))
	if ending := strings.ToLower(filepath.Ext(path)); err != nil || ending != ".bin" && ending != ".nnue" {
		return model.Load(path)
	}
	shape, err := ParseShape(constants)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ShapePath(path), err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	net, err := Read(file, shape)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return net.Network(), nil
}
