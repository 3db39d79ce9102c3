package book

import (
	"bytes"
	"encoding/binary"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
)

// The keys are those published with the format.
func TestPolyglotKey(t *testing.T) {
	for moves, want := range map[string]uint64{
		"":                                   0x463b96181691fc9c,
		"e2e4":                               0x823c9b50fd114196,
		"e2e4 d7d5":                          0x0756b94461c50fb0,
		"e2e4 d7d5 e4e5":                     0x662fafb965db29d4,
		"e2e4 d7d5 e4e5 f7f5":                0x22a48b5a8e47ff78,
		"e2e4 d7d5 e4e5 f7f5 e1e2":           0x652a607ca3f242c1,
		"e2e4 d7d5 e4e5 f7f5 e1e2 e8f7":      0x00fdd303c946bdd9,
		"a2a4 b7b5 h2h4 b5b4 c2c4":           0x3c8123ea7b067637,
		"a2a4 b7b5 h2h4 b5b4 c2c4 b4c3 a1a3": 0x5c3f9b829b279560,
	} {
		if got := PolyglotKey(after(board.StartFEN, moves)); got != want {
			t.Errorf("after %q: key %016x, want %016x", moves, got, want)
		}
	}
}

func TestPinnedEnPassantIsInTheKey(t *testing.T) {
	pinned := after("4k3/3p4/8/K3P2r/8/8/8/8 b - - 0 1", "d7d5")
	without := after("4k3/8/8/K2pP2r/8/8/8/8 w - - 0 2", "")
	if PolyglotKey(pinned)^PolyglotKey(without) != polyglotWords()[enPassantWords+3] {
		t.Error("the keys should differ by the word of the d-file")
	}
}

func polyglotRecord(key uint64, move string, weight uint16) []byte {
	from, _ := board.ParseSquare(move[:2])
	to, _ := board.ParseSquare(move[2:4])
	code := uint16(strings.Index(" nbrqk", move[4:]))<<12 | uint16(from)<<6 | uint16(to)
	record := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(nil, key), code)
	return append(binary.BigEndian.AppendUint16(record, weight), 0, 0, 0, 0)
}

// richFEN has castling and promotions.
const richFEN = "4k3/1P6/8/8/8/8/8/R3K2R w KQ - 0 1"

func smallPolyglotBook() []byte {
	key := PolyglotKey(after(richFEN, ""))
	return slices.Concat(
		polyglotRecord(key-1, "a1a2", 9),
		polyglotRecord(key, "h1h2", 1),
		polyglotRecord(key, "b7b8n", 2),
		polyglotRecord(key, "e1a1", 2),
		polyglotRecord(key, "a1a3", 0),
		polyglotRecord(key, "a1b2", 50),
		polyglotRecord(key, "b7b8", 50),
		polyglotRecord(key, "b7b8k", 50),
		polyglotRecord(key, "e1h1", 395),
		polyglotRecord(key+1, "a1a4", 9),
	)
}

func TestPolyglotMoves(t *testing.T) {
	b := open(t, writeFile(t, filepath.Join(t.TempDir(), "small.bin"), smallPolyglotBook()))
	if moves, _ := b.Moves(after(richFEN, "")); weights(moves) != "e1g1:395 b7b8n:2 e1c1:2 h1h2:1" {
		t.Errorf("moves: %s", weights(moves))
	}
	if got := weights(b.Candidates(after(richFEN, ""), true)); got != "e1g1:395 b7b8n:2 e1c1:2" {
		t.Errorf("candidates: %s", got)
	}
	if moves, found := b.Moves(after(board.StartFEN, "")); found || moves != nil {
		t.Errorf("an absent position has %s", weights(moves))
	}
}

func FuzzPolyglot(f *testing.F) {
	f.Add(smallPolyglotBook())
	f.Add(smallPolyglotBook()[:40])
	p := after(richFEN, "")
	f.Fuzz(func(t *testing.T, data []byte) {
		moves, _ := polyglotFile{io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}.lookup(p)
		checkLegal(t, p, moves)
	})
}
