// Package upload copies a dataset to an S3 bucket.
package upload

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const (
	largestFile = 5 << 30 // that S3 takes in one request
	parallel    = 8
)

// Options say how to upload.
type Options struct {
	Force    bool // replace another dataset, or other files of the same names
	Progress func(stage string, done, total int64)
}

// A Summary says what an upload did.
type Summary struct {
	Out     string `json:"out"`
	Files   int    `json:"files"`
	Sent    int64  `json:"sent"` // the files that were not there yet
	Bytes   int64  `json:"bytes"`
	Dataset string `json:"dataset_hash"`
}

// A file is one of the dataset's.
type file struct {
	name, sha256, md5 string
	size              int64
	there             string // the SHA-256 of the object of its name, or ""
}

// Run copies the dataset in dir to an s3:// address. It sends only what is not there
// yet, and the manifest last, so the address holds a whole dataset or none.
func Run(ctx context.Context, dir, address string, o Options) (*Summary, error) {
	if input.IsURL(dir) {
		return nil, fmt.Errorf("%s is not a folder on this machine", input.Redact(dir))
	}
	d, err := dataset.Open(dir)
	if err != nil {
		return nil, err
	}
	files, err := survey(ctx, d, address, o)
	if err != nil {
		return nil, err
	}
	if err := makeRoom(ctx, d, address, files, o.Force); err != nil {
		return nil, err
	}
	s := &Summary{Out: address, Files: len(files), Dataset: d.Hash()}
	files = slices.DeleteFunc(files, func(f *file) bool { return f.there == f.sha256 })
	for _, f := range files {
		s.Sent, s.Bytes = s.Sent+1, s.Bytes+f.size
	}
	var done atomic.Int64
	send := func(ctx context.Context, f *file) error {
		content, err := os.Open(input.Join(dir, f.name))
		if err != nil {
			return err
		}
		defer content.Close()
		if err := input.Upload(ctx, input.Join(address, f.name), content, f.sha256, f.md5); err != nil {
			return fmt.Errorf("%s: %w; the same command goes on from here", input.Join(address, f.name), err)
		}
		o.Progress("uploading (bytes)", done.Add(f.size), s.Bytes)
		return nil
	}
	last := max(len(files)-1, 0)
	if err := forEach(ctx, files[:last], send); err != nil {
		return nil, err
	}
	return s, forEach(ctx, files[last:], send)
}

func forEach(ctx context.Context, files []*file, do func(context.Context, *file) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(parallel)
	for _, f := range files {
		tasks.Go(func() error { return do(ctx, f) })
	}
	return tasks.Wait()
}

// survey checks the dataset's files, and asks which are there. The manifest comes last.
func survey(ctx context.Context, d *dataset.Dataset, address string, o Options) (files []*file, err error) {
	for _, shard := range d.Shards {
		if shard.Bytes > largestFile {
			return nil, fmt.Errorf("%s is over 5 GiB, the most that is uploaded as one file; build a copy with more --buckets", shard.Path)
		}
		files = append(files, &file{name: shard.Path, sha256: shard.SHA256})
	}
	for _, name := range []string{"README.md", "moves.txt", "skipped.jsonl"} {
		if _, err := os.Stat(filepath.Join(d.Dir, name)); err == nil {
			files = append(files, &file{name: name})
		}
	}
	files = append(files, &file{name: dataset.ManifestName, sha256: d.Hash()})
	var done atomic.Int64
	return files, forEach(ctx, files, func(ctx context.Context, f *file) (err error) {
		if f.there, err = input.UploadedSum(ctx, input.Join(address, f.name)); err != nil {
			return fmt.Errorf("%s: %w", input.Redact(address), err)
		}
		if f.there == "" || f.there != f.sha256 {
			err = f.hash(d.Dir)
		}
		o.Progress("checking (files)", done.Add(1), int64(len(files)))
		return err
	})
}

func (f *file) hash(dir string) error {
	content, err := os.Open(input.Join(dir, f.name))
	if err != nil {
		return err
	}
	defer content.Close()
	strong, forServer := sha256.New(), md5.New()
	if f.size, err = io.Copy(io.MultiWriter(strong, forServer), content); err != nil {
		return err
	}
	sum := hex.EncodeToString(strong.Sum(nil))
	if f.sha256 != "" && f.sha256 != sum {
		return fmt.Errorf("%s is %w: its SHA-256 is not the one in the manifest", content.Name(), dataset.ErrDamaged)
	}
	f.sha256, f.md5 = sum, base64.StdEncoding.EncodeToString(forServer.Sum(nil))
	return nil
}

// makeRoom refuses to replace anything but an earlier state of the dataset, before an
// append. With force, it takes the other dataset's manifest away before its shards.
func makeRoom(ctx context.Context, d *dataset.Dataset, address string, files []*file, force bool) error {
	inTheWay := slices.IndexFunc(files, func(f *file) bool { return f.there != "" && f.there != f.sha256 })
	if inTheWay < 0 {
		return nil
	}
	old, err := dataset.OpenContext(ctx, address)
	if err != nil && !errors.Is(err, dataset.ErrNotDataset) && !force {
		return err
	}
	if err == nil && !slices.ContainsFunc(old.Shards, func(s dataset.Shard) bool { return !slices.Contains(d.Shards, s) }) {
		// A card that somebody has edited there stays.
		if card := slices.IndexFunc(files, func(f *file) bool { return f.name == "README.md" && f.there == "unknown" }); card >= 0 && !force {
			files[card].there = files[card].sha256
		}
		return nil
	}
	if !force {
		return fmt.Errorf("%s exists with other content; choose another address, or replace it with --force", input.Join(address, files[inTheWay].name))
	}
	manifest := files[len(files)-1]
	if manifest.there == "" {
		return nil
	}
	manifest.there = ""
	return errors.Join(manifest.hash(d.Dir), input.Delete(ctx, input.Join(address, manifest.name)))
}
