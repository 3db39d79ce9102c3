// Package collections keeps chess games one to a line of text (.lpgn), so that sort
// and grep work on whole games, and holds the tools that tidy such collections.
//
// A line is a prefix that orders games by tournament, then each line of the
// game's PGN after the mark @H (header) or @M (movetext):
//
//	START EVENT, SITE # DATE ROUND WHITE-BLACK@H[Event "…"]@H[Site "…"]…@M1. e4 …
//
// An @ in the game is written @$. Text is taken as bytes, and moves are not
// checked. The format is that of Bill Forster's pgn2line; docs/collections.md
// has the rules in full.
package collections

import (
	"bytes"
	"context"
	"io"

	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

const (
	bom       = text.BOM
	headerTag = pgntext.HeaderMark
	movesTag  = pgntext.MovesMark
	separator = " # " // ends the tournament's part of the prefix
)

// ToPGN writes the games of .lpgn input as PGN, and returns their number.
func ToPGN(ctx context.Context, w io.Writer, in Input) (games int64, err error) {
	texts, err := in.open(ctx, wantLines)
	if err != nil {
		return 0, err
	}
	defer texts.close()
	if err := texts.writeBOM(w); err != nil {
		return 0, err
	}
	return texts.mapLines(ctx, w, func(c *chunk) {
		for line := range eachLine(c.text) {
			before := len(c.out)
			c.out = pgntext.AppendUnfolded(c.out, line)
			if len(c.out) > before {
				c.count++
			}
		}
	})
}

// appendEscaped appends text with each @ as @$.
func appendEscaped(dst, text []byte) []byte {
	return appendMarked(dst, text, '@', '$')
}

// appendMarked appends text with mark after each occurrence of special.
func appendMarked(dst, text []byte, special, mark byte) []byte {
	for {
		end := bytes.IndexByte(text, special) + 1
		if end == 0 {
			return append(dst, text...)
		}
		dst, text = append(append(dst, text[:end]...), mark), text[end:]
	}
}

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '@') < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte("@$"), []byte("@"))
}
