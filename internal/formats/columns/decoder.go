package columns

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

type cell struct {
	*column
	text string
}

// A Decoder turns rows into games or records. It serves one goroutine.
type Decoder struct {
	*Mapping
	byName map[string]*column
	looked map[string]int // by checkLateCells
	cells  []cell

	record formats.Record
	tags   []pgn.Tag
	game   gameDecoder
}

// NewDecoder returns a decoder with an empty row.
func (m *Mapping) NewDecoder() *Decoder {
	d := &Decoder{Mapping: m, byName: map[string]*column{}, looked: map[string]int{}}
	for _, c := range m.columns {
		d.byName[c.name] = c
		if d.numbered {
			d.byName[strconv.Itoa(c.number)] = c
		}
	}
	return d
}

// Add adds a cell to the row, by its column from 0. The text must last until Finish.
func (d *Decoder) Add(i int, text string) {
	if i < len(d.columns) && !d.columns[i].folder {
		d.add(d.columns[i], text)
	} else if i < MaxColumns {
		d.add(&column{number: i + 1, watched: true}, text)
	}
}

// Set adds a cell to the row of a table that is keyed.
func (d *Decoder) Set(name, text string) {
	c := d.byName[name]
	if c == nil {
		c = d.lateColumn(strings.Clone(name))
		if len(d.byName) < 2*maxKeys {
			d.byName[c.name] = c
		}
	}
	d.add(c, text)
}

func (d *Decoder) add(c *column, text string) {
	if c.role == tagRole && text != "" && d.Holds == games || (c.role != unread || c.watched) && c.role != ignoredRole && !isMissing(text) {
		d.cells = append(d.cells, cell{c, text})
	}
}

// lateColumn gives a role to a key that the first rows lacked, by its name alone.
func (m *Mapping) lateColumn(name string) *column {
	c := newColumn(name, 0)
	c.comment = m.opcodes && name == "c9"
	conventions := positionNames
	switch {
	case m.Holds == formats.Games:
		conventions = append([]convention{{startName, fenRole}}, gameNames...)
	case m.opcodes:
		conventions = opcodes
	}
	i := slices.IndexFunc(conventions, func(known convention) bool { return known.name.MatchString(c.key) })
	// A name that tells a unit or a side would need conventions of its own.
	qualified := viewOf(c) != "" || pawnsName.MatchString(plainName(name)) || i >= 0 && conventions[i].role == evalRole && isOtherScore(c)
	switch {
	case i >= 0 && !qualified && c.key != "value" && m.isOpen(conventions[i].role) && slices.Contains(lateRoles, conventions[i].role) &&
		(!m.opcodes || conventions[i].role != resultRole || c.comment):
		c.role = conventions[i].role
	default:
		var known bool
		if c.tag, known = ruleOf(c); c.tag.name != "" && !m.shard {
			c.role = tagRole
		}
		c.watched = !known && !isHarmless(name)
	}
	return c
}

// lateRoles are those that need no look at the values.
var lateRoles = []role{
	fenRole, evalRole, mateRole, resultRole, bestRole, moveRole, clockRole, halfMovesRole, matesRole, numberRole, statusRole, evalsRole, clocksRole,
}

// Finish hands the row to the sink and starts the next. It returns the sink's
// error, or a *pgn.Fault for a row that contradicts what the first ones showed.
func (d *Decoder) Finish(line, offset int64, sink formats.Sink) error {
	defer func() { d.cells = d.cells[:0] }()
	for _, c := range d.constants {
		d.add(c.column, c.text)
	}
	if fault := d.checkLateCells(sink); fault != nil {
		return report(fault, line, sink)
	}
	if d.Holds == formats.Games {
		return d.finishGame(line, offset, sink)
	}
	d.record = formats.NewRecord(line, offset)
	if fault := d.readRecord(sink); fault != nil {
		return report(fault, line, sink)
	}
	return sink.Record(&d.record)
}

// checkLateCells looks for labels in the columns that the first rows left empty.
func (d *Decoder) checkLateCells(sink formats.Sink) *pgn.Fault {
	const most = 100 // cells that are looked at
	for _, c := range d.cells {
		if !c.watched || isMissing(c.text) || d.looked[c.name] == most || len(d.looked) > 2*maxKeys {
			continue
		}
		d.looked[c.name]++
		if text, stop := d.unreadLabel(c.column, []string{c.text}, false); stop {
			return faultf(contradiction, "%s", text)
		} else if text != "" {
			sink.Warn(text)
		}
	}
	return nil
}

// Drop reports the row as faulty in place of finishing it.
func (d *Decoder) Drop(line int64, fault *pgn.Fault, sink formats.Sink) {
	d.cells, fault.Line = d.cells[:0], line
	sink.Skip(fault)
}

// contradiction is the reason of a fault that casts doubt on the rows before it.
const contradiction = "contradiction"

func report(fault *pgn.Fault, line int64, sink formats.Sink) error {
	fault.Line = line
	if fault.Reason == contradiction {
		return fault
	}
	sink.Skip(fault)
	return nil
}

// text returns the row's cell of a role, or "".
func (d *Decoder) text(r role) string {
	for _, c := range d.cells {
		if c.role == r {
			return c.text
		}
	}
	return ""
}
