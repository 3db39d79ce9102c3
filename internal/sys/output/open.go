package output

import (
	"bytes"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Open reads back the very bytes that a File was given.
func Open(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := Unpack(path, file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

// Unpack undoes the compression that a file's name calls for, if any.
func Unpack(path string, stored io.Reader) (io.Reader, error) {
	switch ending(path) {
	case ".gz":
		return gzip.NewReader(stored)
	case ".zst":
		return zstd.NewReader(stored, zstd.WithDecoderConcurrency(1)) // which starts no goroutine to stop
	}
	return stored, nil
}

// Pack returns what to append to a file for data: a whole stream of the
// compression that its name calls for, since such streams may be joined.
func Pack(path string, data []byte) []byte {
	compress := compressors[ending(path)]
	if compress == nil {
		return data
	}
	var packed bytes.Buffer
	w := compress(&packed)
	_, _ = w.Write(data) // a buffer takes everything
	_ = w.Close()
	return packed.Bytes()
}

// Flush passes on what is buffered, for whoever waits at the other end of a pipe.
func (f *File) Flush() error { return f.buffer.Flush() }
