// Package dataset reads the folders of shuffled shards that package
// dataset/build writes.
//
// A dataset is read a chunk at a time, in any order and from any number of
// goroutines. Whatever the layout and file format, boards come as bitboards,
// and every chunk is checked against its checksum first.
package dataset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/internal/sys/text"
)

var (
	// ErrNotDataset is wrapped by Open's error for a path without a manifest.
	ErrNotDataset = errors.New("not a dataset")
	// ErrDamaged is wrapped by the error for a shard or manifest that is
	// missing, cut short or altered.
	ErrDamaged = table.ErrDamaged
)

// Dataset is an open dataset. It keeps no file open, so there is nothing to
// close. Its fields must not be changed.
type Dataset struct {
	Manifest
	Dir string // or its address, without any credentials

	location string      // Dir as it was given
	cache    *chunkCache // nil unless it is remote
	view     View        // nil unless it has no shards
	hash     string
	rows     *schema.Rows[Batch]
	games    *table.Schema
	files    []func() (*table.File, error) // by shard
	scratch  sync.Pool
}

// Open reads the manifest of the dataset in dir, which may also be an http, https,
// s3:// or hf:// address. Such a dataset is read by ranges, ahead of need.
func Open(dir string) (*Dataset, error) { return OpenContext(context.Background(), dir) }

// OpenContext is Open for a dataset whose requests to its server end with ctx.
func OpenContext(ctx context.Context, location string) (*Dataset, error) {
	dir, path := input.Redact(location), input.Redact(input.Join(location, ManifestName))
	stored, err := readManifest(ctx, input.Join(location, ManifestName))
	if info, statErr := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is %w: there is no %s; make one with build-dataset", dir, ErrNotDataset, path)
	} else if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(stored)
	d := &Dataset{Dir: dir, location: location, hash: hex.EncodeToString(sum[:])}
	if err := d.parse(path, stored); err != nil {
		return nil, err
	}
	d.rows = d.RowSchema()
	d.games = d.rows.Games()
	if input.IsURL(location) {
		d.cache = newChunkCache()
	}
	d.scratch.New = func() any { return new(schema.Scratch) }
	for i := range d.Shards {
		d.files = append(d.files, sync.OnceValues(func() (*table.File, error) { return d.openShard(ctx, i) }))
	}
	return d, nil
}

func readManifest(ctx context.Context, path string) ([]byte, error) {
	if !input.IsURL(path) {
		return limit.ReadFile(path)
	}
	const largest = 256 << 20 // several times that of 100,000 shards
	stream, err := input.OpenStream(ctx, path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(io.LimitReader(stream, largest))
}

func (m *Manifest) parse(path string, stored []byte) error {
	data, err := io.ReadAll(text.NewReader(bytes.NewReader(stored)))
	if err != nil {
		return err
	}
	var version struct{ Format int }
	err = json.Unmarshal(data, &version)
	if err == nil && version.Format > schema.Format {
		return fmt.Errorf("%s has format %d, and this chessmill reads only up to format %d; install a newer one",
			path, version.Format, schema.Format)
	}
	err = json.Unmarshal(data, m)
	if err == nil && m.Format < 1 {
		err = errors.New("it names no format")
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return fmt.Errorf("%s is %w or not chessmill's: %w; %s", path, ErrDamaged, err, remedy)
	}
	return nil
}

const remedy = "restore it from a copy, or build the dataset again"

// Hash returns the SHA-256 of the manifest, which holds those of all shards.
func (d *Dataset) Hash() string { return d.hash }

// Field describes a column of the shards.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type"` // such as "int16" or "int8[12,8,8]"
	Nullable bool   `json:"nullable"`
}

// Schema lists the columns of the shards in their stored order.
func (d *Dataset) Schema() []Field {
	fields := make([]Field, len(d.rows.Fields))
	for i, f := range d.rows.Fields {
		fields[i] = Field{f.Name, f.TypeName(), f.Nullable}
	}
	return fields
}

// ForeignColumn returns the name of a column that another program has added to a shard, or "".
// Such columns are never read.
func (d *Dataset) ForeignColumn() (string, error) {
	for _, open := range d.files {
		if f, err := open(); err != nil {
			return "", err
		} else if len(f.Foreign) > 0 {
			return f.Foreign[0], nil
		}
	}
	return "", nil
}

// Values returns row i of b by the names of its columns, except the boards and the
// FEN. A null is nil, and so is a column that was not read.
func (d *Dataset) Values(b *Batch, i int) map[string]any {
	values := map[string]any{}
	for _, c := range d.rows.Columns {
		if codec, ok := c.Codec.(schema.RowCodec[Batch]); ok {
			values[c.Name] = codec.Value(b, i)
		}
	}
	return values
}

// path names a shard in messages.
func (d *Dataset) path(shard int) string { return input.Join(d.Dir, d.Shards[shard].Path) }

// Remote reports whether the dataset is on a server.
func (d *Dataset) Remote() bool { return d.cache != nil }

func (d *Dataset) storage(ctx context.Context, shard int) (table.Storage, error) {
	path := input.Join(d.location, d.Shards[shard].Path)
	if d.Remote() {
		return d.openRemote(ctx, path)
	}
	return table.Storage{Path: path}, nil
}

func (d *Dataset) openShard(ctx context.Context, i int) (*table.File, error) {
	shard, columns := &d.Shards[i], &d.rows.Schema
	if shard.Split == Games {
		columns = d.games
	}
	storage, err := d.storage(ctx, i)
	if err != nil {
		return nil, d.explain(i, err)
	}
	var f *table.File
	err = ErrDamaged
	if shard.Footer != "" {
		f, err = table.Open(storage, columns, shard.Footer)
	}
	// Another program may have written the shard and entered its SHA-256.
	if errors.Is(err, ErrDamaged) {
		if hashErr := d.Verify(ctx, i); hashErr == nil {
			f, err = table.Open(storage, columns, "")
		} else if shard.Footer == "" {
			return nil, hashErr
		}
	}
	if err != nil {
		return nil, d.explain(i, err)
	}
	var rows int64
	for chunk := range f.Chunks() {
		rows += int64(f.Rows(chunk))
	}
	if rows != shard.Rows {
		return nil, d.explain(i, fmt.Errorf("%w: it has %d rows, and the manifest says %d", ErrDamaged, rows, shard.Rows))
	}
	return f, nil
}

// explain adds the shard's name and the remedy to an error.
func (d *Dataset) explain(shard int, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing, so the dataset is %w; %s", d.path(shard), ErrDamaged, remedy)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("%s is %w; %s", d.path(shard), err, remedy)
	}
	return err
}

// Verify reads all of Shards[shard] and compares its SHA-256 with the manifest's.
func (d *Dataset) Verify(ctx context.Context, shard int) error {
	if d.InPlace() { // which checks what it reads
		return nil
	}
	f, err := input.OpenStream(ctx, input.Join(d.location, d.Shards[shard].Path))
	if err != nil {
		return d.explain(shard, err)
	}
	defer f.Close()
	hash := sha256.New()
	for err == nil {
		err = ctx.Err()
		if err == nil {
			_, err = io.CopyN(hash, f, 16<<20)
		}
	}
	if !errors.Is(err, io.EOF) {
		return d.explain(shard, err)
	}
	if hex.EncodeToString(hash.Sum(nil)) != d.Shards[shard].SHA256 {
		return d.explain(shard, fmt.Errorf("%w: its SHA-256 checksum is not the one in the manifest", ErrDamaged))
	}
	return nil
}

// Chunk is the unit of reading: a record batch or row group of a shard.
type Chunk struct {
	Shard int // in Manifest.Shards
	Index int // within the shard
	Rows  int
}

// Chunks lists the chunks of a split in row order. It reads the footers of the
// split's shards, and so finds those that are missing or cut short.
func (d *Dataset) Chunks(split Split) ([]Chunk, error) {
	var opening errgroup.Group // side by side, as a server's answers take a while
	opening.SetLimit(mostFetches)
	for i, shard := range d.Shards {
		if shard.Split == split && d.Remote() {
			opening.Go(func() error { _, err := d.files[i](); return err })
		}
	}
	_ = opening.Wait() // the loop below reports the first error in order
	var all []Chunk
	for i := range d.Shards {
		if d.Shards[i].Split != split {
			continue
		}
		chunks, err := d.ShardChunks(i)
		if err != nil {
			return nil, err
		}
		all = append(all, chunks...)
	}
	return all, nil
}

// Locate finds the chunk that holds a split's row, counted from 0, and the
// row's place in it.
func (d *Dataset) Locate(split Split, row int64) (Chunk, int, error) {
	left := row
	for i, shard := range d.Shards {
		if shard.Split != split || row < 0 {
			continue
		}
		if left >= shard.Rows {
			left -= shard.Rows
			continue
		}
		chunks, err := d.ShardChunks(i)
		if err != nil {
			return Chunk{}, 0, err
		}
		for _, c := range chunks {
			if left < int64(c.Rows) {
				return c, int(left), nil
			}
			left -= int64(c.Rows)
		}
	}
	return Chunk{}, 0, fmt.Errorf("%s has %d %s rows, counted from 0, so there is no row %d", d.Dir, d.Rows[split], split, row)
}

// ShardChunks lists the chunks of Shards[shard].
func (d *Dataset) ShardChunks(shard int) ([]Chunk, error) {
	if d.InPlace() {
		return d.view.Chunks(shard), nil
	}
	f, err := d.files[shard]()
	if err != nil {
		return nil, err
	}
	chunks := make([]Chunk, f.Chunks())
	for i := range chunks {
		chunks[i] = Chunk{shard, i, f.Rows(i)}
	}
	return chunks, nil
}

// Read replaces b with the chosen columns of a chunk of rows, reusing b's
// memory. The other columns are left empty, as are those that the dataset lacks.
// Of a chunk of the games table it gives GameID and Source; see ReadGames.
func (d *Dataset) Read(c Chunk, columns Columns, b *Batch) error {
	if d.InPlace() {
		return d.view.Read(c, columns, b)
	}
	if d.Shards[c.Shard].Split == Games {
		return d.readGameKeys(c, b)
	}
	f, err := d.file(c)
	if err != nil {
		return err
	}
	scratch := d.scratch.Get().(*schema.Scratch)
	defer d.scratch.Put(scratch)
	b.Len = f.Rows(c.Index)
	return d.explain(c.Shard, d.rows.Read(f, c.Index, uint32(columns), b, scratch))
}
