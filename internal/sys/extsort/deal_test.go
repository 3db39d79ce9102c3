package extsort

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// hashedRecords has equal keys, keys that differ only at their end, and long records.
func hashedRecords(r *rand.Rand, n int) [][]byte {
	records := make([][]byte, n)
	for i := range records {
		key, length := r.Uint64(), r.IntN(40)
		switch r.IntN(50) {
		case 0:
			key = []uint64{0, 1 << 63, math.MaxUint64}[r.IntN(3)]
		case 1:
			key = 1<<62 + r.Uint64N(100)
		case 2:
			length = r.IntN(300)
		}
		if i == 1000 {
			length = 3 * minChunk
		}
		records[i] = append(binary.BigEndian.AppendUint64(nil, key), bytes.Repeat([]byte{byte(r.Uint32())}, length)...)
	}
	return records
}

// dealAll keeps the first few files in memory.
func dealAll(t *testing.T, records [][]byte, memory, expected int64, kept int) []DealtFile {
	d := NewDealer(t.TempDir(), memory, expected, func(size int) []byte {
		if kept--; kept < 0 {
			return nil
		}
		return make([]byte, size)
	})
	for _, record := range records {
		if err := d.Add(record); err != nil {
			t.Fatal(err)
		}
	}
	files, err := d.Save()
	if err := errors.Join(err, d.Close()); err != nil {
		t.Fatal(err)
	}
	return files
}

func readDealt(t *testing.T, files []DealtFile, first, last uint64, memory int64) (records [][]byte, err error) {
	r := ReadDealt(t.Context(), files, first, last, memory)
	defer r.Close()
	some := make([][]byte, 7)
	for n := r.Read(some); n > 0; n = r.Read(some) {
		for _, record := range some[:n] {
			records = append(records, slices.Clone(record))
		}
	}
	return records, r.Err()
}

func TestDealtRecordsComeBackSorted(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 100, 30_000} {
		records := hashedRecords(r, n)
		// The files of one whole may have piles of different widths.
		files := append(dealAll(t, records[:n/2], 1, 0, 3), dealAll(t, records[n/2:], 1<<20, 1<<40, n%2)...)
		slices.SortFunc(records, bytes.Compare)
		for _, keys := range [][2]uint64{{0, math.MaxUint64}, {1 << 63, 1 << 63}, {1<<62 + 50, r.Uint64() | 1<<63}} {
			want := slices.DeleteFunc(slices.Clone(records), func(b []byte) bool { return prefixOf(b) < keys[0] || prefixOf(b) > keys[1] })
			for _, memory := range []int64{1, 1 << 30} {
				if got, err := readDealt(t, files, keys[0], keys[1], memory); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
					t.Errorf("keys %x of %d records in %d bytes: %d records, not the %d wanted, %v", keys, n, memory, len(got), len(want), err)
				}
			}
		}
	}
}

func TestDamageToADealtFileIsNeverRead(t *testing.T) {
	records := hashedRecords(rand.New(rand.NewPCG(3, 4)), 12)
	files := dealAll(t, records, 1, 0, 0)
	slices.SortFunc(records, bytes.Compare)
	sound, err := os.ReadFile(files[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	for at := range sound {
		flipped := slices.Clone(sound)
		flipped[at] ^= 0x10
		for _, content := range [][]byte{flipped, sound[:at], append(slices.Clone(sound[:at]), make([]byte, len(sound)-at)...)} {
			if err := os.WriteFile(files[0].Path, content, 0o666); err != nil {
				t.Fatal(err)
			}
			got, err := readDealt(t, files, 0, math.MaxUint64, 1)
			if !errors.Is(err, ErrDamaged) && !slices.EqualFunc(got, records, bytes.Equal) {
				t.Fatalf("damage at %d gives %d other records, %v", at, len(got), err)
			}
		}
	}
}
