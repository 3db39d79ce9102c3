package pgn

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/chessmill/chessmill/internal/formats/pgntext"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// File yields the games of a file, of standard input if path is "-", or of the
// files in a folder or zip archive. See Games.
func File(path string) iter.Seq2[*Game, error] {
	return func(yield func(*Game, error) bool) {
		sources, err := input.List([]string{path}, os.Stdin, nil)
		if err != nil {
			yield(nil, err)
		}
		for _, source := range sources {
			if !readSource(source, yield) {
				return
			}
		}
	}
}

// Games yields the games of PGN or of the line format (.lpgn), which may be
// compressed with zstd, gzip or bzip2. The games are the caller's to keep.
//
// A game that is skipped comes as an error of type *Fault, and more may follow.
// Any other error is the last thing yielded.
func Games(r io.Reader) iter.Seq2[*Game, error] {
	return func(yield func(*Game, error) bool) {
		if source, err := input.FromReader("input", r); err != nil {
			yield(nil, err)
		} else {
			readSource(source, yield)
		}
	}
}

func readSource(source input.Source, yield func(*Game, error) bool) bool {
	fail := func(err error) bool {
		yield(nil, err)
		return false
	}
	if source.Kind == input.Positions || source.Kind == input.Dataset {
		return fail(fmt.Errorf("%s holds positions, not games", source.Name()))
	}
	r, err := source.Open()
	if err != nil {
		return fail(err)
	}
	defer r.Close()

	var p parser
	var chunk input.Chunk
	cutter := input.Cutter{R: r, Kind: source.Kind, Syntax: pgntext.Syntax(source.Kind)}
	for isChess := source.Kind != input.Unknown; ; {
		switch err := cutter.Next(&chunk); {
		case errors.Is(err, io.EOF):
			return isChess || fail(fmt.Errorf("%s holds no games; expected PGN or .lpgn", source.Name()))
		case err != nil:
			return fail(err)
		}
		for game, fault := range p.games(&chunk) {
			if isChess = true; fault != nil {
				fault.File = source.Name()
			}
			if fault != nil && !yield(nil, fault) || fault == nil && !yield(game.Clone(), nil) {
				return false
			}
		}
	}
}
