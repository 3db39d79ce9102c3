package mine

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"
)

// recordFile appends records to one of the user's files, which it creates at
// the first record. A resumed job hands it every record again, and it writes
// those that the file lacks. Going by content keeps that right whatever else
// was appended in between, and it never has to cut a file short.
type recordFile struct {
	path    string
	ending  string // of every record
	present map[xxh3.Uint128]int
	tail    []byte // what follows the file's last whole record
	unended bool   // the file stops in the middle of a record, whoever wrote it
	pending bytes.Buffer
	file    *os.File
}

// sizeOf returns the size of a file, and 0 if there is none.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// openRecordFile notes the records from the offset at which the job began.
func openRecordFile(path, ending string, began int64) (*recordFile, error) {
	r := &recordFile{path: path, ending: ending, present: map[xxh3.Uint128]int{}}
	size := sizeOf(path)
	if size == 0 {
		return r, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if began > size { // the file has been replaced
		began = 0
	}
	end := make([]byte, min(size, int64(len(ending))))
	if _, err := file.ReadAt(end, size-int64(len(end))); err != nil {
		return nil, err
	}
	r.unended = string(end) != ending
	return r, r.scan(bufio.NewReader(io.NewSectionReader(file, began, size-began)))
}

func (r *recordFile) scan(text *bufio.Reader) error {
	for {
		line, err := text.ReadBytes('\n')
		r.tail = append(r.tail, line...)
		if err != nil {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		// In PGN, the blank line after the tags does not end the record.
		if bytes.HasSuffix(r.tail, []byte(r.ending)) && !bytes.HasSuffix(r.tail, []byte("]\n\n")) {
			r.present[recordKey(r.tail)]++
			r.tail = r.tail[:0]
		}
	}
}

func recordKey(record []byte) xxh3.Uint128 { return xxh3.Hash128(bytes.TrimSpace(record)) }

// add queues a record for flush, unless the file holds it from before.
func (r *recordFile) add(record []byte) {
	if r.path == "" {
		return
	}
	if key := recordKey(record); r.present[key] > 0 {
		r.present[key]--
		return
	}
	if rest, torn := bytes.CutPrefix(record, r.tail); torn && len(r.tail) > 0 {
		record = rest
	} else if r.unended {
		r.pending.WriteString(r.ending)
	}
	r.tail, r.unended = nil, false
	r.pending.Write(record)
}

func (r *recordFile) flush() (err error) {
	if r.pending.Len() == 0 {
		return nil
	}
	if r.file == nil {
		if r.file, err = os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
			return err
		}
	}
	_, err = r.pending.WriteTo(r.file)
	return err
}

// close syncs the file, since the journal is deleted next.
func (r *recordFile) close() error {
	if r.file == nil {
		return nil
	}
	file := r.file
	r.file = nil
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return errors.Join(file.Sync(), file.Close())
	}
	return file.Close()
}

// checkWritable fails now, not after hours of search, if path cannot be appended to.
func checkWritable(path string) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
