package input

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
)

const (
	packedTar = "packed tar" // a tar archive that can be read only from its start
	tarBlock  = 512
)

// isTarHeader goes by the checksum, as the oldest form of tar has no magic number.
func isTarHeader(block []byte) bool {
	if len(block) < tarBlock || block[0] == 0 {
		return false
	}
	const start, end = 148, 156 // of the checksum, which itself counts as spaces
	sum := uint64(' ' * (end - start))
	for i, b := range block[:tarBlock] {
		if i < start || i >= end {
			sum += uint64(b)
		}
	}
	stated, err := strconv.ParseUint(strings.Trim(string(block[start:end]), " \x00"), 8, 32)
	return err == nil && stated == sum && bytes.IndexByte(block[:tarBlock], 0) >= 0
}

// addTar reads through the archive, as it has no index.
func (l *lister) addTar(s Source, packed bool) error {
	if s.pipe != nil {
		if err := s.spool(); err != nil {
			return err
		}
	}
	s.Entry.Archive = "tar"
	if packed || s.Remote != nil && !s.Remote.seekable() {
		s.Entry.Archive = packedTar
	}
	whole, err := s.open(readOptions{keepArchive: true})
	if err != nil {
		return err
	}
	defer whole.Close()
	buffered := bufio.NewReader(whole)
	stream := &rawReader{r: buffered}
	for { // archives may be joined, with blocks of zeros between them
		block, err := buffered.Peek(tarBlock)
		switch {
		case failed(err):
			return err
		case len(block) == 0:
			return nil
		case len(bytes.Trim(block, "\x00")) == 0:
			_, err = io.CopyN(io.Discard, stream, int64(len(block)))
		default:
			err = l.addTarMembers(s, stream)
		}
		if err != nil {
			return err
		}
	}
}

func (l *lister) addTarMembers(s Source, stream *rawReader) error {
	for archive, end := tar.NewReader(stream), int64(0); ; {
		header, err := archive.Next()
		if err != nil && !failed(err) {
			if stream.count.Load() >= end+tarBlock {
				return nil
			}
			err = errors.New("it has no end mark")
		}
		if err != nil {
			return readError(s.Path, "tar", err)
		}
		s.Member, s.Size = strings.TrimPrefix(header.Name, "./"), header.Size
		s.Entry.Offset, s.Entry.Packed = stream.count.Load(), s.Size
		end = s.Entry.Offset + s.Size
		switch {
		case header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.size"] != "":
			return unsupported(s.Name(), "a sparse tar entry")
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader || hiddenMember(s.Member):
		case header.Typeflag != tar.TypeReg:
			l.passOver(s.Name())
		default:
			if err := l.addMember(s, archive); err != nil {
				return err
			}
		}
	}
}

// spool copies a pipe to a temporary file, which goes when the process ends.
func (s *Source) spool() error {
	file, err := createNameless()
	if err == nil {
		s.Size, err = io.Copy(file, s.pipe)
	}
	if err != nil {
		return fmt.Errorf("%s: a piped tar archive is kept in the temporary folder (TMPDIR): %w", s.Path, err)
	}
	s.data, s.pipe = io.NewSectionReader(file, 0, s.Size), nil
	return nil
}

func createNameless() (*os.File, error) {
	file, err := os.CreateTemp("", "chessmill-*.tar")
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" { // which cannot remove an open file
		const deleteOnClose = 0x04000000
		file.Close()
		return os.OpenFile(file.Name(), os.O_RDWR|deleteOnClose, 0)
	}
	return file, os.Remove(file.Name())
}

// A tarStream is the solidArchive of a compressed tar archive.
type tarStream struct {
	*Reader
	stream rawReader
}

func openTarStream(s Source) (solidArchive, error) {
	r, err := s.open(readOptions{keepArchive: true})
	return &tarStream{Reader: r, stream: rawReader{r: r}}, err
}

func (t *tarStream) member(e Entry) (io.Reader, error) {
	_, err := io.CopyN(io.Discard, &t.stream, e.Offset-t.stream.count.Load())
	return io.LimitReader(&t.stream, e.Packed), err
}
