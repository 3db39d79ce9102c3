package input

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A member of a compressed tar or a 7z archive is reached by unpacking all that lies
// before it. So that n members do not take n times that long, a member that is closed
// leaves its decoder waiting, and a later member goes on from there.

// A solidArchive yields members in the order in which they are stored.
type solidArchive interface {
	member(Entry) (io.Reader, error)
	io.Closer
}

// maxWait is how long a decoder waits for a further member.
const maxWait = time.Minute

type archiveKey struct {
	path    string
	version string
	data    *io.SectionReader
}

type decoder struct {
	solidArchive
	key    archiveKey
	offset int64 // of the last member that it gave
	cancel context.CancelFunc
	expiry *time.Timer
}

func (d *decoder) close() {
	d.cancel()
	d.Close()
}

// waiting has at most one decoder for each core, the oldest first.
var waiting struct {
	sync.Mutex
	decoders []*decoder
}

// takeDecoder returns the waiting decoder that is nearest before a member, or nil.
func takeDecoder(key archiveKey, offset int64) (nearest *decoder) {
	waiting.Lock()
	defer waiting.Unlock()
	for _, d := range waiting.decoders {
		if d.key == key && d.offset < offset && (nearest == nil || d.offset > nearest.offset) {
			nearest = d
		}
	}
	if nearest != nil {
		nearest.expiry.Stop()
		waiting.decoders = slices.DeleteFunc(waiting.decoders, func(d *decoder) bool { return d == nearest })
	}
	return nearest
}

// dismiss closes the waiting decoders that match.
func dismiss(match func(*decoder) bool) {
	waiting.Lock()
	defer waiting.Unlock()
	waiting.decoders = slices.DeleteFunc(waiting.decoders, func(d *decoder) bool {
		if !match(d) {
			return false
		}
		d.expiry.Stop()
		d.close()
		return true
	})
}

func (d *decoder) wait() {
	var oldest *decoder
	waiting.Lock()
	d.expiry = time.AfterFunc(maxWait, func() { dismiss(func(other *decoder) bool { return other == d }) })
	if waiting.decoders = append(waiting.decoders, d); len(waiting.decoders) > runtime.GOMAXPROCS(0) {
		oldest = waiting.decoders[0]
	}
	waiting.Unlock()
	dismiss(func(other *decoder) bool { return other == oldest })
}

func (s Source) archiveKey() archiveKey {
	key := archiveKey{path: Absolute(s.Path), data: s.data}
	if s.Remote != nil {
		key.path, key.version = s.address(), s.Remote.Version
	} else if info, err := os.Stat(s.Path); err == nil {
		key.version = info.ModTime().String()
	}
	return key
}

// newDecoder gives the decoder a context of its own, as it may outlive the member's.
func (s Source) newDecoder(key archiveKey) (d *decoder, err error) {
	d = &decoder{key: key}
	asked := cmp.Or(s.ctx, context.Background())
	s.ctx, d.cancel = context.WithCancel(context.WithoutCancel(asked))
	defer context.AfterFunc(asked, d.cancel)()
	if s.Member, s.Sheet = "", ""; s.Entry.Archive == packedTar {
		d.solidArchive, err = openTarStream(s)
	} else {
		d.solidArchive, err = open7z(s)
	}
	return d, err
}

func (s Source) openSolidMember() (_ io.ReadCloser, err error) {
	key := s.archiveKey()
	d := takeDecoder(key, s.Entry.Offset)
	if d == nil {
		if d, err = s.newDecoder(key); err != nil {
			return nil, err
		}
	}
	m := &solidMember{decoder: d, last: s.Entry.Last, detach: context.AfterFunc(cmp.Or(s.ctx, context.Background()), d.cancel)}
	content, err := d.member(s.Entry)
	if m.failed = err != nil; m.failed {
		m.Close()
		return nil, readError(s.Name(), s.Entry.Archive, err)
	}
	d.offset, m.content = s.Entry.Offset, s.Entry.check(content, s.Size)
	return m, nil
}

type solidMember struct {
	mu           sync.Mutex // a zstd decoder may still be reading ahead when it is closed
	decoder      *decoder   // nil once it is closed
	content      io.Reader
	last, failed bool
	detach       func() (inTime bool)
}

func (m *solidMember) Read(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.decoder == nil {
		return 0, os.ErrClosed
	}
	n, err := m.content.Read(p)
	m.failed = m.failed || failed(err)
	return n, err
}

func (m *solidMember) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := m.decoder
	if m.decoder = nil; d == nil {
		return nil
	}
	if m.detach() && !m.failed && !m.last {
		d.wait()
		return nil
	}
	d.close()
	if m.last {
		dismiss(func(other *decoder) bool { return other.key == d.key })
	}
	return nil
}
