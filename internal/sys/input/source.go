// Package input turns command-line arguments into streams of bytes. It walks
// folders and archives, fetches URLs and undoes compression. What a stream holds is for
// the caller to say, from its first bytes and never from its name.
package input

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/sys/text"
)

// Stdin is the argument that stands for standard input.
const Stdin = "-"

// A Source is one input: a file, a URL, a member of an archive, a pipe, or a
// folder that counts as one. Files and their members survive a round trip through JSON.
type Source struct {
	Path   string  `json:"path"`             // or a URL, as Redact leaves it
	Remote *Remote `json:"remote,omitempty"` // if Path is a URL
	Member string  `json:"member,omitempty"` // a name in Path, if that is an archive
	Entry  Entry   `json:"entry,omitzero"`   // of Member
	Sheet  string  `json:"sheet,omitempty"`  // if Path or Member is a workbook
	Kind
	// Size is what Reader.RawBytes will come to, or 0 for a folder and where that is unknown.
	Size int64 `json:"size"`
	// Plain says that Path needs no unpacking or decoding, and can be read from
	// any offset: it is a regular file, or on a server that has ranges.
	Plain bool `json:"plain,omitempty"`
	// Framed is Plain for a file that pzstd has compressed. It can be read from any frame.
	Framed bool `json:"framed,omitempty"`
	// BOM is the size of the mark in front of text that is UTF-8 already.
	BOM int64 `json:"bom,omitempty"`
	// Partitions are the folders named COLUMN=VALUE that it lies in, as Hive and Spark write tables.
	Partitions []Partition `json:"partitions,omitempty"`

	folder string            // the argument in which the file was found, if that is a folder
	data   *io.SectionReader // the content of Path, if that was a stream and is kept
	pipe   io.Reader         // the content of Path, if that can be read only once
	ctx    context.Context   // of the requests for a URL, or nil
}

// A Kind is what a source was recognised as. Holds is "" if that failed.
type Kind struct {
	Format string  `json:"format,omitempty"`
	Holds  Content `json:"holds,omitempty"`
	// Continues says that its first records may belong with the last of the source before.
	Signs     Signs `json:"signs,omitzero"`
	Continues bool  `json:"continues,omitempty"`
	// Refusal is set for what is known and cannot be read.
	Refusal *Refusal `json:"-"`
}

// A Refusal describes a kind of file that cannot be read.
type Refusal struct {
	What   string // completes "X is ..."
	Advice string
	Data   bool // games or positions are often kept so
}

// Signs are bits by which a format notes what the beginning of a source shows about the rest.
// Finder.List pools them over the sources of one argument, and over those of all.
type Signs struct {
	Input uint16 `json:"input,omitempty"`
	All   uint16 `json:"all,omitempty"`
}

func poolSigns(sources []Source, field func(*Signs) *uint16) {
	var pooled uint16
	for _, s := range sources {
		pooled |= s.Signs.Input
	}
	for i := range sources {
		*field(&sources[i].Signs) = pooled
	}
}

// Content names what a source holds.
type Content string

// A Head is the beginning of a source, as it is and as text.
type Head struct {
	Bytes, Text []byte
	Whole       bool // there is no more
	Source      *Source
}

// HeadSize is how many bytes decide what a source is, and how it is read.
const HeadSize = 128 << 10

// Name is what messages and stored records call the source.
func (s Source) Name() string {
	name := s.Path
	for _, part := range []string{s.Member, s.Sheet} {
		if part != "" {
			name += ":" + part
		}
	}
	return name
}

// IsPipe reports whether the source can be read only once, and has no known size.
func (s Source) IsPipe() bool { return s.pipe != nil }

// IsFile reports whether Path is in the file system.
func (s Source) IsFile() bool { return s.pipe == nil && s.Remote == nil && !IsURL(s.Path) }

// HasSize reports whether Size is known.
func (s Source) HasSize() bool { return s.pipe == nil && (s.Remote == nil || s.Size > 0) }

// ShowsChange reports whether a later process could tell that the source has changed.
func (s Source) ShowsChange() bool { return s.IsFile() || s.Remote != nil && s.Remote.Version != "" }

// FromReader returns a source for a stream that the caller has opened, and
// closes. It reads ahead to tell the kind.
func (f Finder) FromReader(name string, r io.Reader) (Source, error) {
	s := Source{Path: name, pipe: r}
	err := f.identify(&s)
	return s, err
}

// Open returns the content of the source. A pipe can be opened only once.
func (s Source) Open() (*Reader, error) { return s.open(readOptions{}) }

// OpenHashed is Open for callers that want Reader.SHA256.
func (s Source) OpenHashed() (*Reader, error) { return s.open(readOptions{hashed: true}) }

// A RandomReader reads from any offset.
type RandomReader interface {
	io.ReaderAt
	io.Closer
}

// OpenAt is for a source that is Plain.
func (s Source) OpenAt() (RandomReader, error) {
	if s.Remote != nil {
		return remoteFile{s}, nil
	}
	return os.Open(s.Path)
}

// OpenRange returns a part of the text of a source that is Plain, or Framed if the
// part is near its start.
func (s Source) OpenRange(start, end int64) (*Reader, error) {
	if s.Framed {
		return s.OpenFrames(Frame{}, s.Size, start, end)
	}
	file, err := s.OpenAt()
	if err != nil {
		return nil, err
	}
	r := &Reader{name: s.Name(), closers: []io.Closer{file}}
	r.raw.r, r.unpacked = io.NewSectionReader(file, start, end-start), &r.raw
	return r, nil
}

func (s Source) open(opts readOptions) (*Reader, error) {
	raw, err := s.openRaw()
	if err != nil {
		return nil, err
	}
	opts.sheet = s.Sheet
	return newReader(s.Name(), raw, opts)
}

func (s Source) openRaw() (io.ReadCloser, error) {
	switch {
	case s.Member != "":
		return s.openMember()
	case s.pipe != nil:
		return io.NopCloser(s.pipe), nil
	case s.data != nil:
		return io.NopCloser(io.NewSectionReader(s.data, 0, s.data.Size())), nil
	case s.Remote != nil:
		return s.download(0, -1), nil
	}
	return os.Open(s.Path)
}

// identify sets Kind, Plain and BOM from the first bytes. The bytes that it reads from
// a pipe are put back.
func (f Finder) identify(s *Source) error {
	raw, err := s.openRaw()
	if err != nil {
		return err
	}
	if s.pipe != nil {
		taken := new(bytes.Buffer)
		raw = io.NopCloser(io.TeeReader(raw, taken))
		s.pipe = io.MultiReader(taken, s.pipe)
	}
	return f.identifyFrom(s, raw)
}

func (f Finder) identifyFrom(s *Source, raw io.ReadCloser) error {
	r, err := newReader(s.Name(), raw, readOptions{noReadAhead: true})
	if err != nil {
		return err
	}
	defer r.Close()
	return f.identifyContent(s, r)
}

func (f Finder) identifyContent(s *Source, r *Reader) error {
	head, err := io.ReadAll(io.LimitReader(r, HeadSize))
	decoded, _ := io.ReadAll(text.NewReaderFrom(bytes.NewReader(head), f.Encoding))
	if err := s.refusePage(decoded); err != nil {
		return err
	}
	s.BOM = 0
	unchanged := bytes.HasSuffix(head, decoded)
	if unchanged {
		s.BOM = int64(len(head) - len(decoded))
	}
	seekable := unchanged && s.Member == "" && s.data == nil && s.pipe == nil && (s.Remote == nil || s.Remote.seekable())
	s.Plain, s.Framed = r.plain && seekable, r.framed && seekable
	s.Partitions = s.partitions()
	s.Kind = f.File(Head{head, decoded, len(head) < HeadSize, s})
	if err == nil && s.Refusal != nil {
		return refusedError{s.Name(), *s.Refusal}
	}
	return err
}

// Absolute returns a name for an input or output that is valid from any folder. A URL
// loses its credentials, and "" and "-" stay as they are.
func Absolute(path string) string {
	if IsURL(path) {
		return Redact(path)
	}
	if full, err := filepath.Abs(path); err == nil && path != "" && path != "-" {
		return full
	}
	return path
}
