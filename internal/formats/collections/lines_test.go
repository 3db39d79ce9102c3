package collections

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/pgn/pgntext"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "file.txt")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func whole(text string) Input {
	return Input{Paths: []string{"-"}, Stdin: strings.NewReader(text), Threads: 1}
}

// inPieces cuts the text at every chance, and makes the sorts use the disk.
func inPieces(t testing.TB, text string, chunkSize int) Input {
	in := whole(text)
	in.Threads, in.Memory, in.TempDir, in.chunkSize = 3, 256<<10, t.TempDir(), chunkSize
	return in
}

func convert(t testing.TB, in Input, opts Options) string {
	var out strings.Builder
	sum := must(FromPGN(t.Context(), &out, in, opts))
	if lines := int64(strings.Count(out.String(), "\n")); sum.Written != lines || sum.Read != lines+sum.Filtered+sum.Duplicates+sum.NoMovetext {
		t.Errorf("%+v for %d lines", sum, lines)
	}
	return out.String()
}

func check(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.2000q\nwant %.2000q", what, got, want)
	}
}

func checkEmpty(t *testing.T, dir string) {
	t.Helper()
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAppendPGN(t *testing.T) {
	for line, want := range map[string]string{
		"no game":                       "",
		"a@$H@H[A]@H[B]@Me4 @$M@$$@Me5": "[A]\n[B]\n\ne4 @M@$\ne5\n\n",
		"@H[A]":                         "[A]\n\n\n",
		"@H[a@b]@M{@Home}@@M@":          "[a@b]\n\n{@Home}@\n@\n\n",
	} {
		check(t, line, string(pgntext.AppendUnfolded(nil, []byte(line))), want)
	}
}

func TestToPGNTakesAnyLineEnd(t *testing.T) {
	const text = bom + "@H[A]@M*\r\n" + bom + "@H[B]@M*\r\r@H[C]@M*"
	for size := 1; size < len(text); size++ {
		var out strings.Builder
		if games := must(ToPGN(t.Context(), &out, inPieces(t, text, size))); games != 3 {
			t.Errorf("%d games", games)
		}
		check(t, "PGN", out.String(), bom+"[A]\n\n*\n\n[B]\n\n*\n\n[C]\n\n*\n\n")
	}
}

func TestBOMOnlyIfEveryFileHasOne(t *testing.T) {
	const game = "[A \"\"]\n*\n"
	with, without := writeFile(t, bom+game), writeFile(t, game)
	for _, c := range []struct {
		paths []string
		want  bool
	}{{[]string{with, "-", with}, true}, {[]string{with, "-", without}, false}, {[]string{without, with, "-"}, false}} {
		got := convert(t, Input{Paths: c.paths, Stdin: strings.NewReader(bom + game)}, Options{Unsorted: true})
		if strings.HasPrefix(got, bom) != c.want || strings.Count(got, "\n") != 3 {
			t.Errorf("%v: %q", c.paths, got)
		}
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestNoTemporaryFileStays(t *testing.T) {
	games := randomGames(1, 3000)
	for _, stage := range []string{"reading", "sorting", "writing"} {
		ctx, cancel := context.WithCancel(t.Context())
		in := inPieces(t, games, 1000)
		in.Progress = func(now string, _, _ int64) {
			if strings.HasPrefix(now, stage) && len(must(os.ReadDir(in.TempDir))) > 0 {
				cancel()
			}
		}
		if _, err := FromPGN(ctx, io.Discard, in, Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while %s: got %v", stage, err)
		}
		cancel()
		checkEmpty(t, in.TempDir)
	}
	in := inPieces(t, games, 1000)
	if _, err := FromPGN(t.Context(), failingWriter{}, in, Options{}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("failed write: got %v", err)
	}
	checkEmpty(t, in.TempDir)
}

func TestEndlessGameIsAnError(t *testing.T) {
	_, err := FromPGN(t.Context(), io.Discard, whole("[A \"\"]\n*\n\n[A \"\"]\n"+strings.Repeat("e4", maxGame)), Options{})
	if err == nil || !strings.Contains(err.Error(), "-:4: a game or line here is longer than 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAGameMustFitTheMemory(t *testing.T) {
	for text, want := range map[string]string{
		`[Event "` + strings.Repeat("x", 9<<20) + "\"]\n*\n": "longer than 4 MiB",
		strings.Repeat("[A \"b\"]\n", 200_000) + "*\n":       "more than 65536 lines",
	} {
		in := whole(text)
		in.Memory = 64 << 20
		if _, err := FromPGN(t.Context(), io.Discard, in, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		must(FromPGN(t.Context(), io.Discard, whole(text), Options{}))
	}
}
