package collections_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats/collections"
	"github.com/chessmill/chessmill/pgn"
)

// describe gives a text for each game with moves: all that the reader finds in
// it, but for the order of the tags and the spaces around their values.
func describe(t *testing.T, games iter.Seq2[*pgn.Game, error]) (texts []string) {
	for g, err := range games {
		if _, isFault := errors.AsType[*pgn.Fault](err); err != nil && !isFault {
			t.Fatal(err)
		}
		if err != nil || len(g.Moves) == 0 {
			continue
		}
		var tags []string
		for _, tag := range g.Tags {
			if value := strings.TrimSpace(tag.Value); value != "" {
				tags = append(tags, tag.Name+"="+value)
			}
		}
		slices.Sort(tags)
		texts = append(texts, fmt.Sprint(tags, g.Start.FEN(), g.Moves, g.Evals, g.Clocks, g.Result))
	}
	return texts
}

func checkRoundTrip(t *testing.T, path string) {
	var asLines, back bytes.Buffer
	if _, err := collections.FromPGN(t.Context(), &asLines, collections.Input{Paths: []string{path}}, collections.Options{Unsorted: true}); err != nil {
		t.Fatal(err)
	}
	if _, err := collections.ToPGN(t.Context(), &back, collections.Input{Paths: []string{"-"}, Stdin: bytes.NewReader(asLines.Bytes())}); err != nil {
		t.Fatal(err)
	}
	want := describe(t, pgn.File(path))
	for name, text := range map[string]io.Reader{"as lines": &asLines, "back as PGN": &back} {
		if got := describe(t, pgn.Games(text)); !slices.Equal(got, want) {
			t.Errorf("%s %s: its %d games differ from the %d of the file", filepath.Base(path), name, len(got), len(want))
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for _, name := range []string{"basic.pgn", "dups.pgn", "fields.pgn", "gaps.pgn", "window.pgn"} {
		checkRoundTrip(t, testenv.Root("testdata", "lines", name))
	}
}

func TestRoundTripOfRealFiles(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "dialects"), "*.pgn"))
	for _, path := range append(paths, testenv.Shared(t, "data", "games", "chess960.pgn.zst")) {
		if filepath.Base(path) != "scid-latin1.pgn" { // its tags share a line, which the format does not allow
			checkRoundTrip(t, path)
		}
	}
}
