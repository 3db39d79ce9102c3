package input

import (
	"archive/zip"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
)

func (l *lister) addZip(s Source) error {
	file, closer, err := s.openArchive()
	if err != nil {
		return err
	}
	defer closer.Close()
	archive, err := zip.NewReader(file, s.Size)
	if err != nil {
		return archiveError(s.Path, err)
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, f := range archive.File {
		if f.FileInfo().IsDir() || hiddenMember(f.Name) {
			continue
		}
		s.Member, s.Size = f.Name, int64(f.UncompressedSize64)
		if s.Entry, err = entryOf(s.Name(), f); err != nil {
			return err
		}
		if err := l.addMember(s, s.Entry.open(file, s.Size)); err != nil {
			return err
		}
	}
	return nil
}

func entryOf(name string, f *zip.File) (Entry, error) {
	const encrypted = 1 // bit 0 of the general purpose flags
	switch {
	case f.Flags&encrypted != 0:
		return Entry{}, unsupported(name, "a zip entry with a password")
	case f.Method != zip.Store && f.Method != zip.Deflate:
		return Entry{}, unsupported(name, "a zip entry that is neither stored nor deflated")
	}
	offset, err := f.DataOffset()
	return Entry{Offset: offset, Packed: int64(f.CompressedSize64), Deflated: f.Method == zip.Deflate, CRC32: f.CRC32}, archiveError(name, err)
}

// open returns the content of a member of a zip archive, or of a tar archive that is
// not compressed. It must have the given size.
func (e Entry) open(archive io.ReaderAt, size int64) io.Reader {
	var content io.Reader = io.NewSectionReader(archive, e.Offset, e.Packed)
	if e.Deflated {
		content = flate.NewReader(content)
	}
	return e.check(content, size)
}

func archiveError(name string, err error) error {
	if err == nil {
		return nil
	}
	return readError(name, "zip", err)
}
