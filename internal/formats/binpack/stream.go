package binpack

import (
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/sys/pext"
)

// After its stem, a chain stores a move as an index into the mover's pieces and
// one into that piece's choices, each in as few bits as the longest index needs.
// A score follows in groups of four bits, lowest first, each behind a bit that
// says whether another comes.

// choices are a piece's moves, whether or not they leave the king safe.
type choices struct {
	targets  board.Bitboard
	rooks    board.Bitboard // to castle with, listed after the targets
	promotes bool           // each target counts four times, from knight to queen
}

func choicesOf(p *board.Position, from board.Square) (c choices) {
	us, role, occupied := p.Turn(), p.RoleAt(from), p.Occupied()
	c.targets = board.Attacks(board.PieceOf(us, role), from, occupied) &^ p.ByColor(us)
	switch role {
	case board.King:
		c.rooks = p.CastlingRooks() & p.ByColor(us)
	case board.Pawn:
		prey := occupied
		if target := p.EnPassant(); target != board.NoSquare {
			prey |= target.Bit()
		}
		forward, rank := 8, from.Rank()
		if us == board.Black {
			forward, rank = -8, 7-rank
		}
		steps := bits.RotateLeft64(uint64(from.Bit()), forward) &^ uint64(occupied)
		if rank == 1 {
			steps |= bits.RotateLeft64(steps, forward) &^ uint64(occupied)
		}
		c.targets, c.promotes = c.targets&prey|board.Bitboard(steps), rank == 6
	}
	return c
}

func (c choices) count() int {
	if c.promotes {
		return 4 * c.targets.Count()
	}
	return c.targets.Count() + c.rooks.Count()
}

func (c choices) indexOf(m board.Move) int {
	switch {
	case m.IsCastling():
		return c.targets.Count() + below(c.rooks, m.To())
	case c.promotes:
		return 4*below(c.targets, m.To()) + int(m.Promotion()-board.Knight)
	}
	return below(c.targets, m.To())
}

// at returns NoSquare for an index that is too high.
func (c choices) at(index int) (to board.Square, promotion board.Role) {
	switch {
	case c.promotes:
		return nth(c.targets, index/4), board.Knight + board.Role(index%4)
	case index >= c.targets.Count():
		return nth(c.rooks, index-c.targets.Count()), board.NoRole
	}
	return nth(c.targets, index), board.NoRole
}

func below(set board.Bitboard, s board.Square) int { return (set & (s.Bit() - 1)).Count() }

func nth(set board.Bitboard, n int) board.Square {
	if pext.Fast { // a loop over the squares would mispredict its end
		words := [4]uint64{1 << uint(n)}
		pext.Deposit(&words, &words, uint64(set))
		return board.Bitboard(words[0]).First()
	}
	for range n {
		set &= set - 1
	}
	return set.First()
}

// width returns how many bits an index into a list of the given length takes.
func width(count int) uint { return uint(bits.Len(uint(max(count, 1) - 1))) }

// A bitReader reads from the top bit of each byte down, and zeros past the end.
type bitReader struct {
	data   []byte
	at     uint   // in bits
	window uint64 // the bits from at on
}

// load refills the window with enough bits for a whole record, and returns its offset.
func (r *bitReader) load() int64 {
	rest := r.data[r.at/8:]
	if len(rest) < 8 {
		var padded [8]byte
		copy(padded[:], rest)
		rest = padded[:]
	}
	r.window = be.Uint64(rest) << (r.at % 8)
	return int64(r.at / 8)
}

func (r *bitReader) take(n uint) int {
	value := r.window >> 1 >> ((63 - n) & 63)
	r.window, r.at = r.window<<(n&63), r.at+n
	return int(value)
}

// move reads a move, and returns NoMove if it is not legal.
func (r *bitReader) move(p *board.Position) board.Move {
	ours := p.ByColor(p.Turn())
	from := nth(ours, r.take(width(ours.Count())))
	if from == board.NoSquare {
		return board.NoMove
	}
	c := choicesOf(p, from)
	to, promotion := c.at(r.take(width(c.count())))
	if move, legal := p.FindMove(from, to, promotion); legal {
		return move
	}
	return board.NoMove
}

func (r *bitReader) score() (change int16, sound bool) {
	folded := 0
	for shift := 0; shift < 16; shift += 4 {
		group := r.take(5)
		folded |= group & 15 << shift
		if group < 16 {
			return unfold(uint16(folded)), true
		}
	}
	return 0, false
}

type bitWriter struct {
	data []byte
	free uint // bits of the last byte
}

func (w *bitWriter) put(value int, n uint) {
	for n > 0 {
		if w.free == 0 {
			w.data, w.free = append(w.data, 0), 8
		}
		part := min(n, w.free)
		n, w.free = n-part, w.free-part
		w.data[len(w.data)-1] |= byte(value >> n & (1<<part - 1) << w.free)
	}
}

func (w *bitWriter) move(p *board.Position, m board.Move) {
	ours, c := p.ByColor(p.Turn()), choicesOf(p, m.From())
	w.put(below(ours, m.From()), width(ours.Count()))
	w.put(c.indexOf(m), width(c.count()))
}

func (w *bitWriter) score(change int16) {
	folded := int(fold(change))
	for ; folded >= 16; folded >>= 4 {
		w.put(16|folded&15, 5)
	}
	w.put(folded, 5)
}
