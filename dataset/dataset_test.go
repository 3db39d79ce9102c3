package dataset_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dump writes all that a dataset holds as text.
func dump(t *testing.T, dir string) string {
	var out strings.Builder
	var b dataset.Batch
	d := must(dataset.Open(dir))
	for shard, entry := range d.Shards {
		must(0, d.Verify(t.Context(), shard))
		for _, chunk := range must(d.ShardChunks(shard)) {
			if entry.Split == dataset.Games {
				for _, g := range must(d.ReadGames(chunk)) {
					fmt.Fprintln(&out, g.ID, g.Split, g.File, g.Line, strings.Join(strings.Fields(g.String()), " "))
				}
				continue
			}
			must(0, d.Read(chunk, dataset.AllColumns, &b))
			for i := range b.Len {
				fmt.Fprintln(&out, entry.Split, b.GameID[i], must(d.Position(&b, i)).FEN(), "|", b.Value[i], b.Result[i], b.Eval[i], b.EvalSource[i],
					b.Move[i], b.Best[i], b.NumberOfMoves[i], b.Clock[i], b.WhiteElo[i], b.BlackElo[i], b.Source[i], "|", past(&b, i))
				if d.MultiPV > 0 {
					fmt.Fprintln(&out, " ", b.LineMoves[i], b.LineEvals[i], b.WDL[i])
				}
			}
		}
	}
	return out.String()
}

// past returns a part of a row's history, or a checksum of its tensor.
func past(b *dataset.Batch, i int) string {
	if size := len(b.Tensors) / b.Len; size > 0 {
		return fmt.Sprintf("%x", crc32.ChecksumIEEE(b.Tensors[i*size:][:size]))
	}
	return fmt.Sprintf("%x", b.History[i][0])
}

// The stored samples must always read the same,
// and a build must always give the same ids, splits and order.
func TestFormat1(t *testing.T) {
	t.Chdir(testenv.Root("testdata", "datasets"))
	want := string(must(os.ReadFile("format1.txt")))
	for _, dir := range []string{"format1-arrow", "format1-parquet"} {
		opts, rebuilt := build.Defaults(), t.TempDir()
		opts.Form = must(dataset.Open(dir)).Form
		must(build.Run(t.Context(), rebuilt, []string{"games.pgn"}, opts))
		for _, dir := range []string{dir, rebuilt} {
			if got := dump(t, dir); got != want {
				t.Errorf("%s holds:\n%s", dir, got)
			}
		}
	}
}

func TestFormats2And3(t *testing.T) {
	t.Chdir(testenv.Root("testdata", "datasets"))
	for _, sample := range []string{"format2", "format3"} {
		want := string(must(os.ReadFile(sample + ".txt")))
		opts, inParquet := build.Defaults(), t.TempDir()
		opts.Form = must(dataset.Open(sample)).Form
		opts.FileFormat = "parquet"
		must(build.Run(t.Context(), inParquet, []string{sample}, opts))
		for _, dir := range []string{sample, inParquet} {
			if got := dump(t, dir); got != want {
				t.Errorf("%s holds:\n%s", dir, got)
			}
		}
	}
}

func copySample(t *testing.T) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(testenv.Root("testdata", "datasets", "format1-arrow"))))
	return dir
}

func TestReadGivesOnlyWhatIsAsked(t *testing.T) {
	d := must(dataset.Open(copySample(t)))
	chunk := must(d.Chunks(dataset.Train))[0]
	var b dataset.Batch
	must(0, d.Read(chunk, dataset.AllColumns, &b))
	plies := slices.Clone(b.Ply)
	must(0, d.Read(chunk, dataset.Ply|dataset.Count, &b))
	if !slices.Equal(b.Ply, plies) || b.Len != chunk.Rows || len(b.Board)+len(b.History)+len(b.Value)+len(b.Count) > 0 {
		t.Errorf("got %+v", b)
	}
}

func TestDamagedShardIsNeverRead(t *testing.T) {
	for name, damage := range map[string]func(own, other []byte) []byte{
		"a changed bit": func(own, _ []byte) []byte {
			own[len(own)/2] ^= 1
			return own
		},
		"another shard": func(_, other []byte) []byte { return other },
		"nothing":       func(_, _ []byte) []byte { return nil },
	} {
		dir := copySample(t)
		path := filepath.Join(dir, "train", "0000-00000.arrow")
		other := must(os.ReadFile(filepath.Join(dir, "val", "0000-00000.arrow")))
		must(0, os.WriteFile(path, damage(must(os.ReadFile(path)), other), 0o666))
		d := must(dataset.Open(dir))
		chunks, err := d.Chunks(dataset.Train)
		for _, chunk := range chunks {
			err = errors.Join(err, d.Read(chunk, dataset.Source, new(dataset.Batch)))
		}
		for _, err := range []error{err, d.Verify(t.Context(), 0)} {
			if !errors.Is(err, dataset.ErrDamaged) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestBadManifest(t *testing.T) {
	for message, change := range map[string][2]string{
		"has format 4":        {`"format": 1`, `"format": 4`},
		"outside the dataset": {`"path": "train/`, `"path": "../`},
		"but lists shards":    {`"split": "val"`, `"split": "train"`},
		"unknown --layout":    {`"dense"`, `"tight"`},
	} {
		dir := copySample(t)
		path := filepath.Join(dir, dataset.ManifestName)
		must(0, os.WriteFile(path, []byte(strings.Replace(string(must(os.ReadFile(path))), change[0], change[1], 1)), 0o666))
		if _, err := dataset.Open(dir); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestManifestThatDiffersFromItsShards(t *testing.T) {
	for message, change := range map[string]func(*dataset.Manifest){
		"written with flip":    func(m *dataset.Manifest) { m.Flip = !m.Flip },
		"written with layout":  func(m *dataset.Manifest) { m.Layout = dataset.Packed },
		"written with history": func(m *dataset.Manifest) { m.History++ },
		"file_format":          func(m *dataset.Manifest) { m.FileFormat = "parquet" },
	} {
		dir := copySample(t)
		m := must(dataset.Open(dir)).Manifest
		change(&m)
		must(0, os.WriteFile(filepath.Join(dir, dataset.ManifestName), must(json.Marshal(m)), 0o666))
		for _, split := range []dataset.Split{dataset.Train, dataset.Games} {
			if _, err := must(dataset.Open(dir)).Chunks(split); !errors.Is(err, dataset.ErrDamaged) || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got %v, want %q", split, err, message)
			}
		}
	}
}

func Example() {
	d, err := dataset.Open("../testdata/datasets/format1-arrow")
	if err != nil {
		log.Fatal(err)
	}
	chunks, err := d.Chunks(dataset.Train)
	if err != nil {
		log.Fatal(err)
	}
	var batch dataset.Batch
	if err := d.Read(chunks[0], dataset.Board|dataset.Value, &batch); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%vvalue: %v\n", batch.Board[0], batch.Value[0])
	// Output:
	// r n b q k b n r
	// p p p . p p p p
	// . . . . . . . .
	// . . . p . . . .
	// . . . P . . . .
	// . . . . . . . .
	// P P P . P P P P
	// R N B Q K B N R
	// value: 1
}
