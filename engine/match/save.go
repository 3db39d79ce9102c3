package match

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// journaled returns the games in a phase's journals from one up to another. It
// fails if a journal ends in half a game, as on a full disk.
func (e *event) journaled(w *stage.Work, phase string, from, to int) games {
	return func(visit func(*game) error) error {
		for n := from; n < to; n++ {
			if err := stage.ReadJournal(w, phase, n, e.decoding(visit)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (e *event) decoding(visit func(*game) error) func(*entry) error {
	return func(stored *entry) error {
		g, err := stored.game()
		if err != nil {
			return err
		}
		e.seat(g)
		return visit(g)
	}
}

// save writes the games to the outputs, and sums them up.
func (e *event) save(ctx context.Context, all games) (summary Summary, err error) {
	counted := e.distinct(all, &summary)
	var inDataset, inFile *Written
	if e.Dataset != "" {
		inDataset, err = e.appendRows(ctx, counted)
	}
	if err == nil && e.Out.Path != "" {
		target := e.target(all)
		target.Checked = true
		err = target.Write(func(w io.Writer) (err error) {
			inFile, err = e.write(w, counted)
			return err
		})
	}
	if err != nil {
		return Summary{}, err
	}
	summary.InDataset, summary.InFile = inDataset, inFile
	return summary, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// stream is save for a pipe, which gets each game as it ends. It keeps no journal,
// since what a pipe was sent cannot be taken back to resume.
func (e *event) stream(ctx context.Context) (summary Summary, err error) {
	if e.Dataset != "" {
		return summary, errors.New("games for a dataset cannot go to a pipe or a device as well; name a file")
	}
	if err := e.startOpenings(0); err != nil {
		return summary, err
	}
	file, err := e.Out.Create()
	if err != nil {
		return summary, err
	}
	defer file.Discard()
	asPlayed := func(visit func(*game) error) error {
		return e.playOn(ctx, e.newSchedule(), e.newTally(), func(g *game) error {
			if e.Progress != nil {
				e.Progress(activity, int64(g.number+1), int64(e.Games))
			}
			return cmp.Or(visit(g), file.Flush())
		})
	}
	written, err := e.write(file, e.distinct(asPlayed, &summary))
	summary.InFile = written
	return summary, cmp.Or(err, file.Commit())
}

// target returns Out. It may be replaced without --force if an earlier attempt
// saved it, which shows in its being a prefix of what the games give now.
func (e *event) target(all games) output.Target {
	target := e.Out
	if target.Force {
		return target
	}
	file, err := output.Open(target.Path)
	if err != nil {
		return target
	}
	defer file.Close()
	_, err = e.write(prefixCheck{bufio.NewReader(file)}, e.distinct(all, new(Summary)))
	target.Force = errors.Is(err, errPrefix)
	return target
}

var errPrefix, errNoPrefix = errors.New("a prefix"), errors.New("no prefix")

// A prefixCheck fails with errPrefix once all that it reads has been written to it.
type prefixCheck struct{ saved *bufio.Reader }

func (p prefixCheck) Write(data []byte) (int, error) {
	saved := make([]byte, len(data))
	if _, err := io.ReadFull(p.saved, saved); err != nil || !bytes.Equal(saved, data) {
		return 0, errNoPrefix
	}
	if _, err := p.saved.Peek(1); errors.Is(err, io.EOF) {
		return 0, errPrefix
	}
	return len(data), nil
}
