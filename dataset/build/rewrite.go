package build

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
)

// A Rewriter writes a dataset again with changed columns, such as new labels,
// in the same shards and row order. It keeps no state but the finished shards in
// its work folder, so several processes may share a rewrite.
type Rewriter struct {
	source     *dataset.Dataset
	form       dataset.Form
	dir, work  string
	force      bool
	labellers  []dataset.Labeller
	evalSource int16
}

// NewRewriter prepares to write source again in dir. work is a folder that the
// caller removes in the end, best on dir's file system. labeller, if not nil, is
// added to the manifest. With force a dataset in dir is replaced.
func NewRewriter(source *dataset.Dataset, dir, work string, labeller *dataset.Labeller, force bool) (r *Rewriter, err error) {
	r = &Rewriter{source: source, form: source.Form, dir: dir, work: work, force: force}
	r.labellers = storedLabellers(&r.form, source.Labellers)
	if labeller != nil {
		r.evalSource, err = addLabeller(&r.labellers, storedLabeller(&r.form, *labeller))
	}
	return r, err
}

// AddColumns gives the copy room for so many lines a row, and for WDL, where the
// source has less. New columns are null until they are edited. Call it before
// Shard and Commit.
func (r *Rewriter) AddColumns(multiPV int, wdl bool) error {
	r.form.MultiPV, r.form.WDL = max(r.form.MultiPV, multiPV), r.form.WDL || wdl
	return r.form.Validate()
}

// EvalSource returns the value of the eval_source column for the labeller's scores.
func (r *Rewriter) EvalSource() int16 { return r.evalSource }

// Check reports why Commit would refuse the folder, so that no work is wasted.
func (r *Rewriter) Check() error {
	f, err := claim(r.dir, false, r.force)
	if err != nil {
		return err
	}
	defer f.unlock()
	if !f.holds(r.source.Hash()) {
		return nil
	}
	name, err := r.source.ForeignColumn()
	if name != "" {
		return fmt.Errorf("%s has a column %q that chessmill did not write, and would lose it: choose another --out", r.dir, name)
	}
	return err
}

// Begin notes in the work folder, which must exist, what dataset is in dir now.
// Commit then replaces no other. Even without it, a source that has changed is
// never replaced.
func (r *Rewriter) Begin() error {
	current, _ := dataset.Open(r.dir) // nil if there is none
	return noteReplaced(r.work, current)
}

// Shard writes the source's Shards[shard] into the work folder, and returns its
// entry for Commit. edit gets each chunk in order with all columns, and changes
// values in place.
func (r *Rewriter) Shard(ctx context.Context, shard, threads int, edit func(dataset.Chunk, *dataset.Batch) error) (dataset.Shard, error) {
	chunks, err := r.source.ShardChunks(shard)
	if err != nil {
		return dataset.Shard{}, err
	}
	rows, sourceRows := r.form.RowSchema(), r.source.RowSchema()
	fill := func(b *dataset.Batch) error {
		b.Len = 0
		if len(chunks) == 0 {
			return nil
		}
		chunk := chunks[0]
		chunks = chunks[1:]
		err := r.source.Read(chunk, dataset.AllColumns, b)
		if err == nil {
			rows.AddNulls(b, b.Len, sourceRows)
			err = cmp.Or(edit(chunk, b), rows.Check(b))
		}
		if err != nil {
			b.Len, chunks = 0, nil
		}
		return err
	}
	old := r.source.Shards[shard]
	file := shardFile{
		Shard: dataset.Shard{Path: old.Path, Split: old.Split, Generation: old.Generation},
		work:  r.work, schema: &rows.Schema, advance: func(int64) {},
	}
	return file.write(ctx, max(threads, 1), func() chunkMaker { return &rowsMaker{schema: rows, fill: fill} })
}

// Commit puts the dataset in place, given what Shard returned. The shards that
// are not among those, such as the games table's, are copied. It may be repeated.
func (r *Rewriter) Commit(ctx context.Context, rewritten []dataset.Shard) error {
	f, err := lockFolder(r.dir)
	if err != nil {
		return err
	}
	defer f.unlock()
	if f.outcomeOf(r.work) != nil && isIntact(ctx, f.current) {
		return nil
	}

	m := r.source.Manifest
	m.Form, m.Format = r.form, schema.FormatOf(r.form.Spec)
	m.Inputs, m.Labellers, m.Shards = storedInputs(&r.form, m.Inputs), r.labellers, slices.Clone(m.Shards)
	byPath := map[string]dataset.Shard{}
	for _, s := range rewritten {
		byPath[s.Path] = s
	}
	var unchanged []int
	for i, old := range m.Shards {
		s, ok := byPath[old.Path]
		if !ok && old.Split != dataset.Games && r.form != r.source.Form { // it may lack a column
			if s, err = r.Shard(ctx, i, 1, func(dataset.Chunk, *dataset.Batch) error { return nil }); err != nil {
				return err
			}
			byPath[old.Path], ok = s, true
		}
		if !ok && old.Split == dataset.Games {
			if s, ok, err = r.storeGames(ctx, i); err != nil {
				return err
			} else if ok {
				byPath[old.Path] = s
			}
		}
		if ok {
			m.Shards[i] = s
		} else {
			unchanged = append(unchanged, i)
		}
	}
	if len(unchanged)+len(byPath) != len(m.Shards) {
		return fmt.Errorf("some rewritten shards are not those of %s", r.source.Dir)
	}

	if f.holds(hashOf(&m)) && isIntact(ctx, f.current) {
		return nil
	}
	if err := cmp.Or(f.prepare(false, r.force), f.checkSource(r.source), f.checkUnchanged(r.work)); err != nil {
		return err
	}
	for _, i := range unchanged {
		if err := r.source.Verify(ctx, i); err != nil {
			return err
		}
		// A link would let damage to one dataset reach the other.
		from := filepath.Join(r.source.Dir, filepath.FromSlash(m.Shards[i].Path))
		if err := copyFile(from, workShardPath(r.work, &m.Shards[i])); err != nil {
			return err
		}
	}
	if err := (outcome{Manifest: hashOf(&m), Source: r.source.Hash()}).save(r.work); err != nil {
		return err
	}
	return f.publish(&m, m.Shards, r.work, func(w io.Writer) error { return copyFaults(w, r.source) })
}

// RewrittenFrom returns the hash of the source that a Rewriter with that work
// folder copied, if the dataset in dir is what it committed, and otherwise "".
func RewrittenFrom(dir, work string) string {
	current, _ := dataset.Open(dir)
	if o := (&folder{current: current}).outcomeOf(work); o != nil {
		return o.Source
	}
	return ""
}

// isIntact verifies every shard. The manifest alone cannot tell a finished commit from a damaged one.
func isIntact(ctx context.Context, d *dataset.Dataset) bool {
	for i := range d.Shards {
		if d.Verify(ctx, i) != nil {
			return false
		}
	}
	return true
}
