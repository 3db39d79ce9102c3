package puzzle

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/theme"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// headBytes is how far into a file its header or first puzzle must come.
const headBytes = 64 << 10

// A table is a CSV of puzzles, as Lichess or a spreadsheet saved it.
type table struct {
	rows                                *csv.Reader
	skipped                             int // lines before the reader's first
	header                              []string
	id, fen, moves, themes, url, rating int // columns; id, url and rating may be -1
}

// openTable passes over a title, to the first line that is a header or a puzzle.
func openTable(r io.Reader) (*table, error) {
	buffered := bufio.NewReaderSize(text.NewReader(r), headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(head, '\r') >= 0 && bytes.IndexByte(head, '\n') < 0 {
		return openTable(returnsAsNewlines{buffered})
	}
	t, offset := &table{}, 0
	for line := range strings.Lines(string(head)) {
		for _, separator := range ",;\t|" {
			cells, _ := newReader(strings.NewReader(line), separator).Read()
			if t.setColumns(cells) {
				_, err := buffered.Discard(offset)
				t.rows = newReader(buffered, separator)
				return t, err
			}
		}
		t.skipped, offset = t.skipped+1, offset+len(line)
	}
	return nil, errors.New("not a CSV of puzzles: it needs the columns FEN and Moves, or Lichess's without a header")
}

// returnsAsNewlines reads a file whose lines end in CR alone, as a Mac's spreadsheet may save it.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
	return rows
}

func column(header []string, name string) int {
	plain := strings.NewReplacer(" ", "", "_", "")
	return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(plain.Replace(cell), name) })
}

// setColumns finds the columns in a header. If cells are a puzzle instead, it assumes Lichess's order.
func (t *table) setColumns(cells []string) bool {
	if column(cells, "FEN") < 0 || column(cells, "Moves") < 0 {
		// A first row with a broken FEN must not pass for a title.
		if len(cells) < 3 || strings.Count(cells[1], "/") != 7 && (len(cells) < len(Header)-1 || cells[2] == "") {
			return false
		}
		cells = slices.Concat(Header, []string{"DailyDate"})[:min(max(len(cells), len(Header)), len(Header)+1)]
	}
	if column(cells, "Themes") < 0 {
		cells = append(cells, "Themes")
	}
	t.header, t.id, t.url, t.rating = cells, column(cells, "PuzzleId"), column(cells, "GameUrl"), column(cells, "Rating")
	t.fen, t.moves, t.themes = column(cells, "FEN"), column(cells, "Moves"), column(cells, "Themes")
	return true
}

// next returns the next row that is neither blank nor a header, with a cell for each column.
func (t *table) next() (row []string, line int64, err error) {
	for {
		if row, err = t.rows.Read(); err != nil {
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				err = fmt.Errorf("line %d: %w", t.skipped+syntax.StartLine, syntax.Err)
			}
			return nil, 0, err
		}
		row[0] = strings.TrimPrefix(row[0], text.BOM)
		row = append(row, make([]string, max(len(t.header)-len(row), 0))...)
		if strings.TrimSpace(strings.Join(row, "")) != "" && !strings.EqualFold(strings.TrimSpace(row[t.fen]), "FEN") {
			n, _ := t.rows.FieldPos(0)
			return row, int64(t.skipped + n), nil
		}
	}
}

func (t *table) parse(row []string) (p *Puzzle, err error) {
	p = new(Puzzle)
	if p.Before, err = board.ParseFEN(strings.TrimSpace(row[t.fen])); err != nil {
		return nil, err
	}
	position := p.Before
	for word := range strings.FieldsSeq(row[t.moves]) {
		m, err := position.ParseUCI(strings.ToLower(word))
		if err != nil {
			return nil, fmt.Errorf("%.20q: %w", word, err)
		}
		p.Moves = append(p.Moves, m)
		position.Play(m)
	}
	if len(p.Moves) == 0 || len(p.Moves)%2 == 1 {
		return nil, fmt.Errorf("a puzzle begins with the opponent's move and ends with the solver's, but this has %d half-moves", len(p.Moves))
	}
	p.Themes = theme.Update(strings.Fields(row[t.themes]), theme.Of(p.Before, p.Moves))
	if t.id >= 0 {
		p.ID = strings.TrimSpace(row[t.id])
	}
	if t.rating >= 0 {
		p.Rating, _ = strconv.Atoi(strings.TrimSpace(row[t.rating]))
	}
	if t.url >= 0 {
		p.URL = row[t.url]
	}
	return p, nil
}
