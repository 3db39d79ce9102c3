package output

import (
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
	var content io.Reader = file
	switch ending(path) {
	case ".gz":
		content, err = gzip.NewReader(file)
	case ".zst":
		content, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1)) // which starts no goroutine to stop
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, nil
}

// Flush passes on what is buffered, for whoever waits at the other end of a pipe.
func (f *File) Flush() error { return f.buffer.Flush() }
