package collections

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/extsort"
)

// noteCopy remembers a later line of the walker's group, for the log.
func (w *walker) noteCopy(line []byte) {
	if !w.opts.SameMoves || w.opts.CopyLog == nil {
		return
	}
	if w.distinct == nil {
		w.distinct = map[string]bool{w.bestLine(): true}
	}
	start := w.season.start[:]
	w.distinct[string(start)+string(line[len(start):])] = true
}

func (w *walker) bestLine() string { return string(appendFinalLine(nil, w.best, w.opts.Reverse)) }

// logCopies lists the lines of a group that held different ones. The record
// starts like the group's final record, so the log has the output's order.
func (w *walker) logCopies() error {
	distinct := w.distinct
	w.distinct = nil
	if len(distinct) < 2 {
		return nil
	}
	_, keyLength := cutLength(w.best)
	record := slices.Clone(w.best[:keyLength+rankSize])
	best := w.bestLine()
	for _, line := range slices.Sorted(maps.Keys(distinct)) {
		verdict, at := "DISCARD ", 0
		if line == best {
			verdict = "KEEP "
		}
		if i := strings.Index(line, whiteTag); i >= 0 {
			at = i + len(whiteTag)
		}
		record = append(record, line[:at]+verdict+line[at:]+"\n"...)
	}
	return w.copies.Add(binary.BigEndian.AppendUint32(record, uint32(keyLength)))
}

func writeCopyLog(ctx context.Context, w io.Writer, copies *extsort.Sorter) error {
	sorted, err := copies.Finish()
	if err != nil || w == nil {
		return err
	}
	it := sorted.Range(ctx, nil, nil)
	defer it.Close()
	buffered := bufio.NewWriter(w)
	for it.Next() {
		record, keyLength := cutLength(it.Record())
		if _, err := buffered.Write(record[keyLength+rankSize:]); err != nil {
			return err
		}
	}
	return cmp.Or(it.Err(), buffered.Flush())
}
