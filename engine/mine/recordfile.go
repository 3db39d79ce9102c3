package mine

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	outputs "github.com/chessmill/chessmill/internal/sys/output"
)

// recordFile appends records to one of the user's files, which it creates at
// the first record. A resumed job hands it every record again, and it writes
// those that the file lacks. Going by content keeps that right whatever else
// was appended in between, and it never has to cut off what was there.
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
	end, err := r.lastBytes(file, size)
	if err != nil {
		return nil, fmt.Errorf("cannot add to %s, which is cut off or damaged: %w", path, err)
	}
	r.unended = len(end) > 0 && string(end) != ending
	if began == size {
		return r, nil
	}
	added, err := outputs.Unpack(path, io.NewSectionReader(file, began, size-began))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, r.scan(bufio.NewReader(added))
}

func (r *recordFile) compressed() bool { return outputs.Uncompressed(r.path) != r.path }

// lastBytes returns as many as an ending has. It reads a compressed file whole,
// as nothing could be read that is appended to a damaged one.
func (r *recordFile) lastBytes(file *os.File, size int64) (end []byte, err error) {
	from := max(size-int64(len(r.ending)), 0)
	if r.compressed() {
		from = 0
	}
	text, err := outputs.Unpack(r.path, io.NewSectionReader(file, from, size-from))
	for block := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = text.Read(block)
		end = append(end, block[max(n-len(r.ending), 0):n]...)
		end = end[max(len(end)-len(r.ending), 0):]
	}
	if errors.Is(err, io.EOF) {
		return end, nil
	}
	return nil, err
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

// flush leaves the records of a compressed file until there are enough to
// compress well. The journal has them meanwhile.
func (r *recordFile) flush() error {
	const enough = 256 << 10
	if r.compressed() && r.pending.Len() < enough {
		return nil
	}
	return r.write()
}

func (r *recordFile) write() (err error) {
	if r.pending.Len() == 0 {
		return nil
	}
	if r.file == nil {
		if r.file, err = os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
			return err
		}
	}
	defer r.pending.Reset()
	n, err := r.file.Write(outputs.Pack(r.path, r.pending.Bytes()))
	if err != nil && n > 0 && r.compressed() { // unlike half a record, half a stream cannot be completed
		err = errors.Join(err, os.Truncate(r.path, sizeOf(r.path)-int64(n)))
	}
	return err
}

// close syncs the file, since the journal is deleted next.
func (r *recordFile) close() error {
	err := r.write()
	if r.file == nil {
		return err
	}
	file := r.file
	r.file = nil
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
		err = errors.Join(err, file.Sync())
	}
	return errors.Join(err, file.Close())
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
