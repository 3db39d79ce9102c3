package input

import (
	"context"
	"io"
	"os"
)

// OpenStream returns the bytes of a file or address as they are.
func OpenStream(ctx context.Context, name string) (io.ReadCloser, error) {
	if !IsURL(name) {
		return os.Open(name)
	}
	s, err := remoteSource(ctx, name)
	if err != nil {
		return nil, err
	}
	d := s.download(0, -1)
	d.learning = true
	return d, nil
}

// OpenRanges returns a reader that fetches just the ranges it is asked for, from any
// number of goroutines, and the file's size. From a server that has no ranges, the
// file is copied to a nameless temporary one.
func OpenRanges(ctx context.Context, address string) (io.ReaderAt, int64, error) {
	s, err := remoteSource(ctx, address)
	if err != nil {
		return nil, 0, err
	}
	first := s.download(0, 1)
	defer first.Close()
	first.learning = true
	if _, err := first.Read(make([]byte, 1)); failed(err) {
		return nil, 0, err
	}
	if s.Remote.Ranges && s.Remote.Length >= 0 {
		return ranges{s}, s.Remote.Length, nil
	}
	file, err := os.CreateTemp("", "chessmill-download-")
	if err != nil {
		return nil, 0, err
	}
	_ = os.Remove(file.Name())
	whole := s.download(0, -1)
	defer whole.Close()
	size, err := io.Copy(file, whole)
	return file, size, err
}

type ranges struct{ source Source }

func (r ranges) ReadAt(p []byte, offset int64) (int, error) {
	end := min(offset+int64(len(p)), r.source.Remote.Length)
	if offset >= end {
		return 0, io.EOF
	}
	d := r.source.download(offset, end)
	defer d.Close()
	n, err := io.ReadFull(d, p[:end-offset])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}
