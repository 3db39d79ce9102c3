package input

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/bodgit/sevenzip"
)

// A sevenZip is the solidArchive of a 7z file. The library keeps the decoder of a
// closed member for the members after it in the same block.
type sevenZip struct {
	io.Closer
	name   string
	files  []*sevenzip.File
	blocks map[int][]*sevenzip.File

	current *sevenzip.File
	open    io.ReadCloser // of current
}

func open7z(s Source) (_ *sevenZip, err error) {
	file, closer, err := s.openArchive()
	if err != nil {
		return nil, err
	}
	z := &sevenZip{Closer: closer, name: s.Path}
	defer func() {
		if err != nil {
			closer.Close()
		}
	}()
	defer z.explain(&err)
	archive, err := sevenzip.NewReader(file, math.MaxInt64) // the archive says where it ends
	if err != nil {
		return nil, fmt.Errorf("%w", err) // never a bare io.EOF
	}
	z.files, z.blocks = archive.File, map[int][]*sevenzip.File{}
	for _, f := range z.files {
		if f.UncompressedSize > 0 {
			z.blocks[f.Stream] = append(z.blocks[f.Stream], f)
		}
	}
	return z, nil
}

// explain names the cause of the library's error or panic.
func (z *sevenZip) explain(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%v", r)
	}
	if failure, ok := errors.AsType[*sevenzip.ReadError](*err); ok && failure.Encrypted {
		*err = namedError{errors.New(z.name + " is a 7z archive with a password; unpack it first")}
	} else if ok && failure.Err.Error() == "sevenzip: unsupported compression algorithm" {
		*err = namedError{errors.New(z.name + " is a 7z archive whose method of compression chessmill does not know; unpack it first")}
	} else if failed(*err) {
		*err = readError(z.name, "7z", *err)
	}
}

func (z *sevenZip) member(e Entry) (_ io.Reader, err error) {
	defer z.explain(&err)
	next := z.files[e.Offset]
	if z.open != nil {
		z.leave(next)
	}
	z.current = next
	z.open, err = next.Open()
	return z, err
}

func (z *sevenZip) Read(p []byte) (n int, err error) {
	defer z.explain(&err)
	return z.open.Read(p)
}

// leave closes the current member. A solid block that is left behind is read to its
// end, as the library would otherwise keep its dictionary.
func (z *sevenZip) leave(next *sevenzip.File) {
	if block := z.blocks[z.current.Stream]; next.Stream != z.current.Stream && len(block) > 1 {
		if last := block[len(block)-1]; last != z.current {
			z.open.Close()
			if z.open, _ = last.Open(); z.open == nil {
				return
			}
		}
		_, _ = io.Copy(io.Discard, z.open) // nothing in it is wanted
	}
	z.open.Close()
}

func (l *lister) add7z(s Source) error {
	archive, err := open7z(s)
	if err != nil {
		return err
	}
	defer archive.Close()
	for i, f := range archive.files {
		if f.FileInfo().IsDir() || hiddenMember(f.Name) {
			continue
		}
		s.Member, s.Size = f.Name, int64(f.UncompressedSize)
		s.Entry = Entry{Archive: "7z", Offset: int64(i), CRC32: f.CRC32}
		if s.Size == 0 { // it is in no block
			l.passOver(s.Name())
			continue
		}
		content, err := archive.member(s.Entry)
		if err != nil {
			return err
		}
		if err := l.addMember(s, s.Entry.check(content, s.Size)); err != nil {
			return err
		}
	}
	return nil
}
