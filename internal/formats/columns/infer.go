package columns

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// ErrNoChess is Infer's error for a table in which it finds neither games nor positions.
var ErrNoChess = errors.New("it has no column of FENs or of moves; name one with --columns fen=COLUMN, moves=COLUMN or pgn=COLUMN")

// ErrTooWide is the error for a table past the limits on its width.
var ErrTooWide = fmt.Errorf("a table may have %d columns, and as text its header and first row must fit in %d KiB; save only the columns that are needed",
	MaxColumns, input.HeadSize>>10)

// An inference is a mapping in the making.
type inference struct {
	*Mapping
	*Sample
}

// Infer works out the mapping of a table from its first rows. Along with any
// error but ErrNoChess, the mapping still says what the table holds.
func Infer(sample *Sample, opts formats.Options) (*Mapping, error) {
	named, err := opts.ColumnsByRole()
	m := &Mapping{
		Holds: formats.Positions, named: named, opts: opts, given: opts, typed: opts, clockUnit: 1,
		numbered: sample.Names == nil, opcodes: sample.Opcodes, decimalComma: sample.Separator == ';',
	}
	if err != nil {
		return m, err
	}
	in := inference{m, sample}
	if in.addColumns(); len(in.columns) > MaxColumns {
		return m, ErrTooWide
	}
	if err := in.takeNamed(); err != nil {
		return m, err
	}
	if in.findGames() {
		m.Holds = formats.Games
		in.assignGames()
		m.comments = in.commentScores(opts)
	} else if err := in.assignPositions(); err != nil {
		return m, err
	}
	in.observe()
	m.Settle(input.Signs{})
	return m, nil
}

func (in inference) addColumns() {
	width := len(in.Names)
	for _, row := range in.Rows {
		width = max(width, len(row))
	}
	for i := range width {
		name := ""
		if i < len(in.Names) {
			name = in.Names[i]
		}
		in.columns = append(in.columns, newColumn(name, i+1))
	}
	if in.Source == nil {
		return
	}
	for _, p := range in.Source.Partitions {
		if slices.Contains(in.Names, p.Column) {
			continue
		}
		c := newColumn(p.Column, len(in.columns)+1)
		c.folder = true
		in.columns, in.constants = append(in.columns, c), append(in.constants, cell{c, p.Value})
		for i, row := range in.Rows {
			in.Rows[i] = append(append(row, make([]string, c.number-1-len(row))...), p.Value)
		}
	}
}

// takeNamed gives the roles of --columns. A key may yet come in a later row.
func (in inference) takeNamed() error {
	for _, r := range slices.Sorted(maps.Keys(in.named)) {
		name := in.named[r]
		if name == "" {
			continue
		}
		c := in.lookUp(name)
		switch {
		case c == nil && in.Keyed:
			c = newColumn(name, len(in.columns)+1)
			in.columns = append(in.columns, c)
			in.warnings = append(in.warnings, fmt.Sprintf("the first rows have no %q, which --columns names; they have %s", name, in.listColumns()))
		case c == nil:
			return fmt.Errorf("--columns names %q, but the table has %s", name, in.listColumns())
		case c.role != unread:
			return fmt.Errorf("--columns gives %s two roles", c)
		}
		if c.role = role(r); r == "white_elo" || r == "black_elo" {
			c.role, c.tag, in.tagged = tagRole, tagRules[plainName(r)], true
		}
	}
	return nil
}

func (in inference) lookUp(name string) *column {
	for _, matches := range []func(*column) bool{
		func(c *column) bool { return c.name == name },
		func(c *column) bool { return strings.EqualFold(c.name, name) },
		func(c *column) bool { return strconv.Itoa(c.number) == name },
	} {
		if i := slices.IndexFunc(in.columns, matches); i >= 0 {
			return in.columns[i]
		}
	}
	return nil
}

func (in inference) listColumns() string {
	if in.Names == nil {
		return fmt.Sprintf("%d columns and no header", len(in.columns))
	}
	return fmt.Sprintf("%.30q", in.Names[:min(len(in.Names), 30)])
}

// assign gives a role to a column if both are free. A column that would have had
// a role which the user has given away, or to none, is ignored.
func (in inference) assign(c *column, r role) {
	_, named := in.named[string(r)]
	switch {
	case c.role != unread:
	case named:
		c.role = ignoredRole
	case !in.has(r):
		c.role = r
	}
}

// assignByName goes through the conventions. confirm returns the role of a column
// whose name suggests the given one.
func (in inference) assignByName(conventions []convention, confirm func(*column, role) role) {
	for _, known := range conventions {
		for _, c := range in.columns {
			if c.role != unread || !known.name.MatchString(c.key) {
				continue
			}
			if r := confirm(c, known.role); r != unread {
				in.assign(c, r)
			}
		}
	}
}

// firstNamed returns the first free column whose name matches, or nil.
func (in inference) firstNamed(name *regexp.Regexp) *column {
	for _, c := range in.columns {
		if c.role == unread && name.MatchString(c.key) {
			return c
		}
	}
	return nil
}

func cellOf(row []string, c *column) string {
	if c.number > len(row) || isMissing(row[c.number-1]) {
		return ""
	}
	return row[c.number-1]
}

// values returns the cells of a column that are not empty.
func (in inference) values(c *column) (cells []string) {
	for _, row := range in.Rows {
		if cell := cellOf(row, c); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

func (in inference) isEmpty(c *column) bool { return len(in.values(c)) == 0 }

// mostly lets a few broken cells pass: they are reported when they are read.
func mostly(cells []string, is func(string) bool) bool {
	fit := 0
	for i, cell := range cells {
		if is(cell) {
			fit++
		}
		if 2*fit > len(cells) || 2*(i+1-fit) >= len(cells) {
			break
		}
	}
	return 2*fit > len(cells)
}

func all(cells []string, is func(string) bool) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !is(cell) })
}

// oneOf matches the words, which are in lower case, in any case.
func oneOf(words ...string) func(string) bool {
	return func(text string) bool { return slices.Contains(words, strings.ToLower(text)) }
}

func (in inference) mostly(c *column, is func(string) bool) bool { return mostly(in.values(c), is) }

func (in inference) any(c *column, is func(string) bool) bool {
	return slices.ContainsFunc(in.values(c), is)
}
