// Package safetensors reads and writes safetensors files of float32 tensors.
//
// A file is the length of a JSON header as 8 little-endian bytes, that header,
// and the tensors' values, which follow each other without gaps.
package safetensors

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
)

// A File is the content of a safetensors file.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

// A Tensor is an array of values in row-major order.
type Tensor struct {
	Shape []int
	Data  []float32
}

// The errors of Read wrap one of these, unless reading itself failed.
var (
	ErrForeign     = errors.New("not a safetensors file")
	ErrDamaged     = errors.New("damaged")
	ErrUnsupported = errors.New("unsupported")
)

const (
	metadataKey = "__metadata__"
	maxHeader   = 100_000_000 // the format's own limit
)

// An entry describes one tensor in the header.
type entry struct {
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// Write writes f with its tensors in order of name, so that equal files are
// equal bytes, and adds a checksum to its metadata.
func Write(w io.Writer, f *File) error {
	metadata := map[string]string{}
	maps.Copy(metadata, f.Metadata)
	metadata[checksumKey] = f.checksum()
	header := map[string]any{metadataKey: metadata}
	names := slices.Sorted(maps.Keys(f.Tensors))
	var offset int64
	for _, name := range names {
		t := f.Tensors[name]
		size := 4 * int64(len(t.Data))
		if !fits(t.Shape, size) {
			return fmt.Errorf("tensor %s has %d values, which is not the shape %v", name, len(t.Data), t.Shape)
		}
		header[name] = entry{"F32", append([]int{}, t.Shape...), [2]int64{offset, offset + size}}
		offset += size
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	// Padding aligns the values for readers that map the file into memory.
	text = append(text, bytes.Repeat([]byte{' '}, -len(text)&7)...)

	out := bufio.NewWriterSize(w, 1<<16) // keeps the first error for Flush
	_, _ = out.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(text))))
	_, _ = out.Write(text)
	for _, name := range names {
		writeValues(out, f.Tensors[name].Data)
	}
	return out.Flush()
}

// writeValues is for writers that keep their errors, or have none.
func writeValues(w io.Writer, values []float32) {
	var buf []byte
	for chunk := range slices.Chunk(values, 1<<12) {
		buf = buf[:0]
		for _, v := range chunk {
			buf = binary.LittleEndian.AppendUint32(buf, math.Float32bits(v))
		}
		_, _ = w.Write(buf)
	}
}

// Read reads a whole file, and verifies its checksum if it has one. The memory
// it takes follows the bytes that arrive, whatever sizes the header claims.
func Read(r io.Reader) (*File, error) {
	text, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	f := &File{Tensors: map[string]Tensor{}}
	entries, err := parseHeader(text, &f.Metadata)
	if err != nil {
		return nil, err
	}
	names := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		x, y := entries[a].Offsets, entries[b].Offsets
		return cmp.Or(slices.Compare(x[:], y[:]), cmp.Compare(a, b))
	})
	var offset int64
	for _, name := range names {
		e := entries[name]
		if e.DType != "F32" {
			return nil, fmt.Errorf("%w: tensor %q is of type %q; save it as float32 (F32)", ErrUnsupported, name, e.DType)
		}
		if e.Offsets[0] != offset || e.Offsets[1] < offset || !fits(e.Shape, e.Offsets[1]-offset) {
			return nil, fmt.Errorf("%w: tensor %q of shape %v cannot lie at bytes %v", ErrDamaged, name, e.Shape, e.Offsets)
		}
		raw, err := readExactly(r, e.Offsets[1]-offset, fmt.Sprintf("tensor %q", name))
		if err != nil {
			return nil, err
		}
		data := make([]float32, len(raw)/4)
		for i := range data {
			data[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
		f.Tensors[name] = Tensor{e.Shape, data}
		offset = e.Offsets[1]
	}
	if n, _ := io.ReadFull(r, make([]byte, 1)); n > 0 {
		return nil, fmt.Errorf("%w: there are bytes after the last tensor", ErrDamaged)
	}
	if err := f.verify(); err != nil {
		return nil, err
	}
	return f, nil
}

func readHeader(r io.Reader) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(r, 9))
	if err != nil {
		return nil, err
	}
	if len(start) < 9 || start[8] != '{' {
		return nil, foreign(start)
	}
	size := binary.LittleEndian.Uint64(start)
	if size < 2 || size > maxHeader {
		return nil, foreign(start)
	}
	return readExactly(io.MultiReader(bytes.NewReader(start[8:]), r), int64(size), "the header")
}

// foreign names the kinds of file that people are likely to pass by mistake.
func foreign(start []byte) error {
	if len(start) == 0 {
		return fmt.Errorf("%w: it is empty", ErrForeign)
	}
	for _, kind := range []struct{ magic, name string }{
		{"PK\x03\x04", "a zip archive, such as torch.save writes"},
		{"\x80\x02", "a Python pickle"},
		{"\x80\x04", "a Python pickle"},
		{"version h", "a Git LFS pointer; run git lfs pull"},
		{"\x1f\x8b", "gzip data; unpack it first"},
		{"\x28\xb5\x2f\xfd", "zstd data; unpack it first"},
		{"ARROW1", "an Arrow file"},
		{"PAR1", "a Parquet file"},
		{"\x08", "an ONNX model"},
	} {
		if bytes.HasPrefix(start, []byte(kind.magic)) {
			return fmt.Errorf("%w: it looks like %s", ErrForeign, kind.name)
		}
	}
	return ErrForeign
}

func parseHeader(text []byte, metadata *map[string]string) (map[string]entry, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return nil, fmt.Errorf("%w: the header is not JSON: %w", ErrDamaged, err)
	}
	entries := map[string]entry{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var err error
		if name == metadataKey {
			err = json.Unmarshal(fields[name], metadata)
		} else {
			var e entry
			err = json.Unmarshal(fields[name], &e)
			entries[name] = e
		}
		if err != nil {
			return nil, fmt.Errorf("%w: the header's entry %q: %w", ErrDamaged, name, err)
		}
	}
	return entries, nil
}

func readExactly(r io.Reader, size int64, what string) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, size))
	if err == nil && int64(len(raw)) < size {
		err = fmt.Errorf("%w: the file is cut off in %s, after %d of its %d bytes", ErrDamaged, what, len(raw), size)
	}
	return raw, err
}

// fits reports whether a tensor of this shape takes exactly size bytes.
func fits(shape []int, size int64) bool {
	want := int64(4)
	for _, n := range shape {
		if n < 0 || n > 0 && want > math.MaxInt64/int64(n) {
			return false
		}
		want *= int64(n)
	}
	return want == size
}
