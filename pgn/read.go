package pgn

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/chessmill/chessmill/internal/sys/text"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// File yields the games of a file or an http(s) address, of standard input if
// path is "-", or of the files in a folder or zip archive. See Games.
func File(path string) iter.Seq2[*Game, error] {
	return func(yield func(*Game, error) bool) {
		sources, err := finder().List([]string{path})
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
// Any other error is the last thing yielded. A game whose scores are unclear comes
// without them; see Game.Doubt.
func Games(r io.Reader) iter.Seq2[*Game, error] {
	return func(yield func(*Game, error) bool) {
		if source, err := finder().FromReader("input", r); err != nil {
			yield(nil, err)
		} else {
			readSource(source, yield)
		}
	}
}

func finder() input.Finder {
	return input.Finder{
		Stdin: os.Stdin, Wanted: wanted,
		File: func(head input.Head) input.Kind {
			format := pgntext.Recognise(head.Text)
			return input.Kind{Format: format, Holds: input.Content(format)}
		},
	}
}

const wanted = "games; expected PGN or .lpgn"

// readSource reports whether to go on with the next source.
func readSource(source input.Source, yield func(*Game, error) bool) bool {
	fail := func(err error) bool {
		yield(nil, err)
		return false
	}
	r, err := source.Open()
	if err != nil {
		return fail(err)
	}
	defer r.Close()

	isChess := source.Format != ""
	pass := func(game *Game, fault *Fault) bool {
		isChess = true
		if fault != nil {
			fault.File = source.Name()
			return yield(nil, fault)
		}
		return yield(game.Clone(), nil)
	}
	head, all := input.ReadAhead(text.NewReader(r), HeadSize)
	parser := Parser{LineFormat: source.Format == pgntext.Lines, Scores: &Scores{Head: func() []byte { return head }}}
	cutter := input.Cutter{R: all, Syntax: pgntext.Syntax(source.Format), Offset: source.BOM}
	for chunk := new(input.Chunk); ; {
		switch err := cutter.Next(chunk); {
		case errors.Is(err, io.EOF):
			return isChess || fail(fmt.Errorf("%s holds no %s", source.Name(), wanted))
		case err != nil:
			return fail(err)
		case chunk.TooLong:
			detail := fmt.Sprintf("the game has more than %d MiB of text", input.MaxRecord>>20)
			if !pass(nil, &Fault{Line: chunk.Line, Reason: TooLong, Detail: detail}) {
				return false
			}
		}
		for game, fault := range parser.Games(chunk.Data, chunk.Line, chunk.Offset, chunk.More) {
			if !pass(game, fault) {
				return false
			}
		}
	}
}
