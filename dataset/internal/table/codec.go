package table

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The options below are constants, so the constructors cannot fail.
var (
	zstdEncoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
		return e
	}}
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxBuffer))
		return d
	})
	lz4Readers = sync.Pool{New: func() any { return lz4.NewReader(nil) }}
)

// maxBuffer bounds the memory that one buffer of a file may claim.
const maxBuffer = 1<<31 - 1

func appendZstd(dst, src []byte) []byte {
	e := zstdEncoders.Get().(*zstd.Encoder)
	defer zstdEncoders.Put(e)
	return e.EncodeAll(src, dst)
}

// decodeZstd fills dst from a zstd frame.
func decodeZstd(dst, src []byte) error {
	out, err := zstdDecoder().DecodeAll(src, dst[:0])
	if err == nil && len(out) != len(dst) {
		err = fmt.Errorf("a buffer holds %d bytes instead of %d", len(out), len(dst))
	}
	return err
}

// decodeLZ4 fills dst from an LZ4 frame.
func decodeLZ4(dst, src []byte) error {
	r := lz4Readers.Get().(*lz4.Reader)
	defer lz4Readers.Put(r)
	r.Reset(bytes.NewReader(src))
	_, err := io.ReadFull(r, dst)
	return err
}
