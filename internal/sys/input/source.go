// Package input turns command-line arguments into streams of text. It walks
// folders and zip archives, undoes compression and UTF-16, and tells what each
// stream holds. Nothing here depends on a file's name.
package input

import (
	"bytes"
	"io"
	"os"
)

// Stdin is the argument that stands for standard input.
const Stdin = "-"

// A Source is one input: a file, a member of a zip archive, a pipe, or a
// dataset folder. Files and their members survive a round trip through JSON.
type Source struct {
	Path   string `json:"path"`
	Member string `json:"member,omitempty"` // a name in Path, if that is a zip archive
	Entry  Entry  `json:"entry,omitzero"`   // of Member
	Kind   Kind   `json:"kind"`
	// Size is what Reader.RawBytes will come to, or 0 for a pipe or a dataset.
	Size int64 `json:"size"`
	// Plain says that Path is a regular file whose bytes are the text itself,
	// so that offsets in the text are offsets in the file.
	Plain bool `json:"plain,omitempty"`

	data []byte    // the content of Path, if that is in memory
	pipe io.Reader // the content of Path, if that can be read only once
}

// Name is what messages and stored records call the source.
func (s Source) Name() string {
	if s.Member != "" {
		return s.Path + ":" + s.Member
	}
	return s.Path
}

// IsPipe reports whether the source can be read only once, and has no known size.
func (s Source) IsPipe() bool { return s.pipe != nil }

// FromBytes returns a source for content in memory, such as an embedded file.
func FromBytes(name string, data []byte) (Source, error) {
	s := Source{Path: name, Size: int64(len(data)), data: append([]byte{}, data...)}
	err := s.identify()
	return s, err
}

// FromReader returns a source for a stream that the caller has opened, and
// closes. It reads ahead to tell the kind.
func FromReader(name string, r io.Reader) (Source, error) {
	s := Source{Path: name, pipe: r}
	err := s.identify()
	return s, err
}

// Open returns the text of the source. A pipe can be opened only once.
func (s Source) Open() (*Reader, error) { return s.open(readOptions{}) }

// OpenHashed is Open for callers that want Reader.SHA256.
func (s Source) OpenHashed() (*Reader, error) { return s.open(readOptions{hashed: true}) }

func (s Source) open(opts readOptions) (*Reader, error) {
	raw, err := s.openRaw()
	if err != nil {
		return nil, err
	}
	return newReader(s.Name(), raw, opts)
}

func (s Source) openRaw() (io.ReadCloser, error) {
	switch {
	case s.Member != "":
		return s.openMember()
	case s.pipe != nil:
		return io.NopCloser(s.pipe), nil
	case s.data != nil:
		return io.NopCloser(bytes.NewReader(s.data)), nil
	}
	return os.Open(s.Path)
}

func (s Source) openMember() (io.ReadCloser, error) {
	archive, closer, err := s.openArchive()
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{s.Entry.open(archive, s.Size), closer}, nil
}

func (s Source) openArchive() (io.ReaderAt, io.Closer, error) {
	if s.data != nil {
		return bytes.NewReader(s.data), io.NopCloser(nil), nil
	}
	file, err := os.Open(s.Path)
	return file, file, err
}

// identify sets Kind and Plain from the first bytes. What that takes from a
// pipe is put back.
func (s *Source) identify() error {
	raw, err := s.openRaw()
	if err != nil {
		return err
	}
	if s.pipe != nil {
		taken := new(bytes.Buffer)
		raw = io.NopCloser(io.TeeReader(raw, taken))
		s.pipe = io.MultiReader(taken, s.pipe)
	}
	return s.identifyFrom(raw)
}

func (s *Source) identifyFrom(raw io.ReadCloser) error {
	r, err := newReader(s.Name(), raw, readOptions{noReadAhead: true})
	if err != nil {
		return err
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, headSize))
	s.Kind = kindOf(head)
	s.Plain = r.plain && s.Member == "" && s.data == nil && s.pipe == nil
	return err
}
