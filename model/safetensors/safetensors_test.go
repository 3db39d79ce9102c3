package safetensors

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
)

// The tests of package model have PyTorch read these files, and cover damage.

func TestRoundTrip(t *testing.T) {
	want := &File{
		Metadata: map[string]string{"note": "\"é\"\n"},
		Tensors: map[string]Tensor{
			"matrix": {[]int{2, 3}, []float32{1, -2, 3, 0.5, 1e-40, 6}},
			"scalar": {[]int{}, []float32{7}},
			"empty":  {[]int{4, 0}, []float32{}},
			"long":   {[]int{50001}, append(make([]float32, 50000), 9)},
		},
	}
	var file bytes.Buffer
	if err := Write(&file, want); err != nil {
		t.Fatal(err)
	}
	if size := binary.LittleEndian.Uint64(file.Bytes()); size%8 != 0 {
		t.Errorf("a header of %d bytes leaves the values unaligned", size)
	}
	got, err := Read(iotest.HalfReader(&file))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the file changed: %v", err)
	}
}

func TestWriteChecksShapes(t *testing.T) {
	if err := Write(io.Discard, &File{Tensors: map[string]Tensor{"x": {[]int{2}, []float32{1}}}}); err == nil {
		t.Error("one value passes for two")
	}
}

func TestAClaimedSizeTakesNoMemory(t *testing.T) {
	header := `{"x":{"dtype":"F32","shape":[1000000,1000000],"data_offsets":[0,4000000000000]}}`
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	if _, err := Read(bytes.NewReader(file)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestNoChangedBitChangesWhatIsRead(t *testing.T) {
	want := &File{
		Metadata: map[string]string{"about": `{"step":12}`},
		Tensors:  map[string]Tensor{"a": {[]int{2}, []float32{1, 2}}, "b": {[]int{1, 2}, []float32{3, 4}}},
	}
	var file bytes.Buffer
	if err := Write(&file, want); err != nil {
		t.Fatal(err)
	}
	for bit := range 8 * file.Len() {
		data := bytes.Clone(file.Bytes())
		data[bit/8] ^= 1 << (bit % 8)
		got, err := Read(bytes.NewReader(data))
		if err == nil && (!reflect.DeepEqual(got.Tensors, want.Tensors) || got.Metadata["about"] != want.Metadata["about"]) {
			t.Errorf("with bit %d changed, it reads as %v", bit, got)
		}
	}
}
