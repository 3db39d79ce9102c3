package feed

import (
	"errors"
	"io"
	"sync"

	"github.com/chessmill/chessmill/internal/formats/positions"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A supply hands out the chunks of all pieces, in order. It is the serial stage.
type supply struct {
	mu      sync.Mutex
	opts    *Options
	pieces  []Piece
	piece   int
	open    *openPiece
	tickets int

	done, total int64 // bytes of the finished pieces, and of all
	hashes      []string
	formats     []*positions.Format
}

// A job is one chunk's place in the input, or the error that stands there.
type job struct {
	ticket, piece int
	format        *positions.Format // nil for games
	err           error
}

func (s *supply) start(pieces []Piece, opts *Options) {
	s.pieces, s.opts = pieces, opts
	s.hashes, s.formats = make([]string, len(pieces)), make([]*positions.Format, len(pieces))
	for _, p := range pieces {
		if p.IsPipe() {
			s.total = 0
			return
		}
		s.total += p.Bytes()
	}
}

// next fills chunk. It reports false once the input is used up or has failed.
func (s *supply) next(chunk *input.Chunk) (job, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.piece < len(s.pieces) {
		err := s.cut(chunk)
		if errors.Is(err, io.EOF) {
			s.finishPiece()
			continue
		}
		j := job{s.tickets, s.piece, s.formats[s.piece], err}
		if s.tickets++; err != nil {
			s.piece = len(s.pieces)
		}
		return j, true
	}
	return job{}, false
}

func (s *supply) cut(chunk *input.Chunk) (err error) {
	p := &s.pieces[s.piece]
	if s.open == nil {
		if s.open, err = p.open(s.opts.Hash); err != nil {
			return err
		}
	}
	if err := s.open.Next(chunk); err != nil {
		return err
	}
	if p.Kind == input.Positions && s.formats[s.piece] == nil {
		s.detectFormat(p, chunk)
	}
	if s.opts.Progress != nil {
		s.opts.Progress("reading (bytes)", s.done+s.open.bytesRead(p), s.total)
	}
	return nil
}

func (s *supply) detectFormat(p *Piece, chunk *input.Chunk) {
	format := positions.Detect(chunk, s.opts.Scores)
	s.formats[s.piece] = format
	if s.opts.Note != nil {
		s.opts.Note(p.Name() + ": " + format.Describe())
	}
	if s.opts.Warn != nil && s.opts.Filter.ChecksTags() {
		s.opts.Warn(p.Name() + ": positions have no tags, so the filters on tags let them all through")
	}
}

func (s *supply) finishPiece() {
	if s.opts.Hash && s.open.whole != nil {
		s.hashes[s.piece] = s.open.whole.SHA256()
	}
	s.done += s.open.bytesRead(&s.pieces[s.piece])
	s.close()
	s.piece++
}

func (s *supply) close() {
	if s.open != nil {
		s.open.Close()
		s.open = nil
	}
}
