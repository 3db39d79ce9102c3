package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func inFrames(text []byte, size int) (packed []byte) {
	encoder, _ := zstd.NewWriter(nil)
	for part := range slices.Chunk(text, size) {
		frame := encoder.EncodeAll(part, nil)
		packed = append(binary.LittleEndian.AppendUint32(append(packed, frameMark...), uint32(len(frame))), frame...)
	}
	return packed
}

func unpack(raw io.Reader, opts readOptions) ([]byte, error) {
	r, err := newReader("games", io.NopCloser(raw), opts)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// checkFrames holds the parallel decoder to the stream decoder.
func checkFrames(t *testing.T, packed []byte) {
	got, err := unpack(bytes.NewReader(packed), readOptions{})
	want, wantErr := unpack(bytes.NewReader(packed), readOptions{noReadAhead: true})
	if !bytes.Equal(got, want) || (err == nil) != (wantErr == nil) {
		t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
}

func numberedLines(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, "[line %d]\n", i*i)
	}
	return text
}

func TestFramesOnAnyThreadsGiveWhatTheStreamDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random, text := rand.New(rand.NewPCG(1, 1)), numberedLines(20_000)
	packed := inFrames(text, 9000)
	encoder, _ := zstd.NewWriter(nil)
	for trial := range 200 {
		runtime.GOMAXPROCS(1 + trial%5)
		spoiled, at := slices.Clone(packed), random.IntN(len(packed))
		switch trial % 4 {
		case 0:
			spoiled = slices.Concat(packed, encoder.EncodeAll(text[:at], nil), packed)
		case 1:
			spoiled = spoiled[:at]
		case 2:
			spoiled[at] ^= 1 << random.IntN(8)
		case 3:
			broken := errors.New("the disk is gone")
			if got, err := unpack(io.MultiReader(bytes.NewReader(packed[:at]), failingReader{broken}), readOptions{}); err == nil || !bytes.HasPrefix(text, got) {
				t.Fatalf("after a failure at %d: %d bytes and %v", at, len(got), err)
			}
		}
		checkFrames(t, spoiled)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(inFrames(numberedLines(100), 600))
	f.Fuzz(func(t *testing.T, packed []byte) {
		if hasFrameMark(packed) {
			checkFrames(t, packed)
		}
	})
}
