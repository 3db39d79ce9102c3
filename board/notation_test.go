package board

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const busyFEN = "r3k2r/1P6/8/3pP3/2p5/1P3N2/8/RN2K2R w KQkq d6 0 1"

func TestParseSAN(t *testing.T) {
	p := mustParse(t, busyFEN)
	for text, want := range map[string]string{
		"O-O": "e1g1", "0-0": "e1g1", "o-o+": "e1g1", "e1g1": "e1g1", "e1h1": "e1g1", "O-O-O": "illegal move",
		"exd6": "e5d6", "ed6": "e5d6", "d6": "illegal move", "Pe6": "e5e6", "e5-e6": "e5e6",
		"bxc4": "b3c4", "bc4": "b3c4", "Bxc4": "illegal move", "c4": "illegal move", "b5": "illegal move",
		"b8=Q+": "b7b8q", "b8N": "b7b8n", "b8(R)": "b7b8r", "bxa8/B": "b7a8b", "b7b8b": "b7b8b",
		"b8": "illegal move", "b8=K": "illegal move", "b4=Q": "illegal move", "Nd4=Q": "illegal move",
		"Nd2": "ambiguous move", "Nbd2!?": "b1d2", "N3d2": "f3d2", "Nf3-d2": "f3d2", "Qf3d2": "illegal move", "Kg1": "illegal move",
		"": "not a move", "+": "not a move", "nd4": "not a move", "e9": "not a move", "O-O-O-O": "not a move", "=)": "not a move",
	} {
		m, err := p.ParseSAN([]byte(text))
		got := m.UCI(false)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestFENIsMadeCanonical(t *testing.T) {
	for fen, want := range map[string]string{
		"4k3/8/8/8/8/8/8/4K2R b":               "4k3/8/8/8/8/8/8/4K2R b - - 0 1",
		" 4k3/8/8/8/8/8/8/4K2R  w KQkq - 3 0 ": "4k3/8/8/8/8/8/8/4K2R w K - 3 1",
		"4k3/8/8/8/8/8/8/R2K3R w KQ - 0 1":     "4k3/8/8/8/8/8/8/R2K3R w - - 0 1",
		"4k3/8/8/8/8/8/8/RR1K3R w HB - 0 1":    "4k3/8/8/8/8/8/8/RR1K3R w HB - 0 1",
		"4k3/8/8/8/4P3/8/8/4K3 b - e3 0 1":     "4k3/8/8/8/4P3/8/8/4K3 b - - 0 1",
		"4k3/8/8/8/3p4/8/8/4K3 b - e3 0 1":     "4k3/8/8/8/3p4/8/8/4K3 b - - 0 1",
		"8/8/8/8/k2pP2R/8/8/4K3 b - e3 0 1":    "8/8/8/8/k2pP2R/8/8/4K3 b - - 0 1",
		"8/8/8/8/k2pP3/8/8/4K3 b - e3 0 1":     "8/8/8/8/k2pP3/8/8/4K3 b - e3 0 1",
	} {
		if got := mustParse(t, fen).FEN(); got != want {
			t.Errorf("%s: got %s, want %s", fen, got, want)
		}
	}
	if Start() != mustParse(t, StartFEN) {
		t.Error("Start differs from StartFEN")
	}
	if p, _ := ParseFEN960("4k3/8/8/8/8/8/8/RR1K2R1 w KQ - 0 1"); p.FEN() != "4k3/8/8/8/8/8/8/RR1K2R1 w GA - 0 1" {
		t.Errorf("K and Q should name the outermost rooks: %s", p.FEN())
	}
}

func TestFENErrorsNameTheCause(t *testing.T) {
	for fen, want := range map[string]string{
		"":                                   "bad FEN: it needs 2 to 6 fields",
		"4k3/8/8/8/8/8/4K3 w":                "bad FEN: the board has 7 ranks",
		"4k3/8/8/8/8/8/8/4K4 w":              "bad FEN: rank 1 has 9 squares",
		"4k3/8/8/8/8/8/8/4K2X w":             "bad FEN: 'X' is not a piece",
		"4k3/8/8/8/8/8/8/4K3 x":              "bad FEN: the side to move",
		"4k3/8/8/8/8/8/8/4K3 w Z":            `bad FEN: "Z" is not a castling field`,
		"4k3/8/8/8/8/8/8/4K3 w - e9":         `bad FEN: "e9" is not an en passant square`,
		"4k3/8/8/8/8/8/8/4K3 w - - -1 1":     `bad FEN: "-1" is not a move counter`,
		"8/8/8/8/8/8/8/4K3 w":                "impossible position: Black has 0 kings",
		"P3k3/8/8/8/8/8/8/4K3 w":             "impossible position: White has a pawn on a8",
		"4k3/8/8/8/8/P7/PPPPPPPP/4K3 w":      "impossible position: White has 9 pawns",
		"4k3/8/8/8/8/NNNNNNNN/PPPPPPPP/K7 w": "impossible position: White has 17 pieces",
		"4k3/4R3/8/8/8/8/8/4K3 w":            "impossible position: Black is in check but not to move",
	} {
		if _, err := ParseFEN(fen); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", fen, err, want)
		}
	}
}

func TestOutcome(t *testing.T) {
	for fen, want := range map[string]Result{
		StartFEN:                            NoResult,
		"R3k3/8/4K3/8/8/8/8/8 b - - 150 90": WhiteWins,
		"4k3/4P3/4K3/8/8/8/8/8 b":           Draw,
		"4k3/8/8/8/8/8/8/R3K3 b - - 150 90": Draw,
		"4k3/8/8/8/8/8/8/R3K3 b - - 149 90": NoResult,
		"4k3/8/8/8/8/8/8/N3K3 b":            Draw,
		"4k3/8/8/8/8/8/8/NN2K3 b":           NoResult,
		"4kb2/8/8/8/8/8/8/2B1K3 b":          Draw,
		"2b1k3/8/8/8/8/8/8/2B1K3 b":         NoResult,
	} {
		if p := mustParse(t, fen); p.Outcome() != want {
			t.Errorf("%s: got %s, want %s", fen, p.Outcome(), want)
		}
	}
}

// Datasets are split by this hash, so it must never change.
func TestHashIsStable(t *testing.T) {
	if p := mustParse(t, busyFEN); p.Hash() != 0xdc32a4115f76fa0a {
		t.Errorf("got %#x", p.Hash())
	}
}

func TestScore(t *testing.T) {
	for score, want := range map[Score]string{
		Centipawns(17): "0.17", Centipawns(-99999): "-300.00", MateIn(3): "#3", MateIn(-3): "#-3", MateIn(0): "#-0",
		MateIn(1 << 20): "#1999", MateIn(2).For(Black): "#-2", NoScore.For(Black): "none",
	} {
		if score.String() != want {
			t.Errorf("%d: got %s, want %s", score, score, want)
		}
	}
}

func FuzzFENAndMove(f *testing.F) {
	for _, c := range perftCases {
		f.Add(c.fen, "O-O")
	}
	f.Add(busyFEN, "bxa8=Q+")
	f.Add("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/NBKRBQNR w KQkq - 0 1", "O-O")
	f.Fuzz(func(t *testing.T, fen, text string) {
		p, err := ParseFEN(fen)
		if err != nil {
			if !errors.Is(err, ErrBadFEN) && !errors.Is(err, ErrImpossible) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return
		}
		if again := mustParse(t, p.FEN()); again.FEN() != p.FEN() {
			t.Fatalf("%s reads back as %s", p.FEN(), again.FEN())
		}
		fromSAN, _ := p.ParseSAN([]byte(text))
		fromUCI, _ := p.ParseUCI(text)
		for _, m := range []Move{fromSAN, fromUCI} {
			if m != NoMove && !slices.Contains(p.LegalMoves(nil), m) {
				t.Fatalf("%q gives the illegal %s", text, m.UCI(true))
			}
		}
	})
}
