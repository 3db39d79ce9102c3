package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"regexp"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// ErrDamaged is wrapped by the error for an archive that is cut off or corrupt.
// That error never matches io.EOF or io.ErrUnexpectedEOF, so a caller cannot
// take it for the end of the input.
var ErrDamaged = errors.New("cut off or damaged")

const (
	maxZstdWindow = 1 << 31 // that of zstd --long=31
	maxLayers     = 3       // of compression around compression
	magicSize     = 512     // tar has its mark at byte 257
)

// A Reader yields the bytes of a source, unpacked. Its errors name the source.
type Reader struct {
	name     string
	unpacked io.Reader
	raw      rawReader
	format   string // the innermost compression
	plain    bool
	framed   bool         // it is pzstd's frames, with no other compression
	frames   *frameReader // or nil
	closers  []io.Closer
}

type readOptions struct {
	hashed      bool
	keepArchive bool   // an archive or a workbook is the content
	sheet       string // the content is this sheet of a workbook
	noReadAhead bool   // nothing reads from the raw stream between calls of Read
}

func newReader(name string, raw io.ReadCloser, opts readOptions) (*Reader, error) {
	r := &Reader{name: name, plain: true, closers: []io.Closer{raw}}
	r.raw.r = raw
	if opts.hashed {
		r.raw.hash = sha256.New()
	}
	err := r.unwrap(opts)
	if err == nil && opts.sheet != "" {
		err = r.turnTo(opts.sheet)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// unwrap stacks decoders on the raw stream until no compression is left.
func (r *Reader) unwrap(opts readOptions) error {
	r.unpacked = &r.raw
	for range maxLayers + 1 {
		buffered := bufio.NewReaderSize(r.unpacked, 64<<10)
		magic, err := buffered.Peek(magicSize)
		if failed(err) {
			return readError(r.name, r.format, err)
		}
		switch format := formatOf(magic); format {
		case "", "zip", "7z", "tar", "xlsx":
			if format != "" && !opts.keepArchive && opts.sheet == "" {
				return fmt.Errorf("%s: %w", r.name, archiveFound{format, !r.plain})
			}
			r.unpacked = buffered
			return nil
		case "zstd", "gzip", "bzip2", "xz":
			r.format, r.plain, r.framed = format, false, r.plain && hasFrameMark(magic)
			if r.unpacked, err = r.decompress(buffered, opts); err != nil {
				return readError(r.name, format, err)
			}
		default:
			return unsupported(r.name, "in the "+format+" format")
		}
	}
	return unsupported(r.name, "compressed over and over")
}

func (r *Reader) decompress(packed *bufio.Reader, opts readOptions) (io.Reader, error) {
	switch r.format {
	case "gzip":
		return gzip.NewReader(packed)
	case "bzip2":
		return bzip2.NewReader(packed), nil
	case "xz":
		return newXZReader(packed)
	}
	if mark, _ := packed.Peek(frameMarkSize); hasFrameMark(mark) && !opts.noReadAhead {
		r.frames = &frameReader{packed: packed, starts: []Frame{{}}, newStream: func(rest io.Reader) (io.Reader, error) { return r.zstdStream(rest, opts) }}
		return r.frames, nil
	}
	return r.zstdStream(packed, opts)
}

func (r *Reader) zstdStream(packed io.Reader, opts readOptions) (io.Reader, error) {
	options := []zstd.DOption{zstd.WithDecoderMaxWindow(maxZstdWindow)}
	if opts.noReadAhead {
		options = append(options, zstd.WithDecoderConcurrency(1))
	}
	decoder, err := zstd.NewReader(packed, options...)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, decoder.IOReadCloser())
	return decoder, nil
}

var bzip2Magic = regexp.MustCompile(`^BZh[1-9](1AY|\x17rE|.{0,2}$)`)

func formatOf(magic []byte) string {
	begins := func(prefix string) bool { return bytes.HasPrefix(magic, []byte(prefix)) }
	switch {
	case begins("\x28\xb5\x2f\xfd"), len(magic) >= 4 && magic[0]&0xf0 == 0x50 && string(magic[1:4]) == "\x2a\x4d\x18":
		return "zstd" // the second form is a skippable frame, as pzstd writes first
	case begins("\x1f\x8b"):
		return "gzip"
	case bzip2Magic.Match(magic):
		return "bzip2"
	case begins("PK\x03\x04"), begins("PK\x05\x06"):
		if format, ok := officeFormat(magic); ok {
			return format
		}
		return "zip"
	case begins("\xfd7zXZ\x00"):
		return "xz"
	case begins("7z\xbc\xaf"):
		return "7z"
	case begins("Rar!\x1a"):
		return "RAR"
	case begins("\x04\x22\x4d\x18"):
		return "LZ4"
	case isTarHeader(magic):
		return "tar"
	}
	return ""
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.unpacked.Read(p)
	if failed(err) {
		err = readError(r.name, r.format, err)
	}
	return n, err
}

// RawBytes is how much of the source has been taken so far, before
// decompression. Any goroutine may ask.
func (r *Reader) RawBytes() int64 { return r.raw.count.Load() }

// SHA256 returns the hash of the raw bytes in hexadecimal, as sha256sum prints
// it. The reader must come from OpenHashed and must have returned io.EOF.
// It is "" if Discard has left bytes out.
func (r *Reader) SHA256() string {
	if r.raw.hash == nil {
		return ""
	}
	return hex.EncodeToString(r.raw.hash.Sum(nil))
}

// Close releases the file and the decoders.
func (r *Reader) Close() error {
	var err error
	for _, c := range r.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

type rawReader struct {
	r     io.Reader
	hash  hash.Hash
	count atomic.Int64
}

func (r *rawReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.count.Add(int64(n))
	if r.hash != nil {
		r.hash.Write(p[:n])
	}
	return n, err
}

// failed reports whether err is a failure. Only a bare io.EOF is the proper end: a
// decoder wraps one when its input is cut off.
func failed(err error) bool {
	return err != nil && err != io.EOF //nolint:errorlint // see above
}

func readError(name, format string, err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err // from the file system, and it names the file
	}
	if fetch, ok := errors.AsType[fetchError](err); ok {
		return fetch
	}
	if named, ok := errors.AsType[namedError](err); ok {
		return named
	}
	what := "the input"
	if format != "" {
		what = "the " + format + " data"
	}
	return namedError{fmt.Errorf("%s: %s is %w (%s); fetch or copy the file again", name, what, ErrDamaged, err.Error())}
}

// A namedError already names its source and its cause.
type namedError struct{ error }

func (e namedError) Unwrap() error { return e.error }

type refusedError struct {
	name string
	Refusal
}

func (e refusedError) Unwrap() error { return errors.ErrUnsupported }
func (e refusedError) Error() string {
	return e.name + " is " + e.What + ", which chessmill cannot read; " + e.Advice
}

func unsupported(name, what string) error {
	return refusedError{name, Refusal{what, `unpack or convert it first, or pipe its content to "-"`, true}}
}
