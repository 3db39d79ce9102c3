package collections

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
)

const (
	maxListSize = 256 << 20
	// separators can stand between Event and Site after a leading @. The
	// tournaments tool takes the first that the Event does not hold.
	separators = "#|!$%&*+/:;<=>?^_~\\`\"'(),-.[]{}"
)

// An entry is a line of a list file that is not blank.
type entry struct {
	line int
	text string
}

// readEntries reads a list file as editors save it: UTF-16 or with a byte order
// mark, with any line ends, perhaps with DOS's end-of-file mark.
func readEntries(path string, stdin io.Reader) ([]entry, error) {
	if path != input.Stdin || stdin == nil {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		stdin = file
	}
	source, err := feed.NewFinder(formats.Options{}, nil, nil).FromReader(path, stdin)
	if err != nil {
		return nil, err
	}
	r, err := source.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var all []byte
	decoded := text.NewReader(r)
	for atEOF := false; !atEOF; {
		if len(all) >= maxListSize {
			return nil, fmt.Errorf("%s is over %d MiB; check that it is the list", path, maxListSize>>20)
		}
		if all, atEOF, err = readMore(decoded, all, 4<<10); err != nil {
			return nil, err
		}
	}
	var entries []entry
	number := 0
	for line := range eachLine(all) {
		number++
		line = bytes.TrimRight(line, " \t\x1a")
		if len(line) > 0 {
			entries = append(entries, entry{number, string(line)})
		}
	}
	return entries, nil
}

// A tournament is a line of a list, with Event and Site escaped as in games.
type tournament struct{ year, event, site []byte }

func parseTournament(line string) (t tournament, ok bool) {
	between := "@"
	if len(line) > 1 && line[0] == '@' && strings.Contains(separators, line[1:2]) {
		between, line = line[1:2], line[2:]
	}
	if len(line) < len("yyyy ") || line[4] != ' ' || strings.Trim(line[:4], "0123456789") != "" {
		return t, false
	}
	event, site, ok := strings.Cut(line[5:], between)
	return tournament{[]byte(line[:4]), appendEscaped(nil, []byte(event)), appendEscaped(nil, []byte(site))}, ok
}

// appendKey appends what lists are looked up by.
func (t tournament) appendKey(dst []byte) []byte {
	return append(append(append(append(dst, t.year...), t.event...), '\n'), t.site...)
}

// String is the tournament as a line of a list.
func (t tournament) String() string {
	event, site := string(unescape(t.event)), string(unescape(t.site))
	if strings.Contains(event+site, "@") {
		for _, between := range separators {
			if !strings.ContainsRune(event, between) {
				return fmt.Sprintf("@%c%s %s%c%s", between, t.year, event, between, site)
			}
		}
	}
	return fmt.Sprintf("%s %s@%s", t.year, event, site)
}

// A List is a set of tournaments to keep or to drop.
type List struct{ keys map[string]bool }

// ReadList reads a file of tournament lines, "yyyy Event@Site".
func ReadList(path string) (*List, error) {
	entries, err := readEntries(path, nil)
	if err != nil {
		return nil, err
	}
	list := &List{keys: map[string]bool{}}
	for _, e := range entries {
		t, ok := parseTournament(e.text)
		if !ok {
			return nil, fmt.Errorf(`%s:%d: %.80q is not a tournament; write "yyyy Event@Site", as "tournaments -b" prints it`, path, e.line, e.text)
		}
		list.keys[string(t.appendKey(nil))] = true
	}
	return list, nil
}

// Fixups rename tournaments and players.
type Fixups struct {
	tournaments map[string]tournament
	players     map[string][]byte
}

// ReadFixups reads a file of pairs of lines, before and after: two tournament
// lines or two players' names.
func ReadFixups(path string) (*Fixups, error) {
	entries, err := readEntries(path, nil)
	if err != nil {
		return nil, err
	}
	f := &Fixups{tournaments: map[string]tournament{}, players: map[string][]byte{}}
	for ; len(entries) >= 2; entries = entries[2:] {
		before, after := entries[0], entries[1]
		from, isTournament := parseTournament(before.text)
		to, ok := parseTournament(after.text)
		switch {
		case ok != isTournament:
			return nil, fmt.Errorf(`%s:%d: %.80q cannot replace %.80q of line %d; a pair is two tournaments ("yyyy Event@Site") or two players`,
				path, after.line, after.text, before.text, before.line)
		case isTournament:
			addFirst(f.tournaments, from.appendKey(nil), to)
		default:
			addFirst(f.players, appendEscaped(nil, []byte(before.text)), appendEscaped(nil, []byte(after.text)))
		}
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s:%d: %.80q is left over; fixups are pairs of lines, before and after", path, entries[0].line, entries[0].text)
	}
	return f, nil
}

func addFirst[V any](m map[string]V, key []byte, value V) {
	if _, repeated := m[string(key)]; !repeated {
		m[string(key)] = value
	}
}

// RenamesPlayers reports whether any pair is of players' names.
func (f *Fixups) RenamesPlayers() bool { return f != nil && len(f.players) > 0 }
