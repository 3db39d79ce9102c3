package build

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	rowsPerShard  = 1_000_000
	gamesPerShard = 100_000
	// Below this many rows a shard, shards are cut by count: a range of hashes might be empty.
	fewRows = 32
	// maxGamesChunk ends a chunk of the games table early, in bytes.
	maxGamesChunk = 2 << 20
	// shardsName is the folder, within the work folder, of the finished shards.
	shardsName = "shards"
)

// A shardPlan says which records make a shard.
type shardPlan struct {
	dataset.Shard
	files       []extsort.DealtFile
	keys        spill.Range
	skip, limit int64 // records within those keys
	expected    int64
}

// writePhase cuts the order of the records into shards.
func (j *job) writePhase() (*stage.Phase, error) {
	shards, err := j.planShards()
	return &stage.Phase{
		Name: phaseWrite, Tasks: len(shards), Activity: "writing (rows)",
		Size: func(task int) int64 { return shards[task].expected },
		AtOnce: func(r stage.Resources) int {
			n, _ := chunkWorkers(j.Form, j.store.deduct(r))
			return n
		},
		Run: func(ctx context.Context, task int, r stage.Resources) (any, error) {
			return j.writeShard(ctx, &shards[task], j.store.deduct(r))
		},
	}, err
}

func (j *job) planShards() ([]shardPlan, error) {
	games, err := j.total(phaseShuffle)
	rows := games
	if err == nil && j.Form.Dedupe {
		rows, err = j.total(phaseDedupe)
	}
	if err != nil {
		return nil, err
	}
	var shards []shardPlan
	for section, split := range spill.Splits {
		from, count := rows, ceilDiv(rows.Rows[section], rowsPerShard)
		if section == spill.Games {
			from, count = games, ceilDiv(games.Rows[section], gamesPerShard)
		} else if section == spill.Train && j.Buckets > 0 {
			count = j.Buckets
		}
		total := from.Rows[section]
		n := min(int64(count), total, maxShards)
		for i := range n {
			s := shardPlan{files: from.Dealt, keys: spill.Section(section), limit: math.MaxInt64, expected: total*(i+1)/n - total*i/n}
			s.Split, s.Generation = split, j.Generation
			s.Path = fmt.Sprintf("%s/%04d-%05d.%s", split, j.Generation, i, j.Form.FileFormat)
			if total < fewRows*n {
				s.skip, s.limit = total*i/n, s.expected
			} else {
				s.keys = s.keys.Part(int(i), int(n))
			}
			shards = append(shards, s)
		}
	}
	return shards, nil
}

func (j *job) writeShard(ctx context.Context, plan *shardPlan, r stage.Resources) (dataset.Shard, error) {
	// A second worker hashes and writes one chunk while the next is sorted.
	r.Threads = max(r.Threads, min(runtime.GOMAXPROCS(0), 2))
	workers, err := chunkWorkers(j.Form, r)
	if err != nil {
		return dataset.Shard{}, err
	}
	// All spare memory goes to sorting, which with thousands of files saves reads.
	records := j.openRecords(ctx, plan, r.Memory-int64(workers)*chunkMemory(j.Form)*3/4)
	defer records.Close()

	rows := j.Form.RowSchema()
	file := shardFile{Shard: plan.Shard, work: j.work.Dir, schema: &rows.Schema, advance: r.Advance}
	file.release = func() {
		records.Close()
		r.Release()
	}
	// No shard has twice the rows expected, so a huge
	// --chunk-size claims no memory that it would not use.
	room := int(min(int64(j.Form.ChunkSize), 2*plan.expected+1000))
	newMaker := func() chunkMaker {
		return &rowsMaker{schema: rows, fill: func(b *dataset.Batch) error { return records.fill(b, rows, room) }}
	}
	if plan.Split == dataset.Games {
		file.schema = rows.Games()
		newMaker = func() chunkMaker {
			return &gamesMaker{schema: file.schema, records: records, chunkSize: j.Form.ChunkSize}
		}
	}
	return file.write(ctx, workers, newMaker)
}

// A recordSource yields the records of one shard.
type recordSource struct {
	*extsort.DealtReader
	packing *spill.Packing
	left    int64
	records [spill.UnpackRows][]byte
}

func (j *job) openRecords(ctx context.Context, plan *shardPlan, memory int64) *recordSource {
	reader := extsort.ReadDealt(ctx, plan.files, plan.keys.Low, plan.keys.High-1, memory)
	s := &recordSource{DealtReader: reader, packing: spill.NewPacking(j.Form, j.Seed), left: plan.skip}
	for len(s.next(1)) > 0 { // skips the records of earlier shards
	}
	s.left = plan.limit
	return s
}

// next returns up to n records, and none only at the end or on an error.
func (s *recordSource) next(n int) [][]byte {
	n = s.Read(s.records[:min(int64(n), spill.UnpackRows, s.left)])
	s.left -= int64(n)
	return s.records[:n]
}

// fill replaces b with up to room rows.
func (s *recordSource) fill(b *dataset.Batch, rows *schema.Rows[dataset.Batch], room int) error {
	rows.Resize(b, room)
	for b.Len = 0; b.Len < room; {
		records := s.next(room - b.Len)
		if len(records) == 0 {
			break
		}
		s.packing.Unpack(records, b, b.Len)
		b.Len += len(records)
	}
	rows.Resize(b, b.Len)
	return s.Err()
}

type gamesMaker struct {
	schema    *table.Schema
	records   *recordSource
	chunkSize int
	games     spill.GamesChunk
}

func (m *gamesMaker) take() (rows, mined int, err error) {
	m.games.Reset()
	for size := 0; m.games.Rows < m.chunkSize && size < maxGamesChunk; {
		records := m.records.next(1)
		if len(records) == 0 {
			break
		}
		m.games.Add(records[0])
		size += len(records[0])
	}
	return m.games.Rows, 0, m.records.Err()
}

func (m *gamesMaker) encode(chunk *table.Chunk) error {
	return chunk.Encode(m.schema, m.games.Rows, m.games.Columns[:])
}

// chunkWorkers returns how many of the threads have room to encode a chunk each.
func chunkWorkers(f dataset.Form, r stage.Resources) (int, error) {
	need := chunkMemory(f)
	if r.Memory < need {
		return 1, fmt.Errorf("chunks of %d rows need --memory %dMiB or more; give that, or lower --chunk-size", f.ChunkSize, ceilDiv(need, 1<<20))
	}
	return int(min(int64(r.Threads), r.Memory/need)), nil
}

// chunkMemory returns the bytes that a thread needs to encode a chunk. A quarter is for sorting.
func chunkMemory(f dataset.Form) int64 {
	// A board is held as bitboards, in its layout, and as it is written. Without
	// compression that is no smaller, and Parquet's encoder makes further copies.
	stored := int64(96)
	if f.Spec.Published() {
		stored = int64(f.Spec.StoredSize())
	} else if f.Layout == dataset.Dense {
		stored = int64(f.Spec.Size())
	}
	copies := int64(2)
	if f.Compression == "none" || f.FileFormat == "parquet" {
		copies = 4
	}
	perRow := int64(1+f.History)*(2*96+copies*stored) + 400
	perRow += 32 * int64(f.MultiPV) // a move and an eval, with Parquet's levels and copies
	return max(min(int64(f.ChunkSize), math.MaxInt32)*perRow*4/3, minThreadMemory)
}
