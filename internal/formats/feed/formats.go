package feed

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/arrowfile"
	"github.com/chessmill/chessmill/internal/formats/binpack"
	"github.com/chessmill/chessmill/internal/formats/bullet"
	"github.com/chessmill/chessmill/internal/formats/jsonfile"
	"github.com/chessmill/chessmill/internal/formats/leela"
	"github.com/chessmill/chessmill/internal/formats/list"
	"github.com/chessmill/chessmill/internal/formats/parquetfile"
	"github.com/chessmill/chessmill/internal/formats/pgnfile"
	"github.com/chessmill/chessmill/internal/formats/plain"
	"github.com/chessmill/chessmill/internal/formats/viri"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// known lists the formats. The first that recognises an input reads it.
var known = slices.Concat(binaryFormats, textFormats)

var binaryFormats = []formats.Format{
	parquetfile.Format,
	arrowfile.Format,
	binpack.Format,
	leela.Format,
	bullet.Format, // tried before marlinformat, because one of its records can look like a marlinformat record
	viri.Marlin,
	viri.Format,
}

var textFormats = []formats.Format{
	plain.Format,
	jsonfile.Format,
	list.Format,
	pgnfile.Lines,
	pgnfile.PGN,
}

// Names returns the names of the formats.
func Names() (names []string) {
	for _, format := range known {
		names = append(names, format.Name)
	}
	return names
}

// formatOf returns a source's format. A file that the user named and that no format
// recognises is read as PGN, whose games may follow any amount of prose.
func formatOf(source *input.Source) formats.Format {
	if i := slices.Index(Names(), source.Format); i >= 0 {
		return known[i]
	}
	return pgnfile.PGN
}

// List returns the sources that the arguments name; see input.Finder. Requests
// for URLs end with ctx.
func List(ctx context.Context, args []string, stdin io.Reader, passedOver func(name string)) ([]input.Source, error) {
	return NewFinder(formats.Options{}, stdin, passedOver).WithContext(ctx).List(args)
}

// Validate reports an option that is out of range, by the name of its flag.
func Validate(opts formats.Options) error {
	if name := opts.InputFormat; name != "" && name != formats.Auto && !slices.Contains(Names(), name) {
		return fmt.Errorf("unknown --input-format %q: choose among auto, %s", name, strings.Join(Names(), ", "))
	}
	return opts.Validate()
}

// NewFinder returns a finder that knows all formats, and datasets. The options
// must be valid, and the same as those of the reading.
func NewFinder(opts formats.Options, stdin io.Reader, passedOver func(name string)) input.Finder {
	encoding, _ := text.Lookup(opts.Encoding)
	return input.Finder{
		Stdin: stdin, PassedOver: passedOver, Encoding: encoding, Wanted: wanted, Folder: recogniseFolder,
		File: func(head input.Head) input.Kind { return recognise(head, opts) },
	}
}

const wanted = "games or positions in a format that chessmill knows; --input-format and --columns say how to read a file"

func recognise(head input.Head, opts formats.Options) input.Kind {
	if i := slices.Index(Names(), opts.InputFormat); i >= 0 {
		if refusal := refuseForeign(head); refusal != nil && i >= len(binaryFormats) {
			return input.Kind{Refusal: refusal}
		}
		return cmp.Or(known[i].Recognise(head, opts), input.Kind{Format: opts.InputFormat})
	}
	if kind := recogniseAmong(binaryFormats, head, opts); kind.Format != "" {
		return kind
	}
	if refusal := refuseBinary(head); refusal != nil {
		return input.Kind{Refusal: refusal}
	}
	return recogniseAmong(textFormats, head, opts)
}

func recogniseAmong(candidates []formats.Format, head input.Head, opts formats.Options) input.Kind {
	for _, format := range candidates {
		if kind := format.Recognise(head, opts); kind.Format != "" {
			return kind
		}
	}
	return input.Kind{}
}

// recogniseFolder looks for two of a dataset's files, since many other folders
// have a manifest.json.
func recogniseFolder(has func(name string) bool) input.Kind {
	if has("manifest.json") && (has("moves.txt") || has("train")) {
		return input.Kind{Holds: formats.Dataset}
	}
	return input.Kind{}
}

// HoldsGames reports whether reading a source can give games.
func HoldsGames(source input.Source) bool {
	return source.Holds != formats.Positions && source.Holds != formats.Dataset
}
