package input

import (
	"archive/zip"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
)

// An Entry is where a member lies in its zip archive. With it the member is
// opened without the archive's index, which may list a million others.
type Entry struct {
	Offset   int64  `json:"offset"`
	Packed   int64  `json:"packed"` // its size in the archive
	Deflated bool   `json:"deflated"`
	CRC32    uint32 `json:"crc32"`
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
	return Entry{offset, int64(f.CompressedSize64), f.Method == zip.Deflate, f.CRC32}, archiveError(name, err)
}

// open returns the member's content, which must have the given size.
func (e Entry) open(archive io.ReaderAt, size int64) io.Reader {
	var content io.Reader = io.NewSectionReader(archive, e.Offset, e.Packed)
	if e.Deflated {
		content = flate.NewReader(content)
	}
	return &memberReader{content: content, left: size, want: e.CRC32}
}

// A memberReader checks a member against its size and checksum.
type memberReader struct {
	content   io.Reader
	left      int64
	sum, want uint32
}

func (r *memberReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	r.left, r.sum = r.left-int64(n), crc32.Update(r.sum, crc32.IEEETable, p[:n])
	if ended := err != nil && !failed(err); r.left < 0 || ended && (r.left > 0 || r.sum != r.want) {
		err = zip.ErrChecksum
	}
	return n, err
}

func archiveError(name string, err error) error {
	if err == nil {
		return nil
	}
	return readError(name, "zip", err)
}
