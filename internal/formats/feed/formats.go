package feed

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/pgnfile"
	"github.com/chessmill/chessmill/internal/formats/positions"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// known lists the formats. The first that recognises an input reads it.
var known = []formats.Format{
	pgnfile.Lines,
	pgnfile.PGN,
	positions.List,
}

// formatOf falls back on PGN for a named file that no format has claimed: its
// games may follow any amount of prose.
func formatOf(source *input.Source) formats.Format {
	if i := slices.IndexFunc(known, func(f formats.Format) bool { return f.Name == source.Format }); i >= 0 {
		return known[i]
	}
	return pgnfile.PGN
}

// List returns the sources that the arguments name; see input.Finder.
func List(args []string, stdin io.Reader, passedOver func(name string)) ([]input.Source, error) {
	return NewFinder(stdin, passedOver).List(args)
}

// NewFinder returns a finder that knows all formats, and datasets.
func NewFinder(stdin io.Reader, passedOver func(name string)) input.Finder {
	return input.Finder{
		Stdin: stdin, PassedOver: passedOver, File: recogniseFile, Folder: recogniseFolder,
		Wanted: "games or positions; expected PGN, .lpgn, FEN, EPD or CSV files",
	}
}

func recogniseFile(head input.Head) input.Kind {
	for _, format := range known {
		if content := format.Recognise(head); content != "" {
			return input.Kind{Format: format.Name, Holds: content}
		}
	}
	return input.Kind{}
}

// recogniseFolder looks for two of a dataset's files, since many other folders
// have a manifest.json.
func recogniseFolder(dir string) input.Kind {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if has("manifest.json") && (has("moves.txt") || has("train")) {
		return input.Kind{Holds: formats.Dataset}
	}
	return input.Kind{}
}

// HoldsGames reports whether reading a source can give games.
func HoldsGames(source input.Source) bool {
	return source.Holds != formats.Positions && source.Holds != formats.Dataset
}
