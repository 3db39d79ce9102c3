package dataset

import (
	"container/list"
	"context"
	"io"
	"sync"

	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const (
	cacheBytes  = 256 << 20 // of a remote dataset's chunks
	mostFetches = 32        // at a time
	chunksAhead = 24        // of a reader that goes through a shard in order
)

// Prefetch starts to fetch chunks that will soon be read, if the dataset is remote.
// A reader that takes a shard's chunks in order needs none of this.
func (d *Dataset) Prefetch(chunks ...Chunk) {
	if d.cache == nil {
		return
	}
	for _, c := range chunks {
		if f, err := d.files[c.Shard](); err == nil {
			d.cache.start(f, c.Index, false)
		}
	}
}

// file returns the file from which a chunk is about to be read.
func (d *Dataset) file(c Chunk) (*table.File, error) {
	f, err := d.files[c.Shard]()
	if err == nil && d.cache != nil {
		d.cache.readAhead(f, c.Index)
	}
	return f, err
}

// A remoteShard reads chunks through the dataset's cache, and all else directly.
type remoteShard struct {
	cache  *chunkCache
	server io.ReaderAt
}

func (d *Dataset) openRemote(ctx context.Context, address string) (table.Storage, error) {
	server, size, err := input.OpenRanges(ctx, address)
	return table.Storage{Size: size, Reader: &remoteShard{d.cache, server}}, err
}

func (s *remoteShard) ReadAt(p []byte, offset int64) (int, error) {
	if s.cache.copy(p, place{s, offset}) {
		return len(p), nil
	}
	return s.server.ReadAt(p, offset) // which also reports why a fetch failed
}

type place struct {
	shard  *remoteShard
	offset int64
}

// A fetch is a chunk on its way, or in memory.
type fetch struct {
	place
	size    int64
	guessed bool // it was read ahead, not asked for
	done    chan struct{}
	data    []byte // nil once it has failed or been dropped
}

// A chunkCache holds the chunks that were fetched last.
type chunkCache struct {
	mu      sync.Mutex
	fetches map[place]*list.Element
	order   list.List // of *fetch, the oldest first
	bytes   int64
	spare   sync.Pool // of *[]byte
	slots   chan struct{}
}

func newChunkCache() *chunkCache {
	return &chunkCache{fetches: map[place]*list.Element{}, slots: make(chan struct{}, mostFetches)}
}

// readAhead fetches a chunk, and the next ones unless it was asked for by Prefetch.
func (c *chunkCache) readAhead(f *table.File, chunk int) {
	ahead := 1 // it may be a single look
	if known, guessed := c.start(f, chunk, true); known && guessed {
		ahead = chunksAhead
	} else if known {
		return
	}
	var bytes int64
	for next := chunk + 1; next <= chunk+ahead && next < f.Chunks() && bytes < cacheBytes/8; next++ {
		_, size := f.Span(next)
		bytes += size
		c.start(f, next, true)
	}
}

// start fetches a chunk in the background, unless it is known already.
func (c *chunkCache) start(f *table.File, chunk int, guess bool) (known, guessed bool) {
	offset, size := f.Span(chunk)
	at := place{f.Storage.Reader.(*remoteShard), offset}
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.fetches[at]; element != nil {
		c.order.MoveToBack(element)
		old := element.Value.(*fetch)
		old.guessed = old.guessed && guess
		return true, old.guessed
	}
	for c.bytes += size; c.bytes > cacheBytes && c.order.Len() > 0; {
		old := c.order.Remove(c.order.Front()).(*fetch)
		delete(c.fetches, old.place)
		if c.bytes -= old.size; old.data != nil {
			c.spare.Put(new(old.data))
			old.data = nil
		}
	}
	started := &fetch{place: at, size: size, guessed: guess, done: make(chan struct{})}
	c.fetches[at] = c.order.PushBack(started)
	go c.run(started)
	return false, guess
}

func (c *chunkCache) run(f *fetch) {
	defer close(f.done)
	c.slots <- struct{}{}
	defer func() { <-c.slots }()
	var data []byte
	if spare, ok := c.spare.Get().(*[]byte); ok && int64(cap(*spare)) >= f.size {
		data = (*spare)[:f.size]
	} else {
		data = make([]byte, f.size, f.size+f.size/16) // so that it fits the next chunk too
	}
	if _, err := f.shard.server.ReadAt(data, f.offset); err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		f.data = data
	}
}

// copy waits for the chunk at a place, and reports whether it could fill p with that.
func (c *chunkCache) copy(p []byte, at place) bool {
	c.mu.Lock()
	element := c.fetches[at]
	c.mu.Unlock()
	if element == nil {
		return false
	}
	f := element.Value.(*fetch)
	<-f.done
	c.mu.Lock()
	defer c.mu.Unlock()
	return copy(p, f.data) == len(p)
}
