package input

import (
	"errors"
	"io"
	"slices"
	"sync"
)

// Parquet and zip are read in small steps at several places at once. A request
// for each step would take for ever, so a remote file is fetched in blocks.
const (
	blockSize    = 256 << 10
	maxFetch     = 16 // blocks in one request
	cachedBlocks = 256
)

type blockKey struct {
	address, version string
	length, number   int64
}

type block struct {
	blockKey
	data []byte
	run  int64 // how many blocks its request brought
}

// A blockCache holds blocks, the least recently used first.
type blockCache struct {
	mu     sync.Mutex
	blocks []*block
}

// cache serves all files, so that its bound holds for any number of them.
var cache blockCache

func (c *blockCache) find(key blockKey) *block {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, b := range slices.Backward(c.blocks) {
		if b.number == key.number && b.blockKey == key {
			c.blocks = append(slices.Delete(c.blocks, i, i+1), b)
			return b
		}
	}
	return nil
}

func (c *blockCache) add(b *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.blocks) == cachedBlocks {
		c.blocks = slices.Delete(c.blocks, 0, 1)
	}
	c.blocks = append(c.blocks, b)
}

// A remoteFile is the RandomReader of a source whose server has ranges.
type remoteFile struct{ source Source }

func (f remoteFile) Close() error { return nil }

func (f remoteFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.source.Remote.Length {
			return n, io.EOF
		}
		b := cache.find(f.key(at / blockSize))
		if b == nil {
			if b, err = f.fetch(at / blockSize); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], b.data[at%blockSize:])
	}
	return n, nil
}

func (f remoteFile) key(number int64) blockKey {
	return blockKey{f.source.address(), f.source.Remote.Version, f.source.Remote.Length, number}
}

// fetch downloads a block and some that follow it. Their number doubles for as long as
// reading is sequential, and stops short of any block in the cache.
func (f remoteFile) fetch(first int64) (wanted *block, err error) {
	length, most, run := f.source.Remote.Length, int64(1), int64(1)
	if before := cache.find(f.key(first - 1)); before != nil {
		most = min(2*before.run, maxFetch)
	}
	for run < most && (first+run)*blockSize < length && cache.find(f.key(first+run)) == nil {
		run++
	}
	d := f.source.download(first*blockSize, min((first+run)*blockSize, length))
	defer d.Close()
	for number := first; number < first+run; number++ {
		b := &block{f.key(number), make([]byte, min(blockSize, length-number*blockSize)), run}
		if _, err := io.ReadFull(d, b.data); err != nil {
			return nil, err
		}
		cache.add(b)
		if number == first {
			wanted = b
		}
	}
	return wanted, nil
}

// Discard takes n bytes from a stream whose content the caller reads through
// OpenAt, for the checksum and the progress. A remote file is not fetched a
// second time for that: its bytes are only counted, and it gets no checksum.
func Discard(stream io.Reader, n int64) (int64, error) {
	if r, ok := stream.(*Reader); ok && r.plain {
		if d, ok := r.raw.r.(*download); ok && d.source.Plain {
			r.raw.hash = nil
			r.raw.count.Store(min(r.RawBytes()+n, d.source.Size))
			return n, d.Close()
		}
	}
	return io.CopyN(io.Discard, stream, n)
}
