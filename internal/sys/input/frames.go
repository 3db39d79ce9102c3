package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// pzstd, with which Lichess compresses, writes independent frames. Before each is a
// skippable frame that holds its size, so they can be found without being decoded.
const (
	frameMark     = "\x50\x2a\x4d\x18\x04\x00\x00\x00"
	frameMarkSize = len(frameMark) + 4
	// A frame of more text than this is left to the stream decoder. At level 19 it has 32 MiB.
	maxFrame = 128 << 20
	// framesMemory bounds the frames that are decoded ahead.
	framesMemory = 1 << 30
)

// A Frame is a place at which decoding can begin.
type Frame struct {
	Packed int64 `json:"packed"` // its offset in the file
	Text   int64 `json:"text"`   // and in the unpacked text
}

var frameDecoders = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFrame), zstd.WithDecoderLowmem(false))
	return decoder
}}

// A frameReader decodes frames on every core. From the first one that is not marked,
// whole and sound, it hands over to the stream decoder, which reports any fault.
type frameReader struct {
	packed    *bufio.Reader
	newStream func(io.Reader) (io.Reader, error)

	queue   []*frameJob // in order
	current *frameJob   // whose text is being read
	spare   []*frameJob
	unread  []byte
	stopped bool      // no more frames can be queued
	rest    io.Reader // the stream decoder, once it has taken over
	failure error     // of reading packed

	// starts has each frame that was decoded, and then the end of the last.
	starts []Frame
}

type frameJob struct {
	packed, text []byte // packed begins with the mark
	done         chan struct{}
	sound        bool
}

func (r *frameReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.rest != nil {
			return r.rest.Read(p)
		}
		if err := r.nextFrame(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *frameReader) nextFrame() (err error) {
	ahead := runtime.GOMAXPROCS(0)
	if r.current != nil {
		budget := min(framesMemory, debug.SetMemoryLimit(-1)/4)
		ahead = min(ahead, int(budget/int64(cap(r.current.text)+cap(r.current.packed))))
		r.spare, r.current = append(r.spare, r.current), nil
	}
	if ahead > 1 {
		ahead++ // beside the one that is about to be read
	}
	for !r.stopped && len(r.queue) < max(min(ahead, 2*len(r.starts)), 1) {
		r.queueFrame()
	}
	if len(r.queue) > 0 {
		job, last := r.queue[0], r.starts[len(r.starts)-1]
		if <-job.done; job.sound {
			r.current, r.unread, r.queue = job, job.text, r.queue[1:]
			r.starts = append(r.starts, Frame{last.Packed + int64(len(job.packed)), last.Text + int64(len(job.text))})
			return nil
		}
	}
	var left []io.Reader
	for _, job := range r.queue {
		left = append(left, bytes.NewReader(job.packed))
	}
	if r.failure != nil {
		left = append(left, failingReader{r.failure})
	}
	r.queue, r.spare = nil, nil
	r.rest, err = r.newStream(io.MultiReader(append(left, r.packed)...))
	return err
}

func (r *frameReader) queueFrame() {
	mark, err := r.packed.Peek(frameMarkSize)
	if failed(err) {
		r.failure = err
	}
	if err != nil || !hasFrameMark(mark) || binary.LittleEndian.Uint32(mark[len(frameMark):]) > maxFrame {
		r.stopped = true
		if r.failure != nil { // the bytes before the failure must not be read after it
			_, _ = r.packed.Discard(len(mark))
		}
		return
	}
	job := new(frameJob)
	if last := len(r.spare) - 1; last >= 0 {
		job, r.spare = r.spare[last], r.spare[:last]
	}
	size := frameMarkSize + int(binary.LittleEndian.Uint32(mark[len(frameMark):]))
	job.packed, job.done, job.sound = slices.Grow(job.packed[:0], size)[:size], make(chan struct{}), false
	r.queue = append(r.queue, job)

	n := 0
	for n < size && err == nil {
		var more int
		more, err = r.packed.Read(job.packed[n:])
		n += more
	}
	if job.packed = job.packed[:n]; failed(err) {
		r.failure = err
	}
	if r.stopped = n < size || r.failure != nil; r.stopped {
		close(job.done)
		return
	}
	go job.decode()
}

func (job *frameJob) decode() {
	defer close(job.done)
	decoder := frameDecoders.Get().(*zstd.Decoder)
	defer frameDecoders.Put(decoder)
	var header zstd.Header
	if job.text == nil && header.Decode(job.packed[frameMarkSize:]) == nil {
		// The header seldom has the text's size, but pzstd takes four windows at a time.
		job.text = make([]byte, 0, min(max(header.FrameContentSize, 4*header.WindowSize), maxFrame, 64*uint64(len(job.packed)))+256<<10)
	}
	text, err := decoder.DecodeAll(job.packed[frameMarkSize:], job.text[:0])
	job.text, job.sound = text, err == nil
}

func hasFrameMark(packed []byte) bool { return bytes.HasPrefix(packed, []byte(frameMark)) }

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// Frames returns the frames that hold a range of the text which r has read: the first,
// and the one after the last. It reports false if the stream decoder had to read any of it.
func (r *Reader) Frames(start, end int64) (first, next Frame, ok bool) {
	if r.frames == nil {
		return first, next, false
	}
	starts := r.frames.starts
	after := sort.Search(len(starts), func(i int) bool { return starts[i].Text >= end })
	if after == len(starts) {
		return first, next, false
	}
	return starts[sort.Search(len(starts), func(i int) bool { return starts[i].Text > start })-1], starts[after], true
}

// OpenFrames returns the text from start up to end of a source that is Framed. It decodes
// from the frame first, up to the offset packedEnd in the file.
func (s Source) OpenFrames(first Frame, packedEnd, start, end int64) (*Reader, error) {
	var raw io.ReadCloser
	if s.Remote != nil {
		raw = s.download(first.Packed, packedEnd)
	} else {
		file, err := s.OpenAt()
		if err != nil {
			return nil, err
		}
		raw = struct {
			io.Reader
			io.Closer
		}{io.NewSectionReader(file, first.Packed, packedEnd-first.Packed), file}
	}
	r := &Reader{name: s.Name(), format: "zstd", closers: []io.Closer{raw}}
	r.raw.r = raw
	text, err := r.decompress(bufio.NewReaderSize(&r.raw, 64<<10), readOptions{noReadAhead: end-first.Text < ChunkSize*8})
	if err == nil {
		_, err = io.CopyN(io.Discard, text, start-first.Text)
	}
	if err != nil {
		r.Close()
		return nil, readError(r.name, r.format, err)
	}
	r.unpacked = io.LimitReader(text, end-start)
	return r, nil
}
