package input

import (
	"bytes"
	"io"
)

// ReadAhead returns the first bytes of r, up to size, and a reader of all of r. An
// error comes from that reader, after the bytes before it.
func ReadAhead(r io.Reader, size int64) (head []byte, all io.Reader) {
	head, err := io.ReadAll(io.LimitReader(r, size))
	if err != nil {
		r = failedReader{err}
	} else if int64(len(head)) < size {
		return head, bytes.NewReader(head)
	}
	return head, io.MultiReader(bytes.NewReader(head), r)
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }
