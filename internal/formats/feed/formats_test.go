package feed

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/chessmill/chessmill/internal/formats"
)

func TestFormatsAreToldByContent(t *testing.T) {
	const fen, game = "8/8/8/8/8/8/8/K1k5 w - - 0 1", "[Event \"A\"]\n\n1. e4 *\n"
	for text, want := range map[string]string{
		"":                                          "pgn",
		"\ufeff" + game:                             "pgn",
		"From " + fen + "\r" + game:                 "pgn",
		"1.e4 {" + fen + "} *":                      "pgn",
		`2021 A, B # 1@H[Event "A"]@M1-0`:           "lpgn",
		"FEN,Evaluation\n" + fen + ",+3":            "list",
		"1. b3k3/8/8/8/8/8/8/K7 w - -":              "list",
		"FEN | score | result\n" + fen + " | 3 | 1": "list",
		"fen\tmove\tscore\n" + fen + "\ta1a2\t3":    "list",
		"fen " + fen + "\r\n score 3\r\ne":          "plain",
		"Dear reader":                               "",
	} {
		if got := onDisk(t, []byte(text))[0].Format; got != want {
			t.Errorf("%q is taken for %q, not %q", text, got, want)
		}
	}
}

func TestADatasetIsOneSource(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"manifest.json", "moves.txt"} {
		must(0, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
	}
	if sources := must(List(context.Background(), []string{dir}, nil, nil)); len(sources) != 1 || sources[0].Holds != formats.Dataset {
		t.Errorf("got %+v", sources)
	}
}

func TestByteOrderMarks(t *testing.T) {
	const games = "[White \"Réti\"]\n\n1. e4 *\n\n[White \"B\"]\n\n1. d4 *\n"
	want := must(readAll(onDisk(t, []byte(games)), Options{})).games
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide := onDisk(t, must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(games))))
		if got := must(readAll(wide, Options{})).games; !slices.Equal(got, want) || CanSplit(wide[0].Source, formats.Options{}) {
			t.Errorf("UTF-16 gives %q, want %q, and no ranges", got, want)
		}
	}

	// A mark counts in the offsets, so that they stay those of the file.
	padded := must(readAll(onDisk(t, []byte("   "+games)), Options{})).games
	if got := must(readAll(onDisk(t, []byte("\ufeff"+games)), Options{})).games; !slices.Equal(got, padded) {
		t.Errorf("UTF-8 gives %q, want %q", got, padded)
	}
}
