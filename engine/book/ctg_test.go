package book

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
)

func TestCTGKey(t *testing.T) {
	for moves, want := range map[string]struct {
		key  string
		hash uint32
	}{
		"":                    {"56b60f7960f3a60f58b078e0c1e1a60f5960f3b60f7f", 0xEB7ED3D7},
		"e2e4":                {"56b60f7960f3a60f58b078e0c721a60f5960f3b60f7f", 0x8C978593},
		"e2e4 e7e6 e4e5 d7d5": {"77b60f7960f3a60f58b1c8e01ba1a60f5960f3b60f703f", 0x89036320},
	} {
		key := viewOf(after(board.StartFEN, moves)).key()
		if hex.EncodeToString(key) != want.key || ctgHash(key) != want.hash {
			t.Errorf("after %q: key %x, hash %08X; want %+v", moves, key, ctgHash(key), want)
		}
	}
}

func TestCTGKeyIsTheSameForMirroredPositions(t *testing.T) {
	want := viewOf(after("1k6/8/8/6pP/8/8/8/6K1 w - g6 0 1", "")).key()
	for _, fen := range []string{"6k1/8/8/Pp6/8/8/8/1K6 w - b6 0 1", "6k1/8/8/8/6Pp/8/8/1K6 b - g3 0 1", "1k6/8/8/8/pP6/8/8/6K1 b - b3 0 1"} {
		if got := viewOf(after(fen, "")).key(); !bytes.Equal(got, want) || got[0]&hasEnPassant == 0 {
			t.Errorf("%s: key %x, want %x", fen, got, want)
		}
	}
}

func entryBytes(p *board.Position, pairs []byte, moverWins, draws, moverLosses, recommendation byte) []byte {
	statistics := make([]byte, statisticsSize)
	statistics[moverWinsAt+2], statistics[drawsAt+2], statistics[moverLossesAt+2] = moverWins, draws, moverLosses
	statistics[recommendationAt] = recommendation
	return slices.Concat(viewOf(p).key(), []byte{byte(1 + len(pairs))}, pairs, statistics)
}

// pawnFEN is stored both flipped and mirrored.
const pawnFEN = "1k6/8/8/8/8/8/2p5/6K1 b - - 0 1"

// smallCTGPage has a promotion, a zugzwang mark, a move whose successor is
// absent, and three pairs that are no move.
func smallCTGPage() []byte {
	entries := slices.Concat(
		entryBytes(after(pawnFEN, "c2c1q"), nil, 30, 20, 10, greenBit|1),
		entryBytes(after(pawnFEN, ""), []byte{
			0x13, byte(zugzwang), // the king forwards
			0x02, 0, // an unknown code
			0x04, 0, // a second pawn
			0x8B, 0, // a capture of nothing
			0xEC, byte(good), // the pawn forwards
			0xBE, 0, // the king to the edge
		}, 0, 0, 0, 0),
		entryBytes(after(pawnFEN, "b8b7"), nil, 10, 10, 10, 0),
	)
	return append(binary.BigEndian.AppendUint16([]byte{0, 3}, uint16(pageHeaderSize+len(entries))), entries...)
}

// pagesFile returns a .ctg file of one page.
func pagesFile(page []byte) []byte {
	file := make([]byte, 2*pageSize)
	copy(file[pageSize:], page)
	return file
}

func TestCTGMoves(t *testing.T) {
	base := filepath.Join(t.TempDir(), "small")
	writeFile(t, base+".ctg", pagesFile(smallCTGPage()))
	writeFile(t, base+".cto", make([]byte, slotsAt+4))
	b := open(t, writeFile(t, base+".ctb", make([]byte, 12)))
	if b.Path() != base+".ctg" {
		t.Errorf("Path = %s", b.Path())
	}

	// With 30 games on average, the merits are 17×120 − 2×100 + 110 = 1950,
	// 3×110 − 3×110 + 110 = 110, and 12×110 − 12×110 + 110 = 110.
	p := after(pawnFEN, "")
	want := []Move{
		{Move: must(p.ParseUCI("c2c1q")), Weight: 100, WhiteWins: 30, Draws: 20, BlackWins: 10, Green: true},
		{Move: must(p.ParseUCI("b8b7")), Weight: -100, WhiteWins: 10, Draws: 10, BlackWins: 10},
		{Move: must(p.ParseUCI("b8a8")), Weight: -100, Green: true, Red: true},
	}
	if got, _ := b.Moves(p); !slices.Equal(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if got := b.Candidates(p, false); !slices.Equal(got, want[:1]) {
		t.Errorf("candidates: %s", weights(got))
	}
	for moves, want := range map[string]bool{"b8b7": true, "b8a8": false} {
		if got, found := b.Moves(after(pawnFEN, moves)); len(got) > 0 || found != want {
			t.Errorf("after %s: %q, found %v", moves, weights(got), found)
		}
	}
}

func TestAnnotationsChangeTheMerit(t *testing.T) {
	// 100 wins, no draws and 50 losses give F×200 − G×150 + 100.
	for _, c := range []struct {
		note  annotation
		green bool
		f, g  int64
	}{
		{0, false, 2, 2}, {0x10, true, 12, 2}, {good, false, 2, 2}, {good, true, 17, 2}, {brilliant, true, 22, 2},
		{onlyMove, true, 32779, 2}, {interesting, false, 4, 2}, {zugzwang, false, 3, 3},
		{dubious, false, 2, 4}, {mistake, false, 2, 7}, {blunder, false, 2, 12},
	} {
		if got, want := (Move{WhiteWins: 100, BlackWins: 50, Green: c.green}).merit(c.note, 150), c.f*200-c.g*150+100; got != want {
			t.Errorf("%+v: merit %d, want %d", c, got, want)
		}
	}
}

func FuzzCTG(f *testing.F) {
	f.Add(smallCTGPage(), make([]byte, slotsAt+4), uint32(0), uint32(0))
	f.Add(smallCTGPage()[:70], make([]byte, slotsAt+12), uint32(1), uint32(1<<32-1))
	p := after(pawnFEN, "")
	f.Fuzz(func(t *testing.T, page, slots []byte, low, high uint32) {
		moves, _ := ctgFiles{bytes.NewReader(pagesFile(page)), bytes.NewReader(slots), int64(low), int64(high)}.lookup(p)
		checkLegal(t, p, moves)
		for _, m := range moves {
			if m.Weight < -100 || m.Weight > 100 {
				t.Errorf("weight %d", m.Weight)
			}
		}
	})
}
