package build

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// ErrNoRows is wrapped by the error for input that gives no row at all.
var ErrNoRows = errors.New("the input gave no rows")

// outcomeName is a file in the work folder, written just before the dataset
// changes. After a kill, it shows whether the commit was completed.
const outcomeName = "outcome.json"

type outcome struct {
	Manifest string   // its hash
	Summary  *Summary // of a build
	Source   string   // of a rewrite: the hash of the dataset that it copied
}

func (o outcome) save(work string) error {
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(filepath.Join(work, outcomeName), text)
}

// outcomeOf returns the outcome of the job in a work folder if that job wrote
// the current manifest, and otherwise nil.
func (f *folder) outcomeOf(work string) *outcome {
	var o outcome
	text, err := os.ReadFile(filepath.Join(work, outcomeName))
	if err == nil {
		err = json.Unmarshal(text, &o)
	}
	if err != nil || !f.holds(o.Manifest) {
		return nil
	}
	return &o
}

// Commit implements stage.Job.
func (j *job) Commit(ctx context.Context) (_ any, err error) {
	j.folder, err = lockFolder(j.Dir)
	if err != nil {
		return nil, err
	}
	defer j.folder.unlock()
	if o := j.folder.outcomeOf(j.work.Dir); o != nil {
		return o.Summary, nil
	}
	if j.Base != "" && !j.folder.holds(j.Base) {
		return nil, errChanged(j.Dir)
	}
	if err := cmp.Or(j.folder.prepare(j.Base != "", j.Force), j.folder.checkUnchanged(j.work.Dir)); err != nil {
		return nil, err
	}
	return j.commit(ctx)
}

func (j *job) commit(ctx context.Context) (*Summary, error) {
	read, generation, shards, err := j.results()
	if err != nil {
		return nil, err
	}
	m := j.manifest(generation, read.Hashes, shards)
	summary := &Summary{
		Dir: j.Dir, Games: generation.Games, Rows: generation.Rows, Removed: generation.Removed,
		Faults: generation.Faults, Shards: len(shards), Total: m.Rows, Warnings: read.Warnings,
	}
	for _, s := range shards {
		summary.Bytes += s.Bytes
	}
	if len(shards) == 0 {
		if games := generation.Games; j.Base == "" || games.Read > 0 && games.Skipped["duplicate"] == 0 {
			return nil, noRowsError(generation)
		}
		if j.folder.base.License != j.License {
			summary.Warnings = j.hooks.warn(summary.Warnings, "--license is stored only with new rows; to set it alone, build a copy of the dataset")
		}
		summary.Faults = 0
		return summary, nil
	}

	for _, warning := range emptySplitWarnings(m) {
		summary.Warnings = j.hooks.warn(summary.Warnings, warning)
	}
	if usual, place := j.folder.path(cardName), j.folder.place(cardName); place != usual {
		summary.Warnings = j.hooks.warn(summary.Warnings, fmt.Sprintf("%s has been edited and is kept; the new card is %s", usual, place))
	}
	if err := cmp.Or(ctx.Err(), outcome{Manifest: hashOf(m), Summary: summary}.save(j.work.Dir)); err != nil {
		return nil, err
	}
	if err := j.folder.publish(m, shards, j.work.Dir, j.writeFaults); err != nil {
		return nil, err
	}
	return summary, nil
}

// results adds up the receipts of all phases.
func (j *job) results() (read *receipt, g dataset.Generation, shards []dataset.Shard, err error) {
	read, readErr := j.total(phaseRead)
	tally, shuffleErr := j.total(phaseShuffle)
	shards, err = stage.Receipts[dataset.Shard](j.work, phaseWrite)
	err = cmp.Or(readErr, shuffleErr, err)
	if err == nil && j.Form.Dedupe {
		var merged *receipt
		merged, err = j.total(phaseDedupe)
		tally.Add(&spill.Tally{Removed: merged.Removed})
	}
	tally.Add(&read.Tally)
	g = dataset.Generation{
		Seed: j.Seed, Buckets: j.Buckets, SkipDraws: j.SkipDraws, Filters: j.Filters, Reading: j.Reading,
		Games: dataset.Counts{Read: read.Read, Kept: tally.Rows[spill.Games], Skipped: tally.Skipped},
		Rows:  countRows(shards), Removed: tally.Removed, Faults: read.Faults, Rejoined: tally.Rejoined,
	}
	return read, g, shards, err
}

func countRows(shards []dataset.Shard) map[dataset.Split]int64 {
	rows := map[dataset.Split]int64{dataset.Train: 0, dataset.Val: 0, dataset.Test: 0}
	for _, s := range shards {
		if s.Split != dataset.Games {
			rows[s.Split] += s.Rows
		}
	}
	return rows
}

// manifest returns the base's manifest, if any, with a generation added.
func (j *job) manifest(g dataset.Generation, hashes map[int]string, shards []dataset.Shard) *dataset.Manifest {
	var base dataset.Manifest
	if j.folder.base != nil {
		base = j.folder.base.Manifest
	}
	m := &dataset.Manifest{
		Format: schema.FormatOf(j.Form.Spec), Form: j.Form, License: j.License, Labellers: j.Labellers,
		Games:       dataset.Counts{Skipped: map[string]int64{}},
		Generations: append(slices.Clone(base.Generations), g),
		Inputs:      storedInputs(&j.Form, base.Inputs),
		Shards:      slices.Concat(base.Shards, shards),
	}
	slices.SortStableFunc(m.Shards, func(a, b dataset.Shard) int {
		return slices.Index(spill.Splits[:], a.Split) - slices.Index(spill.Splits[:], b.Split)
	})
	m.Rows = countRows(m.Shards)
	for _, counts := range []dataset.Counts{base.Games, g.Games} {
		m.Games.Read, m.Games.Kept = m.Games.Read+counts.Read, m.Games.Kept+counts.Kept
		for reason, n := range counts.Skipped {
			m.Games.Skipped[reason] += n
		}
	}
	for i, in := range j.Inputs {
		in.SHA256 = cmp.Or(in.SHA256, hashes[i])
		m.Inputs = append(m.Inputs, in.Input)
	}
	return m
}

func (j *job) writeFaults(w io.Writer) (err error) {
	if j.folder.base != nil {
		err = copyFaults(w, j.folder.base)
	}
	for task := 0; task < len(j.Reads) && err == nil; task++ {
		err = copyLines(w, j.faultsPath(task), 1<<62, nil)
	}
	return err
}

func noRowsError(g dataset.Generation) error {
	if g.Games.Read == 0 {
		return fmt.Errorf("%w: it holds no games or positions", ErrNoRows)
	}
	text := fmt.Sprintf("of %d games read, all were skipped (%s)", g.Games.Read, listCounts(g.Games.Skipped))
	if len(g.Removed) > 0 {
		text += fmt.Sprintf(", and filters removed their positions (%s)", listCounts(g.Removed))
	}
	return fmt.Errorf("%w: %s", ErrNoRows, text)
}

func listCounts(counts map[string]int64) string {
	reasons := slices.Sorted(maps.Keys(counts))
	for i, reason := range reasons {
		reasons[i] = fmt.Sprint(counts[reason], " ", reason)
	}
	return strings.Join(reasons, ", ")
}
