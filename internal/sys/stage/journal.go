package stage

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

const journalSuffix = ".journal"

// flushInterval bounds both the work that a power cut can lose and the rate of syncs.
const flushInterval = 250 * time.Millisecond

var errTorn = errors.New("cut off or damaged")

// A Journal holds a task's results, a line of JSON each.
//
// A local job has the folder to itself, so its journal is appended to in place,
// and the task resumes after the last whole entry. On a cluster a task may run
// twice at once, so there the journal appears whole or not at all.
type Journal[Entry any] struct {
	// Flushed, if set, is called whenever the entries so far have been written.
	Flushed func() error

	inPlace *os.File
	whole   *atomicfile.File
	pending bytes.Buffer
	flushed time.Time
}

func (w *Work) journalPath(phase string, n int) string {
	return w.Path(phase, fmt.Sprintf("%06d%s", n, journalSuffix))
}

// OpenJournal opens journal n of a phase, where n is usually the task. It hands
// replay the entries that an earlier attempt left, which the task then skips.
func OpenJournal[Entry any](w *Work, phase string, n int, replay func(*Entry) error) (j *Journal[Entry], err error) {
	j = new(Journal[Entry])
	if !w.local.Journaled {
		j.whole, err = atomicfile.Create(w.journalPath(phase, n))
		return j, err
	}
	if j.inPlace, err = os.OpenFile(w.journalPath(phase, n), os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	size, err := scanEntries(j.inPlace, replay)
	if errors.Is(err, errTorn) { // a kill came in the middle of an entry
		err = j.inPlace.Truncate(size)
	}
	if err == nil {
		_, err = j.inPlace.Seek(size, io.SeekStart)
	}
	if err != nil {
		j.inPlace.Close()
		return nil, err
	}
	return j, nil
}

// Add appends an entry, which in a local job outlasts a kill at once.
func (j *Journal[Entry]) Add(entry *Entry) error {
	line, err := marshal(entry)
	if err != nil {
		return err
	}
	j.pending.Write(append(line, '\n'))
	switch {
	case j.Due():
		return j.flush()
	case j.inPlace != nil: // the next entry may be minutes away
		_, err = j.pending.WriteTo(j.inPlace)
	}
	return err
}

// Due reports whether the next Add will flush. A task that gathers several
// results in an entry should end the entry then.
func (j *Journal[Entry]) Due() bool { return time.Since(j.flushed) >= flushInterval }

func (j *Journal[Entry]) flush() (err error) {
	if j.whole != nil {
		_, err = j.pending.WriteTo(j.whole)
	} else {
		_, err = j.pending.WriteTo(j.inPlace)
		err = cmp.Or(err, j.inPlace.Sync())
	}
	j.flushed = time.Now()
	if err != nil || j.Flushed == nil {
		return err
	}
	return j.Flushed()
}

// Close ends the journal. failure is the error of the task's work, or nil. Close
// returns failure if there is one, and otherwise its own error.
func (j *Journal[Entry]) Close(failure error) error {
	err := cmp.Or(failure, j.flush())
	if j.whole == nil {
		return cmp.Or(err, j.inPlace.Close())
	}
	defer j.whole.Discard()
	if err != nil {
		return err
	}
	return j.whole.Commit()
}

// ReadJournal hands visit the entries of a closed journal.
func ReadJournal[Entry any](w *Work, phase string, n int, visit func(*Entry) error) error {
	file, err := os.Open(w.journalPath(phase, n))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = scanEntries(file, visit)
	if errors.Is(err, errTorn) {
		return &fs.PathError{Op: "read", Path: file.Name(), Err: err}
	}
	return err
}

// scanEntries returns the size of the entries that it read.
func scanEntries[Entry any](r io.Reader, visit func(*Entry) error) (size int64, err error) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return size, nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return size, err
		}
		entry := new(Entry)
		if err != nil || unmarshal(line, entry) != nil {
			return size, errTorn
		}
		if err := visit(entry); err != nil {
			return size, err
		}
		size += int64(len(line))
	}
}

// Remember stores value under a name in the first attempt at a job, and returns that
// stored value in every attempt.
func Remember[T any](w *Work, name string, value T) (first T, err error) {
	path := w.Path(name + ".remembered")
	err = readJSON(path, &first)
	if errors.Is(err, fs.ErrNotExist) {
		return value, writeJSON(path, value)
	}
	return first, err
}
