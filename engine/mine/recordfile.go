package mine

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/zeebo/xxh3"

	outputs "github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// recordFile appends records to one of the user's files, which it creates at
// the first record. It writes only those that the file lacks, so a job that is
// resumed or typed again doubles none, whatever else was appended in between.
type recordFile struct {
	path   string
	ending string // of every record
	// ignored, if set, matches the parts in which two copies of a record may differ.
	ignored *regexp.Regexp

	present map[xxh3.Uint128]int
	known   int64  // records that add found present
	tail    []byte // what follows the file's last whole record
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

// load notes the records that the file has.
func (r *recordFile) load() error {
	r.present = map[xxh3.Uint128]int{}
	if sizeOf(r.path) == 0 {
		return nil
	}
	file, err := os.Open(r.path)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := outputs.Unpack(r.path, file)
	if err == nil {
		err = r.scan(bufio.NewReader(plain))
	}
	if err != nil {
		return fmt.Errorf("cannot add to %s, which is cut off or damaged: %w", r.path, err)
	}
	return nil
}

func (r *recordFile) compressed() bool { return outputs.Uncompressed(r.path) != r.path }

func (r *recordFile) scan(lines *bufio.Reader) error {
	for {
		line, err := lines.ReadBytes('\n')
		line = bytes.TrimPrefix(line, []byte(text.BOM))
		if cut, ok := bytes.CutSuffix(line, []byte("\r\n")); ok {
			line = append(cut, '\n')
		}
		r.tail = append(r.tail, line...)
		if err != nil {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		// In PGN, the blank line after the tags does not end the record.
		ended := bytes.HasSuffix(r.tail, []byte(r.ending)) && !bytes.HasSuffix(r.tail, []byte("]\n\n"))
		if ended || string(r.tail) == "\n" {
			r.present[r.key(r.tail)]++
			r.tail = r.tail[:0]
		}
	}
}

func (r *recordFile) key(record []byte) xxh3.Uint128 {
	if r.ignored != nil {
		record = r.ignored.ReplaceAll(record, nil)
	}
	return xxh3.Hash128(bytes.TrimSpace(record))
}

// add queues a record for flush, unless the file holds it from before.
func (r *recordFile) add(record []byte) {
	if r.path == "" {
		return
	}
	if key := r.key(record); r.present[key] > 0 {
		r.present[key]--
		r.known++
		return
	}
	if rest, torn := bytes.CutPrefix(record, r.tail); torn {
		record = rest
	} else {
		r.pending.WriteString(r.ending)
	}
	r.tail = nil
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
