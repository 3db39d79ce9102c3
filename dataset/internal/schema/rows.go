// Package schema converts between batches of rows and the columns of a dataset's
// files. Which columns there are is declared in package dataset, whose Batch is
// the B of the types here.
package schema

import (
	"encoding/json"
	"fmt"

	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
)

// Format is the latest version of the dataset format.
const Format = 3

// FormatOf returns the version that is written. Format 3 only adds the published specs,
// so any other dataset stays open to the releases that know format 2.
func FormatOf(s encode.Spec) int {
	if s.Published() {
		return 3
	}
	return 2
}

// fileFormat is the version in each file's metadata. Later formats only add to it,
// so old and new shards can lie side by side in one dataset.
const fileFormat = 1

// NewFile returns the schema of a dataset's file, as yet without fields.
func NewFile(e encode.Encoding, layout, format, compression string) table.Schema {
	metadata, _ := json.Marshal(struct {
		Format int `json:"format"`
		encode.Encoding
		Layout string `json:"layout"`
	}{fileFormat, e, layout})
	return table.Schema{Metadata: string(metadata), Parquet: format == "parquet", Compression: compression}
}

// A Column is an entry of the table of columns.
type Column[B any] struct {
	Name  string
	Bit   uint32 // selects it in a dataset.Columns
	Codec Codec[B]
	About string // for the card, in Markdown

	// Setting is the manifest's key that adds an optional column. Absent says that
	// this dataset has it turned off.
	Setting string
	Absent  bool

	// Extra marks an optional part of an engine's label. A build keeps it with the
	// eval that it came with, and calls Flip, if set, to turn its bytes to the other
	// side's view. The Codec must be a RowCodec.
	Extra bool
	Flip  func([]byte)

	// Check, if set, finds values that no dataset may hold.
	Check func(*B) error
}

// A Codec ties one slice of a batch to the fields that store it.
type Codec[B any] interface {
	Fields(name string) []table.Field
	// Resize gives the slice room for so many rows.
	Resize(b *B, rows int)
	// Encode fills in one table column for each field. They may point into b.
	Encode(b *B, out []table.Column)
	// Target prepares the table columns for reading, and Decode completes b.
	Target(b *B, out []table.Column)
	Decode(b *B, in []table.Column) error
}

// A RowCodec also reaches single rows.
type RowCodec[B any] interface {
	Codec[B]
	// Value returns row i, or nil for a null or an empty slice.
	Value(b *B, i int) any
	// Bytes is Value as it lies in memory.
	Bytes(b *B, i int) []byte
	// SetBytes copies what Bytes returned to row i.
	SetBytes(b *B, i int, raw []byte)
}

// Rows is the schema of the shards.
type Rows[B any] struct {
	table.Schema
	Columns []Column[B] // those that the dataset has
	all     []Column[B] // with the absent ones
	starts  []int       // of each column in Fields, and then their end
}

// NewRows returns the schema of files with the columns that are not absent.
func NewRows[B any](file table.Schema, columns []Column[B]) *Rows[B] {
	r := Rows[B]{Schema: file, all: columns, starts: []int{0}}
	r.Fields = nil
	for _, c := range columns {
		if c.Absent {
			continue
		}
		r.Fields = append(r.Fields, c.Codec.Fields(c.Name)...)
		r.Columns, r.starts = append(r.Columns, c), append(r.starts, len(r.Fields))
	}
	return &r
}

// Only returns the schema of just the columns whose bits are set.
func (r *Rows[B]) Only(bits uint32) *Rows[B] {
	var columns []Column[B]
	for _, c := range r.Columns {
		c.Absent = bits&c.Bit == 0
		columns = append(columns, c)
	}
	return NewRows(r.Schema, columns)
}

// All returns the table of columns, with the absent ones.
func (r *Rows[B]) All() []Column[B] { return r.all }

// Resize gives every column that the dataset has room for so many rows.
func (r *Rows[B]) Resize(b *B, rows int) {
	for _, c := range r.Columns {
		c.Codec.Resize(b, rows)
	}
}

// Select gives the columns of b that have one of the bits so many rows, and empties the others.
func (r *Rows[B]) Select(b *B, bits uint32, rows int) {
	for _, c := range r.all {
		if c.Codec.Resize(b, 0); bits&c.Bit != 0 && !c.Absent {
			c.Codec.Resize(b, rows)
		}
	}
}

// AddNulls completes a batch that was read with the schema source: it fills the
// Extra columns that source lacks with nulls.
func (r *Rows[B]) AddNulls(b *B, rows int, source *Rows[B]) {
	for n, c := range r.all {
		if !c.Absent && source.all[n].Absent {
			c.Codec.Resize(b, rows)
			for i := range rows {
				c.Codec.(RowCodec[B]).SetBytes(b, i, nil)
			}
		}
	}
}

// Check runs the checks of all columns.
func (r *Rows[B]) Check(b *B) error {
	for _, c := range r.all {
		if c.Check != nil {
			if err := c.Check(b); err != nil {
				return err
			}
		}
	}
	return nil
}

// Scratch is one goroutine's working memory for one schema.
type Scratch struct {
	columns []table.Column
	wanted  []*table.Column
	file    table.Scratch
}

// Encode replaces chunk with a batch that has all of the dataset's columns.
func (r *Rows[B]) Encode(chunk *table.Chunk, b *B, rows int, s *Scratch) error {
	s.columns = table.Resize(s.columns, len(r.Fields))
	for i, c := range r.Columns {
		c.Codec.Encode(b, s.columns[r.starts[i]:r.starts[i+1]])
	}
	return chunk.Encode(&r.Schema, rows, s.columns)
}

// Read fills the columns of b whose bits are set, and empties the others.
func (r *Rows[B]) Read(f *table.File, chunk int, bits uint32, b *B, s *Scratch) error {
	s.columns, s.wanted = table.Resize(s.columns, len(r.Fields)), table.Resize(s.wanted, len(r.Fields))
	clear(s.wanted)
	for _, c := range r.all {
		c.Codec.Resize(b, 0)
	}
	for i, c := range r.Columns {
		if bits&c.Bit == 0 {
			continue
		}
		c.Codec.Resize(b, f.Rows(chunk))
		c.Codec.Target(b, s.columns[r.starts[i]:r.starts[i+1]])
		for field := r.starts[i]; field < r.starts[i+1]; field++ {
			s.wanted[field] = &s.columns[field]
		}
	}
	if err := f.Read(chunk, s.wanted, &s.file); err != nil {
		return err
	}
	for i, c := range r.Columns {
		if bits&c.Bit == 0 {
			continue
		}
		if err := c.Codec.Decode(b, s.columns[r.starts[i]:r.starts[i+1]]); err != nil {
			return fmt.Errorf("%w: column %s: %w", table.ErrDamaged, c.Name, err)
		}
	}
	if err := r.Check(b); err != nil {
		return fmt.Errorf("%w: %w", table.ErrDamaged, err)
	}
	return nil
}
