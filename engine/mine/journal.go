package mine

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/sys/dirlock"
)

// flushInterval bounds both the work that a kill can lose and the rate of syncs.
const flushInterval = 250 * time.Millisecond

// journalFormat is part of every job's key, so a journal of another format is never read.
const journalFormat = 1

// jobKey names a job by everything that decides its results.
func jobKey(settings ...any) string {
	text, err := json.Marshal(append(settings, journalFormat))
	if err != nil {
		panic(err) // the settings are plain values
	}
	return fmt.Sprintf("%08x", uint32(xxh3.Hash(text)))
}

// A journal holds a job's results so far, a line of JSON each, so that the job
// can go on after a kill. It is only ever appended to.
type journal[Entry any] struct {
	dir     string
	unlock  func()
	file    *os.File
	pending bytes.Buffer
	flushed time.Time
}

// openJournal opens or creates the journal in a folder of its own, and hands
// its entries to replay. What follows the last whole entry was cut short by a
// kill, and is dropped.
func openJournal[Entry any](dir string, replay func(*Entry) error) (_ *journal[Entry], err error) {
	j := &journal[Entry]{dir: dir}
	if j.unlock, err = dirlock.Lock(dir); err != nil {
		return nil, err
	}
	if j.file, err = os.OpenFile(filepath.Join(dir, "journal.jsonl"), os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		j.unlock()
		return nil, err
	}
	size, err := scanEntries(j.file, replay)
	if err == nil || errors.Is(err, errTorn) {
		if err = j.file.Truncate(size); err == nil {
			_, err = j.file.Seek(size, io.SeekStart)
		}
	}
	if err != nil {
		return nil, cmp.Or(err, j.close(true))
	}
	return j, nil
}

var errTorn = errors.New("cut off or damaged")

// scanEntries returns the size of the entries that it read.
func scanEntries[Entry any](r io.Reader, visit func(*Entry) error) (size int64, err error) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return size, nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return size, err
		}
		entry := new(Entry)
		if err != nil || json.Unmarshal(line, entry) != nil {
			return size, errTorn
		}
		if err := visit(entry); err != nil {
			return size, err
		}
		size += int64(len(line))
	}
}

// readEntries reads a whole file of entries.
func readEntries[Entry any](path string, visit func(*Entry) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = scanEntries(file, visit); errors.Is(err, errTorn) {
		return &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return err
}

func (j *journal[Entry]) add(entry *Entry) error { return json.NewEncoder(&j.pending).Encode(entry) }

// due tells whether it is time to flush.
func (j *journal[Entry]) due() bool { return time.Since(j.flushed) >= flushInterval }

func (j *journal[Entry]) flush() error {
	if j.pending.Len() == 0 {
		return nil
	}
	if _, err := j.pending.WriteTo(j.file); err != nil {
		return err
	}
	defer func() { j.flushed = time.Now() }()
	return j.file.Sync()
}

// each reads what has been flushed. Nothing may be added afterwards.
func (j *journal[Entry]) each(visit func(*Entry) error) error {
	_, err := scanEntries(io.NewSectionReader(j.file, 0, 1<<62), visit)
	return err
}

// close keeps the journal for the next attempt if keep is set, and else removes it.
func (j *journal[Entry]) close(keep bool) error {
	err := j.file.Close()
	if j.unlock(); err != nil || keep {
		return err
	}
	return os.RemoveAll(j.dir)
}
