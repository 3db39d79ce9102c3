package input

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
)

// maxPipedArchive bounds a zip or 7z archive that comes as a stream. Its index is at
// its end, so it has to be held in memory.
const maxPipedArchive = 128 << 20

// An Entry is where a member lies in its archive. With it a member of a zip or tar
// archive is opened without the others, of which there may be a million.
type Entry struct {
	// Archive is "tar", "7z" or packedTar, and "" for zip.
	Archive  string `json:"archive,omitempty"`
	Offset   int64  `json:"offset"` // in 7z, the member's number
	Packed   int64  `json:"packed"` // its size in the archive
	Deflated bool   `json:"deflated"`
	CRC32    uint32 `json:"crc32"`
	Last     bool   `json:"last,omitempty"` // no later member is a source
}

// An archiveFound is the error of opening an archive as if it were one stream.
type archiveFound struct {
	format string
	packed bool // it lies within compression
}

func (e archiveFound) Unwrap() error { return errors.ErrUnsupported }
func (e archiveFound) Error() string {
	return "this " + e.format + " file can be read only by its path; unpack what is around it"
}

// addArchive appends the members of s.
func (l *lister) addArchive(s Source, found archiveFound) error {
	before := len(l.sources)
	var err error
	if found.format == "tar" {
		err = l.addTar(s, found.packed)
	} else if err = s.holdIfStreamed(found.format); err == nil && found.format == "7z" {
		err = l.add7z(s)
	} else if err == nil {
		err = l.addZip(s)
	}
	if err != nil {
		return err
	}
	members, seen := l.sources[before:], map[string]bool{}
	for i, member := range members {
		if seen[member.Name()] {
			// With two members of one name, a file name and a line would not identify a record.
			return fmt.Errorf("%s holds two entries named %s; unpack them under different names", s.Path, member.Member)
		}
		seen[member.Name()], members[i].Entry.Last = true, i == len(members)-1
	}
	return nil
}

func hiddenMember(name string) bool { return slices.ContainsFunc(strings.Split(name, "/"), hidden) }

// addMember appends s, a member with the given content, or passes it over.
func (l *lister) addMember(s Source, content io.Reader) error {
	err := l.identifyFrom(&s, io.NopCloser(content))
	return l.addIdentified(s, false, err)
}

// holdIfStreamed reads an archive into memory if it cannot be read by ranges.
func (s *Source) holdIfStreamed(format string) error {
	if s.Remote != nil && (!s.Remote.seekable() || s.Remote.Encoding == "gzip") {
		whole := s.download(0, -1)
		defer whole.Close()
		if err := s.pipeArchive(whole); err != nil {
			return err
		}
	}
	if s.pipe == nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(s.pipe, maxPipedArchive+1))
	if err != nil {
		return readError(s.Path, format, err)
	}
	if len(data) > maxPipedArchive {
		return fmt.Errorf("%s: a %s archive of over %d MiB cannot come through a pipe or from a server without ranges; give it as a file", s.Path, format, maxPipedArchive>>20)
	}
	s.Size, s.pipe = int64(len(data)), nil
	s.data = io.NewSectionReader(bytes.NewReader(data), 0, s.Size)
	return nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (s Source) openMember() (io.ReadCloser, error) {
	if s.Entry.Archive == packedTar || s.Entry.Archive == "7z" {
		return s.openSolidMember()
	}
	archive, closer, err := s.openArchive()
	if err != nil {
		return nil, err
	}
	return readCloser{s.Entry.open(archive, s.Size), closer}, nil
}

func (s Source) openArchive() (io.ReaderAt, io.Closer, error) {
	if s.data != nil {
		return s.data, io.NopCloser(nil), nil
	}
	file, err := s.OpenAt()
	return file, file, err
}

var errChecksum = errors.New("its size or checksum is wrong")

// check returns a reader that compares a member with its size, and with its checksum
// if the archive has one.
func (e Entry) check(content io.Reader, size int64) io.Reader {
	return &memberReader{content: content, left: size, want: e.CRC32, summed: e.Archive == "" || e.CRC32 != 0}
}

type memberReader struct {
	content   io.Reader
	left      int64
	summed    bool
	sum, want uint32
}

func (r *memberReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	r.left -= int64(n)
	if r.summed {
		r.sum = crc32.Update(r.sum, crc32.IEEETable, p[:n])
	}
	if ended := err != nil && !failed(err); r.left < 0 || ended && (r.left > 0 || r.sum != r.want) {
		err = errChecksum
	}
	return n, err
}
