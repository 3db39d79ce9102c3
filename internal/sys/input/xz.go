package input

import (
	"io"

	"github.com/ulikunitz/xz"
)

// newXZReader mends a fault of the library, which takes the end of its input within a
// block's header for the end of a stream. It then looks for another stream, so it meets
// the end twice, and a whole file's only once.
func newXZReader(packed io.Reader) (io.Reader, error) {
	r, err := xz.NewReader(&endGuard{r: packed, again: io.ErrUnexpectedEOF})
	return &endGuard{r: r, again: io.EOF}, err
}

// An endGuard answers every read after the first io.EOF with an error of its own.
type endGuard struct {
	r     io.Reader
	again error
	ended bool
}

func (g *endGuard) Read(p []byte) (int, error) {
	if g.ended {
		return 0, g.again
	}
	n, err := g.r.Read(p)
	g.ended = err != nil && !failed(err)
	return n, err
}
