package table

import (
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v16/parquet/compress"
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

// lz4Raw is Parquet's LZ4_RAW codec.
const lz4Raw compress.Compression = 7

func parquetCodec(name string) compress.Compression {
	switch name {
	case "zstd":
		return compress.Codecs.Zstd
	case "lz4":
		return lz4Raw
	}
	return compress.Codecs.Uncompressed
}

// Arrow lacks LZ4_RAW, and builds a new zstd encoder for every page.
func init() {
	stock, _ := compress.GetCodec(compress.Codecs.Zstd)
	compress.RegisterCodec(compress.Codecs.Zstd, pooledZstd{stock})
	compress.RegisterCodec(lz4Raw, rawLZ4{})
}

type pooledZstd struct{ compress.Codec }

func (z pooledZstd) EncodeLevel(dst, src []byte, level int) []byte {
	if level != compress.DefaultCompressionLevel {
		return z.Codec.EncodeLevel(dst, src, level)
	}
	return appendZstd(dst[:0], src)
}

// rawLZ4 has only the methods that pages use; the format has no streams.
type rawLZ4 struct{ compress.Codec }

func (rawLZ4) CompressBound(n int64) int64 { return int64(lz4.CompressBlockBound(int(n))) }

func (z rawLZ4) Encode(dst, src []byte) []byte {
	dst = Resize(dst, int(z.CompressBound(int64(len(src)))))
	// A fresh compressor makes the output depend on the input alone, and with
	// this much room it cannot fail.
	n, _ := new(lz4.Compressor).CompressBlock(src, dst)
	return dst[:n]
}

func (z rawLZ4) EncodeLevel(dst, src []byte, _ int) []byte { return z.Encode(dst, src) }

// Decode panics on bad input, as Arrow's codecs do; File.Read recovers.
func (rawLZ4) Decode(dst, src []byte) []byte {
	n, err := lz4.UncompressBlock(src, dst)
	if err != nil {
		panic(err)
	}
	return dst[:n]
}
