package table

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"
)

// repetitive returns runs of words that are drawn from so many different ones.
func repetitive(r *rand.Rand, size, kinds, longestRun int) []byte {
	var data []byte
	for len(data) < size {
		word := uint64(r.IntN(kinds)) * 0x0123456789ABCDEF
		for range 1 + r.IntN(longestRun) {
			data = le.AppendUint64(data, word)
		}
	}
	return data[:size]
}

func checkFrame(t *testing.T, frame, data []byte) (size int) {
	t.Helper()
	theirs, err := io.ReadAll(lz4.NewReader(bytes.NewReader(frame)))
	if err != nil || !bytes.Equal(theirs, data) {
		t.Fatalf("%d bytes: the library reads %d other bytes, %v", len(data), len(theirs), err)
	}
	return len(frame)
}

func TestLibraryReadsOurLZ4(t *testing.T) {
	r, z := rand.New(rand.NewPCG(1, 2)), new(wordCompressor)
	for _, size := range []int{0, 1, 15, 16, 24, 33, 80, 81, 1000, lz4Window + 100, lz4BlockSize, lz4BlockSize + 9} {
		for _, kinds := range []int{1, 2, 300, 20_000, 1 << 40} {
			for _, run := range []int{1, 3, 100} {
				data := repetitive(r, size, kinds, run)
				if n := checkFrame(t, z.appendFrame(nil, data), data); kinds <= 300 && size > lz4Window && n > size/2 {
					t.Errorf("%d bytes of %d different words take %d", size, kinds, n)
				}
			}
		}
	}
}

// signsOf cuts data into planes, and returns their values too, worked out one by one.
// The fast path and its twin must write what putMatch does, one sequence after another.
func TestShortSequencesAreThePlainOnes(t *testing.T) {
	r, z, fast := rand.New(rand.NewPCG(5, 6)), new(wordCompressor), 0
	for range 2000 {
		src := repetitive(r, 8*r.IntN(300)+100, 1+r.IntN(40), 1+r.IntN(24))
		matches := z.find(Values[uint64](src[:len(src)-lz4Tail]))
		early := matches[:max(len(matches)-1-shortLiterals, 1)]
		got, twin, want := make([]byte, 2*len(src)), make([]byte, 2*len(src)), make([]byte, 2*len(src))
		used, written, word := emitShort(got, src, early, 0)
		twinUsed, twinWritten, twinWord := portableShort(twin, src, early, 0)
		n, done, left := 0, 0, matches
		for len(matches)-len(left) < used {
			count := countJoined(left)
			start, offset := cutMatch(left[0])
			n, left, done = putMatch(want, n, src[done:start], int(offset), 8*count), left[count:], start+8*count
		}
		if !bytes.Equal(got[:written], want[:n]) || !bytes.Equal(twin[:twinWritten], want[:n]) || 8*word != done || twinWord != word || twinUsed != used {
			t.Fatalf("%x gives %x and %x, not %x", src, got[:written], twin[:twinWritten], want[:n])
		}
		fast += used
	}
	if fast < 10_000 {
		t.Errorf("only %d matches took the fast path", fast)
	}
}

func signsOf(data []byte, signed bool) (s Signs, values []byte) {
	for ; len(data) >= 16; data = data[16:] {
		positive, negative := le.Uint64(data), le.Uint64(data[8:])&^le.Uint64(data)
		if !signed {
			negative = 0
		}
		s.Positive, s.Negative = append(s.Positive, positive), append(s.Negative, negative)
		for i := range 64 {
			values = append(values, byte(positive>>i&1)-byte(negative>>i&1))
		}
	}
	return s, values
}

func TestLibraryReadsOurLZ4OfSigns(t *testing.T) {
	r, z := rand.New(rand.NewPCG(1, 2)), new(signCompressor)
	for _, planes := range []int{0, 1, 2, 1030, lz4BlockSize / 64, lz4BlockSize/64 + 1} {
		for _, kinds := range []int{1, 30, 2000, 1 << 40} {
			for _, signed := range []bool{false, true} {
				signs, values := signsOf(repetitive(r, 16*planes, kinds, 3), signed)
				if n := checkFrame(t, z.appendFrame(nil, signs), values); kinds <= 30 && planes > 1000 && n > len(values)/2 {
					t.Errorf("%d planes of %d kinds take %d bytes", planes, kinds, n)
				}
			}
		}
	}
}

func FuzzLZ4(f *testing.F) {
	words, planes := new(wordCompressor), new(signCompressor)
	f.Add(repetitive(rand.New(rand.NewPCG(5, 6)), 400, 3, 9), true)
	f.Fuzz(func(t *testing.T, data []byte, signed bool) {
		checkFrame(t, words.appendFrame(nil, data), data)
		signs, values := signsOf(data, signed)
		checkFrame(t, planes.appendFrame(nil, signs), values)
	})
}

// checkSigns reports whether readFrame takes a frame. If so, the library must find the same in it.
func checkSigns(t *testing.T, frame []byte, planes int, signed bool) bool {
	t.Helper()
	s := Signs{slices.Repeat([]uint64{math.MaxUint64}, planes), make([]uint64, planes)}
	target := Signs{Positive: s.Positive}
	if signed {
		target.Negative = s.Negative
	}
	if !target.readFrame(frame) {
		return false
	}
	values := make([]byte, s.size())
	s.expand(values, 0, len(values))
	checkFrame(t, frame, values)
	return true
}

func TestSignsAreReadAsTheLibraryReadsThem(t *testing.T) {
	r, z := rand.New(rand.NewPCG(3, 4)), new(signCompressor)
	for _, planes := range []int{40, 1030, lz4BlockSize/64 + 40} {
		for _, kinds := range []int{2, 30, 2000} {
			for _, signed := range []bool{false, true} {
				signs, values := signsOf(repetitive(r, 16*planes, kinds, 3), signed)
				frame := z.appendFrame(nil, signs)
				if !checkSigns(t, frame, planes, signed) {
					t.Errorf("%d planes of %d kinds are left to the library", planes, kinds)
				}
				checkSigns(t, frame, planes, false)
				checkSigns(t, frame, planes+1, signed)
				checkSigns(t, frame, planes-1, signed)
				checkSigns(t, new(wordCompressor).appendFrame(nil, values), planes, signed)
				for range 50_000 / planes {
					changed := slices.Clone(frame)
					changed[r.IntN(len(changed))] ^= 1 << r.IntN(8)
					checkSigns(t, changed, planes, signed)
					checkSigns(t, frame[:r.IntN(len(frame))], planes, signed)
				}
			}
		}
	}
}

func FuzzReadSigns(f *testing.F) {
	signs, _ := signsOf(repetitive(rand.New(rand.NewPCG(5, 6)), 16*20, 3, 2), true)
	f.Add(new(signCompressor).appendFrame(nil, signs), uint8(20), true)
	f.Fuzz(func(t *testing.T, frame []byte, planes uint8, signed bool) { checkSigns(t, frame, int(planes), signed) })
}
