package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A supply hands out the chunks of all pieces, in order. It is the serial stage.
type supply struct {
	mu      sync.Mutex
	run     *run
	pieces  []Piece
	piece   int
	open    *openPiece
	tickets int

	done, total int64 // bytes of the finished pieces, and of all
	hashes      []string
	conventions []*formats.Conventions // by piece; nil unless its format leaves the labels' view or unit open
}

// A job is one chunk's place in the input, or the error that reading met there.
type job struct {
	ticket, piece int
	reader        formats.Reader
	// last marks the end of a list of positions. Such a job has no chunk.
	last bool
	err  error
}

func (s *supply) start(r *run) {
	pieces := r.pieces
	s.run, s.pieces = r, pieces
	s.hashes, s.conventions = make([]string, len(pieces)), make([]*formats.Conventions, len(pieces))
	for _, p := range pieces {
		if !p.HasSize() {
			s.total = 0
			return
		}
		s.total += p.Bytes()
	}
}

// next fills chunk. It reports false once the input is used up or has failed.
func (s *supply) next(ctx context.Context, chunk *input.Chunk) (job, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.piece < len(s.pieces) {
		j := job{ticket: s.tickets, piece: s.piece, err: s.cut(ctx, chunk)}
		if s.open != nil {
			j.reader = s.open.Reader
		}
		if errors.Is(j.err, io.EOF) {
			s.finishPiece()
			if j.reader.Holds() != formats.Positions || s.continues() {
				continue
			}
			j.last, j.err = true, nil
		} else if j.err != nil {
			s.piece = len(s.pieces)
		}
		s.tickets++
		return j, true
	}
	return job{}, false
}

// continues reports whether the next piece's first records may belong with the
// previous piece's last.
func (s *supply) continues() bool {
	return s.piece < len(s.pieces) && s.pieces[s.piece].Continues && s.pieces[s.piece-1].Continues
}

func (s *supply) cut(ctx context.Context, chunk *input.Chunk) (err error) {
	p := &s.pieces[s.piece]
	if s.open == nil {
		if s.open, err = p.open(ctx, &s.run.Options); err != nil {
			return err
		}
		if err := s.run.checkContent(p, s.open.Holds()); err != nil {
			return err
		}
		if err := s.announce(p); err != nil {
			return err
		}
	}
	if err := s.open.Next(chunk); err != nil {
		return err
	}
	if s.run.Progress != nil {
		s.run.Progress("reading (bytes)", s.done+s.open.bytes.RawBytes(), s.total)
	}
	return nil
}

// announce settles how a piece is read, and tells the user.
func (s *supply) announce(p *Piece) error {
	if table, ok := s.open.Reader.(formats.Table); ok {
		table.Settle(p.Signs)
	}
	var conventions formats.Conventions
	if labelled, ok := s.open.Reader.(formats.Labelled); ok {
		conventions = labelled.Conventions()
		if conventions.Doubt != nil && !s.run.NoLabels {
			return fmt.Errorf("%s: %w", p.Name(), conventions.Doubt)
		}
		s.conventions[s.piece] = &conventions
		s.run.say(s.run.Note, s.piece, conventions.Note)
	} else if o := s.run.Scores; o.ResultView+o.ResultScale != "" {
		s.run.warn(s.piece, "PGN's results name their side, so --result-view and --result-scale do not apply to it")
	}
	if s.open.Holds() == formats.Positions && s.run.Filter.ChecksTags() && !conventions.Tagged {
		s.run.warn(s.piece, "these positions have no tags such as ratings, so the filters on tags let them all through")
	}
	for _, warning := range conventions.Warnings {
		s.run.warn(s.piece, warning)
	}
	return nil
}

func (s *supply) finishPiece() {
	if p := &s.pieces[s.piece]; s.run.Hash && p.End == 0 && s.open.bytes.RawBytes() >= p.Size {
		s.hashes[s.piece] = s.open.bytes.SHA256()
	}
	s.done += s.open.bytes.RawBytes()
	s.close()
	s.piece++
}

func (s *supply) close() {
	if s.open != nil {
		s.open.close()
		s.open = nil
	}
}
