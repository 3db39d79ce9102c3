package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v16/arrow/ipc"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var everyType = []Field{
	{Name: "tensor", Type: Tensor, Shape: []int{2, 8, 8}},
	{Name: "words", Type: Words, Shape: []int{3}},
	{Name: "bool", Type: Bool},
	{Name: "int8", Type: Int8, Nullable: true, Null: 1},
	{Name: "int16", Type: Int16, Nullable: true, Null: 0},
	{Name: "int32", Type: Int32, Nullable: true, Null: 1},
	{Name: "int64", Type: Int64},
	{Name: "float", Type: Float32, Nullable: true},
	{Name: "text", Type: String, Nullable: true},
	{Name: "list8", Type: ListInt8},
	{Name: "list16", Type: ListInt16},
}

func randomColumns(r *rand.Rand, rows int) []Column {
	columns := make([]Column, len(everyType))
	for i, f := range everyType {
		c, items := &columns[i], rows*f.items()
		if f.Type.hasOffsets() {
			c.Offsets, items = []int32{0}, 0
			for range rows {
				items += r.IntN(4)
				c.Offsets = append(c.Offsets, int32(items))
			}
		}
		for range items {
			value := uint64(r.IntN(2))
			switch {
			case f.Type == Float32:
				value = uint64(math.Float32bits([]float32{0.5, float32(math.NaN())}[value]))
			case f.Type == String:
				value += 'a'
			case f.Type != Bool && r.IntN(3) == 0:
				value = r.Uint64()
			}
			c.Data = append(c.Data, le.AppendUint64(nil, value)[:f.Type.itemSize()]...)
		}
	}
	return columns
}

func encodeFile(s *Schema, rows ...int) (file []byte, seal string, chunks [][]Column) {
	var out bytes.Buffer
	var chunk Chunk
	r, w := rand.New(rand.NewPCG(7, 8)), must(NewWriter(&out, s))
	for _, n := range rows {
		chunks = append(chunks, randomColumns(r, n))
		must(0, errors.Join(chunk.Encode(s, n, chunks[len(chunks)-1]), w.Append(&chunk)))
	}
	seal = must(w.Close())
	return out.Bytes(), seal, chunks
}

func decodeFile(path string, file []byte, s *Schema, seal string) (chunks [][]Column, err error) {
	must(0, os.WriteFile(path, file, 0o666))
	f, err := Open(Storage{Path: path}, s, seal)
	for i := 0; err == nil && i < f.Chunks(); i++ {
		columns, wanted := make([]Column, len(s.Fields)), make([]*Column, len(s.Fields))
		for c := range columns {
			wanted[c] = &columns[c]
		}
		chunks, err = append(chunks, columns), f.Read(i, wanted, new(Scratch))
	}
	return chunks, err
}

func checkChunks(t *testing.T, got, want [][]Column) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d chunks, want %d", len(got), len(want))
	}
	for i := range want {
		for c, f := range everyType {
			if !bytes.Equal(got[i][c].Data, want[i][c].Data) || f.Type.hasOffsets() && !slices.Equal(got[i][c].Offsets, want[i][c].Offsets) {
				t.Errorf("chunk %d, column %s differs", i, f.Name)
			}
		}
	}
}

func eachFormat(t *testing.T, compressions []string, test func(t *testing.T, s *Schema, path string)) {
	for _, parquet := range []bool{false, true} {
		for _, compression := range compressions {
			t.Run(fmt.Sprint("parquet=", parquet, ",", compression), func(t *testing.T) {
				s := &Schema{Fields: everyType, Metadata: "{}", Parquet: parquet, Compression: compression}
				test(t, s, filepath.Join(t.TempDir(), "file"))
			})
		}
	}
}

func TestRoundTrip(t *testing.T) {
	eachFormat(t, []string{"lz4", "zstd", "none"}, func(t *testing.T, s *Schema, path string) {
		file, seal, want := encodeFile(s, 9001, 1, 1, 1, 1, 64) // over a Parquet page and batch
		checkChunks(t, must(decodeFile(path, file, s, seal)), want)
		checkChunks(t, must(decodeFile(path, file, s, "")), want)
	})
}

// One reader serves frame after frame, so a bad one must leave nothing behind.
func TestLZ4AfterADamagedFrame(t *testing.T) {
	data := repetitive(rand.New(rand.NewPCG(3, 4)), 3*lz4BlockSize/2, 50, 4)
	frame, got := new(wordCompressor).appendFrame(nil, data), make([]byte, len(data))
	for _, length := range []int{0, 3, 9, len(frame) / 2, len(frame) - 5} {
		if decodeLZ4(got, frame[:length]) == nil {
			t.Errorf("%d of %d bytes pass for a frame", length, len(frame))
		}
		clear(got)
		if err := decodeLZ4(got, frame); err != nil || !bytes.Equal(got, data) {
			t.Errorf("other bytes after %d, %v", length, err)
		}
	}
}

// Arrow's reader and writer judge ours: what the one reads from our file, the
// other must write so that we read the same again.
func TestThroughArrowsOwnCode(t *testing.T) {
	s := &Schema{Fields: everyType, Metadata: "{}", Compression: "lz4"}
	ours, _, want := encodeFile(s, 1000, 3)
	r := must(ipc.NewFileReader(bytes.NewReader(ours)))
	if text, _ := r.Schema().Metadata().GetValue(metadataKey); text != s.Metadata {
		t.Errorf("metadata %q", text)
	}
	path := filepath.Join(t.TempDir(), "file")
	out := must(os.Create(path))
	w := must(ipc.NewFileWriter(out, ipc.WithSchema(r.Schema()), ipc.WithLZ4()))
	for i := range r.NumRecords() {
		must(0, w.Write(must(r.Record(i))))
	}
	must(0, errors.Join(w.Close(), out.Close()))
	checkChunks(t, must(decodeFile(path, must(os.ReadFile(path)), s, "")), want)
}

// pyarrow links the blocks of an LZ4 frame, and its Parquet has dictionaries and version 1 pages.
func TestThroughPyarrow(t *testing.T) {
	const script = `import sys, pyarrow.feather as feather, pyarrow.parquet as parquet
path = sys.argv[1]
feather.write_feather(feather.read_table(path + ".arrow"), path + ".lz4.arrow", compression="lz4")
parquet.write_table(parquet.read_table(path + ".parquet"), path + ".lz4.parquet", compression="lz4")`
	python, path := testenv.Python(t, "pyarrow"), filepath.Join(t.TempDir(), "file")
	schemas := map[string]*Schema{
		".arrow":   {Fields: everyType, Metadata: "{}", Compression: "lz4"},
		".parquet": {Fields: everyType, Metadata: "{}", Compression: "lz4", Parquet: true},
	}
	want := map[string][][]Column{}
	for extension, s := range schemas {
		file, _, chunks := encodeFile(s, 3000)
		want[extension] = chunks
		must(0, os.WriteFile(path+extension, file, 0o666))
	}
	if out, err := exec.Command(python, "-c", script, path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for extension, s := range schemas {
		checkChunks(t, must(decodeFile(path, must(os.ReadFile(path+".lz4"+extension)), s, "")), want[extension])
	}
}

func TestEveryDamagedByteIsFound(t *testing.T) {
	eachFormat(t, []string{"lz4"}, func(t *testing.T, s *Schema, path string) {
		file, seal, _ := encodeFile(s, 2, 1)
		for i := 0; i < len(file); i += 1 + i%7 {
			flipped := bytes.Clone(file)
			flipped[i] ^= 4
			for _, damaged := range [][]byte{flipped, file[:i]} {
				if _, err := decodeFile(path, damaged, s, seal); !errors.Is(err, ErrDamaged) {
					t.Fatalf("damage at byte %d of %d: got %v", i, len(file), err)
				}
			}
		}
	})
}

// FuzzArrow reads files without their checksums, as happens to other writers'.
func FuzzArrow(f *testing.F) {
	s := &Schema{Fields: everyType, Compression: "none"}
	file, _, _ := encodeFile(s, 2)
	f.Add(file)
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := decodeFile(path, file, s, ""); err != nil && !errors.Is(err, ErrDamaged) {
			t.Error(err)
		}
	})
}
