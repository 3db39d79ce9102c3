package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/xlsx"
)

// Each sheet of a workbook is a source of its own, whose content is CSV. Each holds
// the whole file in memory while it is read, so the limits bound both memory and time.
const (
	maxWorkbook = 256 << 20
	maxSheets   = 256
)

// officeFormat tells Office and OpenDocument files from other zip archives, by the name
// of the first member. An OpenDocument file has no format here, so it is one stream.
func officeFormat(head []byte) (format string, ok bool) {
	const nameOffset = 30
	begins := func(name string) bool {
		return len(head) > nameOffset && strings.HasPrefix(string(head[nameOffset:]), name)
	}
	if slices.ContainsFunc([]string{"[Content_Types].xml", "_rels/", "docProps/", "customXml/", "xl/"}, begins) {
		return "xlsx", true
	}
	return "", begins("mimetypeapplication/")
}

func openWorkbook(r *Reader) (*xlsx.Workbook, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxWorkbook+1))
	if err != nil {
		return nil, err
	}
	book, err := xlsx.Open(bytes.NewReader(data), int64(len(data)))
	switch {
	case len(data) > maxWorkbook || errors.Is(err, xlsx.ErrTooLarge) || err == nil && len(book.Sheets) > maxSheets:
		return nil, fmt.Errorf("%s: a workbook may have %d MiB, %d MiB of strings and %d sheets; save it as CSV",
			r.name, maxWorkbook>>20, xlsx.MaxPart>>20, maxSheets)
	case errors.Is(err, xlsx.ErrNoWorkbook):
		return nil, refusedError{r.name, Refusal{What: "an Office file other than xlsx", Advice: "save its games as PGN, or its table as xlsx or CSV"}}
	case err != nil:
		return nil, readError(r.name, "xlsx", err)
	}
	return book, nil
}

func (l *lister) addWorkbook(s Source, named bool) error {
	if s.pipe != nil {
		if err := s.holdIfStreamed("xlsx"); err != nil {
			return err
		}
	}
	r, err := s.open(readOptions{keepArchive: true})
	if err != nil {
		return err
	}
	defer r.Close()
	book, err := openWorkbook(r)
	if err != nil {
		return l.keep(s, named, err)
	}
	for _, s.Sheet = range book.Sheets {
		table, err := book.CSV(s.Sheet)
		if err == nil {
			err = l.identifyContent(&s, &Reader{name: s.Name(), unpacked: table, format: "xlsx"})
		} else {
			err = readError(s.Name(), "xlsx", err)
		}
		if err := l.keep(s, false, err); err != nil {
			return err
		}
	}
	return nil
}

// turnTo makes r, which yields a workbook, yield one of its sheets.
func (r *Reader) turnTo(sheet string) error {
	book, err := openWorkbook(r)
	if err != nil {
		return err
	}
	r.format, r.plain = "xlsx", false
	if r.unpacked, err = book.CSV(sheet); err != nil {
		return readError(r.name, r.format, err)
	}
	return nil
}
