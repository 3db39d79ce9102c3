// Package pzstd compresses test inputs in independent frames, as Lichess does.
package pzstd

import (
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// File runs pzstd on a file, and returns the copy's path.
func File(t testing.TB, path string) string {
	t.Helper()
	packed := filepath.Join(t.TempDir(), filepath.Base(path)+".zst")
	if out, err := exec.Command(testenv.Program(t, "pzstd"), "-q", "-9", "-o", packed, path).CombinedOutput(); err != nil {
		t.Fatalf("pzstd: %v: %s", err, out)
	}
	return packed
}

// Frames writes pzstd's format with frames of a chosen size.
func Frames(text []byte, size int) (packed []byte) {
	encoder, _ := zstd.NewWriter(nil)
	for part := range slices.Chunk(text, size) {
		frame := encoder.EncodeAll(part, nil)
		packed = append(packed, "\x50\x2a\x4d\x18\x04\x00\x00\x00"...)
		packed = append(binary.LittleEndian.AppendUint32(packed, uint32(len(frame))), frame...)
	}
	return packed
}
