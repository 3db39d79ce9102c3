package feed

import (
	"errors"
	"io"
	"sync"

	"github.com/chessmill/chessmill/internal/formats"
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
	conventions []*formats.Options // of the pieces whose labels are a matter of convention
}

// A job is one chunk's place in the input, or the error that stands there.
type job struct {
	ticket, piece int
	reader        formats.Reader
	err           error
}

func (s *supply) start(pieces []Piece, opts *Options) {
	s.pieces, s.opts = pieces, opts
	s.hashes, s.conventions = make([]string, len(pieces)), make([]*formats.Options, len(pieces))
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
		j := job{ticket: s.tickets, piece: s.piece, err: err}
		s.tickets++
		if err != nil {
			s.piece = len(s.pieces)
		} else {
			j.reader = s.open.Reader
		}
		return j, true
	}
	return job{}, false
}

func (s *supply) cut(chunk *input.Chunk) (err error) {
	p := &s.pieces[s.piece]
	if s.open == nil {
		if s.open, err = p.open(s.opts); err != nil {
			return err
		}
	}
	if err := s.open.Next(chunk); err != nil {
		return err
	}
	if labelled, ok := s.open.Reader.(formats.Labelled); ok && s.conventions[s.piece] == nil {
		s.announce(p, labelled)
	}
	if s.opts.Progress != nil {
		s.opts.Progress("reading (bytes)", s.done+s.open.bytes.RawBytes(), s.total)
	}
	return nil
}

// announce tells the user how a piece is read.
func (s *supply) announce(p *Piece, labelled formats.Labelled) {
	conventions, words := labelled.Conventions()
	s.conventions[s.piece] = &conventions
	if s.opts.Note != nil {
		s.opts.Note(p.Name() + ": " + words)
	}
	if s.opts.Warn != nil && s.opts.Filter.ChecksTags() {
		s.opts.Warn(p.Name() + ": positions have no tags, so the filters on tags let them all through")
	}
}

func (s *supply) finishPiece() {
	if s.opts.Hash && s.pieces[s.piece].End == 0 {
		s.hashes[s.piece] = s.open.bytes.SHA256()
	}
	s.done += s.open.bytes.RawBytes()
	s.close()
	s.piece++
}

func (s *supply) close() {
	if s.open != nil {
		s.open.bytes.Close()
		s.open = nil
	}
}
