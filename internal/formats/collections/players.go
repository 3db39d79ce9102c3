package collections

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/extsort"
)

const (
	whiteTag = `[White "`
	blackTag = `[Black "`

	// countSuffix ends a name's record: a zero byte, which keeps the names in
	// byte order, and the count.
	countSuffix = 1 + 8
	// nameCost is about what a name takes in a map, in bytes.
	nameCost = 128
)

// PlayerOptions shorten the output of Players.
type PlayerOptions struct {
	// NamesOnly leaves out the counts.
	NamesOnly bool
	// SharedSurnames keeps only neighbours with one surname: often one player,
	// spelled in several ways.
	SharedSurnames bool
}

// Players writes the names in PGN or .lpgn input in byte order, each with its
// number of games, and returns how many it wrote. A name without a comma is
// marked with "@ ".
func Players(ctx context.Context, w io.Writer, in Input, opts PlayerOptions) (names int64, err error) {
	texts, err := in.open(ctx, wantGames)
	if err != nil {
		return 0, err
	}
	defer texts.close()
	sorter := texts.newSorter(50)
	defer sorter.Close()
	if err := countNames(ctx, texts, sorter); err != nil {
		return 0, err
	}
	sorted, err := sorter.Finish()
	if err != nil {
		return 0, err
	}
	it := sorted.Range(ctx, nil, nil)
	defer it.Close()

	list := playerList{PlayerOptions: opts, w: bufio.NewWriter(w)}
	for more := it.Next(); more; {
		p := player{name: string(nameOf(it.Record()))}
		for ; more && string(nameOf(it.Record())) == p.name; more = it.Next() {
			p.games += binary.BigEndian.Uint64(it.Record()[len(p.name)+1:])
		}
		list.add(p)
	}
	return list.written, cmp.Or(it.Err(), list.w.Flush())
}

func nameOf(record []byte) []byte { return record[:len(record)-countSuffix] }

// countNames counts in a map for each worker, which it empties into the sort
// whenever it outgrows its share of the memory.
func countNames(ctx context.Context, texts *texts, sorter *extsort.Sorter) error {
	counters := make([]nameCounter, texts.Threads)
	for i := range counters {
		counters[i] = nameCounter{counts: map[string]*uint64{}, writer: sorter.NewWriter(ctx)}
	}
	limit := int(texts.Memory / 4 / nameCost / int64(texts.Threads))
	err := pipeline{
		read: func(c *chunk) error { return texts.read(ctx, c, cutAnywhere) },
		work: func(worker int, c *chunk) error {
			counter := counters[worker]
			for line := range eachLine(c.text) {
				counter.count(line, whiteTag)
				counter.count(line, blackTag)
			}
			if len(counter.counts) > limit {
				return counter.empty()
			}
			return nil
		},
	}.run(ctx, texts.Threads)
	for _, counter := range counters {
		if err == nil {
			err = cmp.Or(counter.empty(), counter.writer.Flush())
		}
	}
	return err
}

type nameCounter struct {
	counts map[string]*uint64 // a pointer, so that counting does not copy the name
	writer *extsort.Writer
}

func (n nameCounter) count(line []byte, tag string) {
	before, rest, _ := bytes.Cut(line, []byte(tag))
	name, _, found := bytes.Cut(rest, []byte{'"'})
	if !found {
		return
	}
	if bytes.HasSuffix(before, []byte(headerTag)) {
		name = unescape(name)
	}
	if count := n.counts[string(name)]; count != nil {
		*count++
	} else {
		n.counts[string(name)] = new(uint64(1))
	}
}

func (n nameCounter) empty() error {
	var record []byte
	for name, count := range n.counts {
		record = binary.BigEndian.AppendUint64(append(append(record[:0], name...), 0), *count)
		if err := n.writer.Add(record); err != nil {
			return err
		}
	}
	clear(n.counts)
	return nil
}

type player struct {
	name  string
	games uint64
}

func (p player) surname() string {
	surname, _, _ := strings.Cut(p.name, ",")
	return surname
}

// A playerList prints players, which come in order.
type playerList struct {
	PlayerOptions
	w               *bufio.Writer // keeps the first error for Flush
	written         int64
	previous        *player
	previousWritten bool
}

func (l *playerList) add(p player) {
	shared := l.previous != nil && l.previous.surname() == p.surname()
	wanted := shared || !l.SharedSurnames
	if shared && !l.previousWritten {
		l.print(*l.previous)
	}
	if wanted {
		l.print(p)
	}
	l.previous, l.previousWritten = &p, wanted
}

func (l *playerList) print(p player) {
	l.written++
	if !strings.Contains(p.name, ",") {
		p.name = "@ " + p.name
	}
	if l.NamesOnly {
		fmt.Fprintln(l.w, p.name)
	} else {
		fmt.Fprintf(l.w, "%s: %d\n", p.name, p.games)
	}
}
