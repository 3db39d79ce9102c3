package build

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// A chunkMaker is one goroutine's part in writing a shard. The makers take
// their rows in turn, encode them side by side, and write them in turn again.
type chunkMaker interface {
	// take gets the next rows, and none at the end of the shard.
	take() (rows, mined int, err error)
	encode(*table.Chunk) error
}

type rowsMaker struct {
	schema  *schema.Rows[dataset.Batch]
	fill    func(*dataset.Batch) error
	batch   dataset.Batch
	scratch schema.Scratch
}

func (m *rowsMaker) take() (rows, mined int, err error) {
	err = m.fill(&m.batch)
	for _, source := range m.batch.Source[:m.batch.Len] {
		if source == dataset.SourceMined {
			mined++
		}
	}
	return m.batch.Len, mined, err
}

func (m *rowsMaker) encode(chunk *table.Chunk) error {
	return m.schema.Encode(chunk, &m.batch, m.batch.Len, &m.scratch)
}

// A shardFile is a shard that is being written in a work folder.
type shardFile struct {
	dataset.Shard
	work    string
	schema  *table.Schema
	advance func(rows int64)
	release func() // if set, is called before the wait for the disk

	out *table.Writer

	mu    sync.Mutex
	taken int // chunks, which are written in that order
	order ordered.Turnstile
}

func workShardPath(work string, s *dataset.Shard) string {
	return filepath.Join(work, shardsName, filepath.FromSlash(s.Path))
}

// write makes the file, and returns its entry for the manifest.
func (s *shardFile) write(ctx context.Context, workers int, newMaker func() chunkMaker) (dataset.Shard, error) {
	path := workShardPath(s.work, &s.Shard)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return s.Shard, err
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return s.Shard, err
	}
	defer file.Discard()
	out := hashingWriter{file, sha256.New()}
	s.out, err = table.NewWriter(out, s.schema)
	if err != nil {
		return s.Shard, err
	}

	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return s.feed(ctx, newMaker()) })
	}
	if err := group.Wait(); err != nil {
		return s.Shard, err
	}
	s.Footer, err = s.out.Close()
	if err != nil {
		return s.Shard, err
	}
	s.Bytes, err = file.Seek(0, io.SeekCurrent)
	if err != nil {
		return s.Shard, err
	}
	s.SHA256 = hex.EncodeToString(out.hash.Sum(nil))
	if s.release != nil {
		s.release()
	}
	return s.Shard, file.Commit()
}

// A hashingWriter hashes and writes at the same time. Neither can use more than
// one core, so with many cores and few shards they would otherwise limit the speed.
type hashingWriter struct {
	file io.Writer
	hash hash.Hash
}

func (w hashingWriter) Write(data []byte) (int, error) {
	var hashing sync.WaitGroup
	defer hashing.Wait()
	hashing.Go(func() { w.hash.Write(data) })
	return w.file.Write(data)
}

// feed adds chunks to the file until the rows run out.
func (s *shardFile) feed(ctx context.Context, maker chunkMaker) error {
	var chunk table.Chunk
	for ctx.Err() == nil {
		s.mu.Lock()
		rows, mined, err := maker.take()
		if rows == 0 || err != nil {
			s.mu.Unlock()
			return err
		}
		s.Rows, s.Mined = s.Rows+int64(rows), s.Mined+int64(mined)
		ticket := s.taken
		s.taken++
		s.mu.Unlock()

		if err := maker.encode(&chunk); err != nil {
			return err
		}
		if err := s.order.Wait(ctx, ticket); err != nil {
			return err
		}
		if err := s.out.Append(&chunk); err != nil {
			return err
		}
		s.order.Pass(ticket)
		s.advance(int64(rows))
	}
	return ctx.Err()
}
