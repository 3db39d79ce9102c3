package input

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
)

// A Kind says what a source holds.
type Kind string

// The kinds. An empty file counts as PGN without games.
const (
	Unknown   Kind = "unknown" // readers try it as PGN
	PGN       Kind = "pgn"
	Lines     Kind = "lpgn"      // one game a line
	Positions Kind = "positions" // one FEN a line: a plain list, EPD, CSV and the like
	Dataset   Kind = "dataset"   // a folder that chessmill built; it cannot be opened here
)

// headSize is how much text decides the kind.
const headSize = 64 << 10

var (
	tagLine   = regexp.MustCompile(`^\[\s*\w+[\s\xa0]*["“].*["”]\s*\]`)
	firstMove = regexp.MustCompile(`^1\s*\.\s*(N|♘)?([a-h][12]-?)?[a-h][34]\b`)
	placement = regexp.MustCompile(`([1-8pnbrqkPNBRQK]{1,8}/){7}[1-8pnbrqkPNBRQK]{1,8}`)
)

// kindOf judges by the first telling line, except that a tag outweighs a FEN
// above it: the prose at the top of a PGN file may quote a position.
func kindOf(head []byte) Kind {
	kind, blank := Unknown, true
	for line := range bytes.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.Trim(line, "\ufeff \t\x00\x1a")
		blank = blank && len(line) == 0
		switch {
		case tagLine.Match(line):
			return PGN
		case bytes.Contains(line, []byte("@H[")):
			return Lines
		case kind != Unknown:
		case firstMove.Match(line):
			return PGN
		case placement.Match(line):
			kind = Positions
		}
	}
	if blank {
		return PGN
	}
	return kind
}

// isDataset looks for two of a dataset's files, since many other folders have
// a manifest.json.
func isDataset(dir string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return has("manifest.json") && (has("moves.txt") || has("train"))
}
