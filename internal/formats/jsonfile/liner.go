package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A shape says where in a file the records are.
type shape struct {
	lines bool   // one on each
	array bool   // in arrays at the top
	key   string // in arrays under this key of the objects at the top
}

// partsOfRecords are the keys whose arrays of objects belong to one record.
var partsOfRecords = []string{"evals", "evaluations", "analysis", "searches", "pvs", "moves", "plies", "lines", "players"}

func shapeOf(head []byte) shape {
	head = trim(head)
	first, rest, _ := bytes.Cut(head, []byte{'\n'})
	if bytes.HasPrefix(head, []byte{'['}) {
		// An array on each line is a row, unless it holds the records.
		inner := trim(first[1:])
		isRow := len(rest) > 0 && json.Valid(first) && !bytes.HasPrefix(inner, []byte{'{'}) && !bytes.HasPrefix(inner, []byte{'['})
		return shape{lines: isRow, array: !isRow}
	}
	decoder := json.NewDecoder(bytes.NewReader(head))
	var records string // the first key that may hold them
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err != nil {
			break
		}
		value := bytes.TrimLeft(head[decoder.InputOffset():], " \t\r\n:")
		holdsObjects := bytes.HasPrefix(value, []byte{'['}) && bytes.HasPrefix(trim(value[1:]), []byte{'{'})
		name, _ := key.(string)
		if bytes.HasPrefix(value, []byte{'"'}) && (strings.EqualFold(name, "fen") || columns.NamesGames(name)) && records != "games" {
			records = "" // this object is itself a record
			break
		} else if records == "" && holdsObjects && !slices.Contains(partsOfRecords, strings.ToLower(name)) {
			records = name
		}
		err = decoder.Decode(new(json.RawMessage))
	}
	if records != "" {
		return shape{key: records}
	}
	return shape{lines: bytes.HasSuffix(trim(first), []byte{'}'}) || bytes.HasPrefix(rest, []byte{'{'})}
}

// A liner reads JSON of any other shape as one record a line.
type liner struct {
	shape
	explain func(error) error
	source  *io.LimitedReader
	decoder *json.Decoder

	inObject, inArray bool
	record            json.RawMessage
	unread            []byte
}

func newLiner(r io.Reader, s shape) *liner {
	l := &liner{shape: s, source: &io.LimitedReader{R: r}, explain: func(err error) error { return err }}
	l.decoder = json.NewDecoder(l.source)
	return l
}

func (l *liner) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		l.source.N = input.MaxRecord
		if err := l.step(); err != nil {
			return 0, l.describe(err)
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// step reads a record, or a token or value on the way to one.
func (l *liner) step() error {
	switch more := l.decoder.More(); {
	case more && (l.inArray || !l.array && l.key == ""):
		if err := l.decoder.Decode(&l.record); err != nil {
			return err
		}
		for i, c := range l.record {
			l.record[i] = max(c, ' ') // outside strings, where they are escaped
		}
		l.unread = append(l.record, '\n')
		return nil
	case more && l.inObject:
		key, err := l.decoder.Token()
		if err != nil {
			return err
		}
		if key != l.key {
			return l.decoder.Decode(&l.record)
		}
	}
	token, err := l.decoder.Token()
	switch token {
	case json.Delim('{'), json.Delim('}'):
		l.inObject = token == json.Delim('{')
	case json.Delim('['), json.Delim(']'):
		l.inArray = token == json.Delim('[')
	}
	return err
}

func (l *liner) describe(err error) error {
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	atEnd := errors.Is(err, io.EOF)
	switch offset := l.decoder.InputOffset(); {
	case l.source.N <= 0:
		return l.explain(fmt.Errorf("the record at byte %d has more than %d MiB", offset, input.MaxRecord>>20))
	case errors.Is(err, io.ErrUnexpectedEOF), atEnd && (l.inArray || l.inObject):
		return l.explain(fmt.Errorf("the JSON is %w: it ends within the value at byte %d", input.ErrDamaged, offset))
	case isSyntax:
		return l.explain(fmt.Errorf("the JSON is %w after byte %d: %w", input.ErrDamaged, offset, err))
	}
	return err
}
