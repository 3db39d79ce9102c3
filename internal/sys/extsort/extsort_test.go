package extsort

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

// shapes make records that stress different parts of the sort.
var shapes = map[string]func(*rand.Rand) []byte{
	"hashed": func(r *rand.Rand) []byte {
		return append(binary.BigEndian.AppendUint64([]byte{byte(r.IntN(20) / 18)}, r.Uint64()), make([]byte, 40)...)
	},
	"short with ties": func(r *rand.Rand) []byte { return randomBytes(r, r.IntN(12)) },
	"long common start": func(r *rand.Rand) []byte {
		return append(bytes.Repeat([]byte{0xff}, r.IntN(3)*100), randomBytes(r, r.IntN(10))...)
	},
	"some beyond a chunk": func(r *rand.Rand) []byte {
		if r.IntN(2000) == 0 {
			return randomBytes(r, 3*minChunk)
		}
		return randomBytes(r, 30)
	},
}

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = "\x00\x01\xff"[r.IntN(3)]
	}
	return b
}

func makeRecords(shape string, n int) [][]byte {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	records := make([][]byte, n)
	for i := range records {
		records[i] = shapes[shape](r)
	}
	return records
}

func feed(ctx context.Context, s *Sorter, records [][]byte) (*Sorted, error) {
	var group errgroup.Group
	for first := range s.opts.Threads {
		group.Go(func() error {
			w := s.NewWriter(ctx)
			for i := first; i < len(records); i += s.opts.Threads {
				if err := w.Add(records[i]); err != nil {
					return err
				}
			}
			return w.Flush()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s.Finish()
}

func collect(it *Iterator) ([][]byte, error) {
	defer it.Close()
	var records [][]byte
	for it.Next() {
		records = append(records, bytes.Clone(it.Record()))
	}
	return records, it.Err()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func checkRecords(t *testing.T, got, want [][]byte) {
	t.Helper()
	if !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("got %d records that differ from the %d wanted", len(got), len(want))
	}
}

func checkEmpty(t *testing.T, dir string) {
	t.Helper()
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func runBytes(t testing.TB, records [][]byte, opts Options) []byte {
	s := New(opts)
	defer s.Close()
	var buf bytes.Buffer
	if err := writeRun(&buf, must(feed(t.Context(), s, records)).Range(t.Context(), nil, nil)); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func writeFile(t testing.TB, path string, data []byte) string {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAgreesWithPlainSort(t *testing.T) {
	for shape := range shapes {
		for _, memory := range []int64{1, 512 << 10, 64 << 20} {
			t.Run(fmt.Sprint(shape, "/", memory), func(t *testing.T) {
				dir := t.TempDir()
				want := makeRecords(shape, 30_000)
				s := New(Options{Memory: memory, Threads: 3, Dir: dir})
				sorted := must(feed(t.Context(), s, want))
				slices.SortFunc(want, bytes.Compare)
				if memory == 64<<20 {
					checkEmpty(t, dir)
				}
				if sorted.Len() != int64(len(want)) {
					t.Errorf("Len = %d, want %d", sorted.Len(), len(want))
				}
				checkRecords(t, must(collect(sorted.Range(t.Context(), nil, nil))), want)

				cuts := append(must(sorted.Cuts(5, 300)), want[777], want[29_000])
				slices.SortFunc(cuts, bytes.Compare)
				parts := make([][][]byte, len(cuts)+1)
				err := sorted.Ranges(t.Context(), cuts, func(i int, it *Iterator) (err error) {
					parts[i], err = collect(it)
					return err
				})
				if err := errors.Join(err, s.Close()); err != nil {
					t.Fatal(err)
				}
				checkRecords(t, slices.Concat(parts...), want)
				for i, cut := range cuts {
					below, _ := slices.BinarySearchFunc(want, cut, bytes.Compare)
					if got := len(slices.Concat(parts[:i+1]...)); got != below {
						t.Errorf("%d records below cut %d, want %d", got, i, below)
					}
				}
				checkEmpty(t, dir)
			})
		}
	}
}

func TestCutsAreEven(t *testing.T) {
	s := New(Options{Memory: 2 << 20, Threads: 2, Dir: t.TempDir()})
	defer s.Close()
	sorted := must(feed(t.Context(), s, makeRecords("hashed", 80_000)))
	err := sorted.Ranges(t.Context(), must(sorted.Cuts(4, 9)), func(i int, it *Iterator) error {
		if n := len(must(collect(it))); n < 17_000 || n > 23_000 {
			return fmt.Errorf("range %d has %d records, want about 20,000", i, n)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestManyRunFiles(t *testing.T) {
	dir, temp := t.TempDir(), t.TempDir()
	want := makeRecords("hashed", 20_000)
	paths := []string{writeFile(t, filepath.Join(dir, "empty"), runBytes(t, nil, Options{}))}
	for piece := range slices.Chunk(want, 100) {
		paths = append(paths, writeFile(t, filepath.Join(dir, fmt.Sprint(len(paths))), runBytes(t, piece, Options{Memory: 1 << 20, Threads: 1})))
	}
	slices.SortFunc(want, bytes.Compare)
	sorted := must(Open(paths, Options{Memory: 1, Dir: temp}))
	checkRecords(t, must(collect(sorted.Range(t.Context(), want[5000], want[9000]))), want[5000:9000])
	checkRecords(t, must(collect(sorted.Range(t.Context(), nil, nil))), want)
	checkEmpty(t, temp)
}

func TestRunBytesDependOnRecordsAlone(t *testing.T) {
	records := makeRecords("hashed", 10_000)
	if !bytes.Equal(runBytes(t, records, Options{Threads: 1}), runBytes(t, records, Options{Memory: 1, Threads: 4, Dir: t.TempDir()})) {
		t.Error("the files differ")
	}
}

func TestDamageIsFound(t *testing.T) {
	whole := runBytes(t, makeRecords("hashed", 3), Options{})
	path := filepath.Join(t.TempDir(), "run")
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x10
		for _, data := range [][]byte{flipped, whole[:i]} {
			sorted, err := Open([]string{writeFile(t, path, data)}, Options{})
			if err == nil {
				_, err = collect(sorted.Range(t.Context(), []byte{0}, nil))
			}
			if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path) {
				t.Fatalf("damage at byte %d of %d: got %v", i, len(data), err)
			}
		}
	}
}

func TestCancellationLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	s := New(Options{Memory: 1, Threads: 2, Dir: dir})
	it := must(feed(ctx, s, makeRecords("hashed", 30_000))).Range(ctx, nil, nil)
	cancel()
	if _, err := collect(it); !errors.Is(err, context.Canceled) {
		t.Errorf("reading: got %v", err)
	}
	if _, err := feed(ctx, s, makeRecords("hashed", 10)); !errors.Is(err, context.Canceled) {
		t.Errorf("writing: got %v", err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	checkEmpty(t, dir)
}

func TestFailedSpillNamesTheFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	s := New(Options{Memory: 1, Threads: 3, Dir: dir})
	defer s.Close()
	if _, err := feed(t.Context(), s, makeRecords("hashed", 30_000)); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
	if _, err := s.Finish(); err == nil {
		t.Error("Finish succeeded although records were lost")
	}
	full := s.scratch.explain(&fs.PathError{Op: "write", Path: "1.run", Err: syscall.ENOSPC})
	if !errors.Is(full, syscall.ENOSPC) || strings.Contains(full.Error(), "1.run") {
		t.Errorf("got %v", full)
	}
}

// BenchmarkSort adds, sorts and merges 49-byte records on one goroutine.
func BenchmarkSort(b *testing.B) {
	const records = 5_000_000
	for name, memory := range map[string]int64{"memory": 1 << 30, "disk": 64 << 20} {
		b.Run(name, func(b *testing.B) {
			record := make([]byte, 49)
			for b.Loop() {
				s := New(Options{Memory: memory, Threads: 1, Dir: b.TempDir()})
				w := s.NewWriter(b.Context())
				for range records {
					hash := rand.Uint64()
					record[0] = byte(hash % 20 / 18)
					binary.BigEndian.PutUint64(record[1:], hash)
					if err := w.Add(record); err != nil {
						b.Fatal(err)
					}
				}
				flushErr := w.Flush()
				it := must(s.Finish()).Range(b.Context(), nil, nil)
				for it.Next() {
				}
				if err := errors.Join(flushErr, it.Err(), it.Close(), s.Close()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
		})
	}
}
