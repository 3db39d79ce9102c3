package table

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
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
