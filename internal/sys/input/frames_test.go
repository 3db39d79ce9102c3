package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/chessmill/chessmill/internal/dev/pzstd"
)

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
	packed := pzstd.Frames(text, 9000)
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

func TestWhatPzstdWritesIsDecodedInFrames(t *testing.T) {
	text, path := numberedLines(1_200_000), filepath.Join(t.TempDir(), "lines")
	must(0, os.WriteFile(path, text, 0o666))
	r := must(newReader("lines", must(os.Open(pzstd.File(t, path))), readOptions{}))
	defer r.Close()
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, text) {
		t.Fatalf("got %d of %d bytes, and %v", len(got), len(text), err)
	}
	if first, _, ok := r.Frames(int64(len(text))-1, int64(len(text))); !ok || first.Text == 0 {
		t.Errorf("the last byte lies in the frame %+v, %v", first, ok)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(pzstd.Frames(numberedLines(100), 600))
	f.Fuzz(func(t *testing.T, packed []byte) {
		if hasFrameMark(packed) {
			checkFrames(t, packed)
		}
	})
}
