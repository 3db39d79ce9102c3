package collections

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/chessmill/chessmill/pgn/pgntext"
)

// Options say which games FromPGN keeps, and in what order. The zero value
// keeps all but exact copies, oldest tournament first.
type Options struct {
	// Fixups are applied before any filter.
	Fixups *Fixups

	// MinYear and MaxYear bound a game's year, unless they are 0. An undated
	// game is of year 0.
	MinYear, MaxYear int
	// Keep and Drop, if set, name the only tournaments to keep, and ones to drop.
	Keep, Drop *List
	// DropEmpty drops games whose movetext is no more than a result, except
	// against a player named BYE. DropByes drops those too.
	DropEmpty, DropByes bool
	// OnlyFixed keeps only games in which Fixups matched both players.
	OnlyFixed bool

	// SameMoves makes games with one prefix and main line count as copies, of
	// which the longest is kept.
	SameMoves bool
	// Reverse puts the newest tournaments and days first.
	Reverse bool
	// Unsorted keeps the order of the input, and every copy.
	Unsorted bool

	// PGN, if set, gets the result as ToPGN would write it.
	PGN io.Writer
	// CopyLog, if set, gets the games that SameMoves chose between.
	CopyLog io.Writer
	// FixupLog, if set, gets two lines for each game with a renamed player.
	FixupLog io.Writer
}

// A Summary counts what became of the games: Read is the sum of the rest.
type Summary struct {
	Read       int64
	Written    int64
	Filtered   int64 // dropped by a filter of Options
	Duplicates int64
	NoMovetext int64 // headers that nothing followed
}

// maxWarnings is how many places in the input are reported.
const maxWarnings = 10

// FromPGN writes the games of PGN input as lines, sorted by tournament. The
// result does not depend on Input.Threads or Input.Memory.
func FromPGN(ctx context.Context, w io.Writer, in Input, opts Options) (Summary, error) {
	texts, err := in.open(ctx, wantPGN)
	if err != nil {
		return Summary{}, err
	}
	defer texts.close()
	out := output{lines: w, pgn: opts.PGN}
	if err := texts.writeBOM(out.both()); err != nil {
		return Summary{}, err
	}
	if opts.Unsorted {
		return convertAll(ctx, texts, &opts, out, nil)
	}
	return convertSorted(ctx, texts, &opts, out)
}

// output is where finished lines go.
type output struct{ lines, pgn io.Writer }

func (o output) both() io.Writer {
	if o.pgn == nil {
		return o.lines
	}
	return io.MultiWriter(o.lines, o.pgn)
}

// prepare makes the PGN of the lines in c.out, if that is wanted.
func (o output) prepare(c *chunk) {
	if o.pgn != nil {
		for line := range eachLine(c.out) {
			c.pgn = pgntext.AppendUnfolded(c.pgn, line)
		}
	}
}

func (o output) write(c *chunk) error {
	if err := writeTo(o.lines, c.out); err != nil {
		return err
	}
	return writeTo(o.pgn, c.pgn)
}

func writeTo(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := w.Write(data)
	return err
}

// convertAll turns the input into lines, which go to each worker's own grouper
// or, without groupers, straight to out.
func convertAll(ctx context.Context, texts *texts, opts *Options, out output, groupers []*grouper) (Summary, error) {
	converters := make([]*converter, texts.Threads)
	for i := range converters {
		converters[i] = &converter{opts: opts}
		if groupers != nil {
			converters[i].grouper = groupers[i]
		}
	}
	warnings := 0
	err := pipeline{
		read: func(c *chunk) error { return texts.read(ctx, c, cutBetweenGames) },
		work: func(worker int, c *chunk) error {
			err := converters[worker].convert(c)
			out.prepare(c)
			return err
		},
		emit: func(c *chunk) error {
			for _, message := range c.warnings {
				warnings++
				if warnings <= maxWarnings {
					texts.Warn(message)
				} else if warnings == maxWarnings+1 {
					texts.Warn("further such places are not listed")
				}
			}
			if err := writeTo(opts.FixupLog, c.log); err != nil {
				return err
			}
			return out.write(c)
		},
	}.run(ctx, texts.Threads)

	var sum Summary
	for _, c := range converters {
		sum.Written += c.Written
		sum.Filtered += c.Filtered
		sum.NoMovetext += c.NoMovetext
	}
	sum.Read = sum.Written + sum.Filtered + sum.NoMovetext
	return sum, err
}

// A converter is one worker's state.
type converter struct {
	Summary
	opts     *Options
	grouper  *grouper
	scanner  scanner
	game     game
	escaped  []byte
	key      []byte
	warnings int
}

func (v *converter) convert(c *chunk) (err error) {
	text := c.text
	if bytes.IndexByte(text, '@') >= 0 {
		v.escaped = appendEscaped(v.escaped[:0], text)
		text = v.escaped
	}
	v.scanner.found = func(raw *rawGame) {
		if err == nil {
			err = v.add(raw, c)
		}
	}
	v.scanner.skipped = func(at place) {
		v.warn(c, at, `this is skipped, since a game must start with a tag on a line of its own; "games --to pgn" can rewrite the file so`)
	}
	v.scanner.scan(text)
	v.scanner.finish()
	return err
}

func (v *converter) warn(c *chunk, at place, message string) {
	v.warnings++
	if v.warnings <= maxWarnings+1 {
		c.warnings = append(c.warnings, fmt.Sprintf("%s:%d: %s", c.file, c.line+at.line, message))
	}
}

func (v *converter) add(raw *rawGame, c *chunk) error {
	if len(raw.moves) == 0 {
		v.NoMovetext++
		v.warn(c, raw.place, "a header without movetext is dropped")
		return nil
	}
	v.game.read(raw)
	if fixed := v.fix(c); !v.keeps(fixed) {
		v.Filtered++
		return nil
	}
	v.Written++
	if v.grouper != nil {
		// This number gives the order of the games in the input, because a chunk has no more
		// lines than bytes.
		return v.grouper.add(&v.game, c.offset+uint64(raw.line))
	}
	c.out, _ = v.game.appendLine(c.out, v.opts.Reverse)
	c.out = append(c.out, '\n')
	return nil
}

// tournamentKey returns a key that is valid until the next call.
func (v *converter) tournamentKey() []byte {
	g := &v.game
	v.key = tournament{g.date[:4], g.event, g.site}.appendKey(v.key[:0])
	return v.key
}

// fix applies the fixups, and returns how many players they matched.
func (v *converter) fix(c *chunk) (matched int) {
	fixups, g := v.opts.Fixups, &v.game
	if fixups == nil {
		return 0
	}
	if t, ok := fixups.tournaments[string(v.tournamentKey())]; ok {
		g.event, g.site = t.event, t.site
	}
	oldWhite, oldBlack := g.white, g.black
	if name, ok := fixups.players[string(g.white)]; ok {
		g.white = name
		g.rebuild(g.whiteTag, "White", oldWhite, name)
		matched++
	}
	if name, ok := fixups.players[string(g.black)]; ok {
		g.black = name
		g.rebuild(g.blackTag, "Black", oldBlack, name)
		matched++
	}
	if matched > 0 && v.opts.FixupLog != nil {
		heading, arrow := "Name change; ", "       ->    "
		if matched == 2 {
			heading, arrow = "Name changes; ", " "+arrow
		}
		c.log = g.appendDescription(append(c.log, heading...), oldWhite, oldBlack)
		c.log = g.appendDescription(append(c.log, arrow...), g.white, g.black)
	}
	return matched
}

func (v *converter) keeps(fixedPlayers int) bool {
	o, g := v.opts, &v.game
	switch {
	case o.MinYear != 0 && g.date.year() < o.MinYear,
		o.MaxYear != 0 && g.date.year() > o.MaxYear,
		o.DropByes && g.isEmpty(),
		o.DropEmpty && g.isEmpty() && !g.isBye(),
		o.OnlyFixed && fixedPlayers < 2,
		o.Keep != nil && !o.Keep.keys[string(v.tournamentKey())],
		o.Drop != nil && o.Drop.keys[string(v.tournamentKey())]:
		return false
	}
	return true
}
