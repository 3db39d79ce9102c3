// Package tensorboard writes event files: TFRecords of TensorFlow's Event messages.
package tensorboard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"os"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// FileName is that of a run's events. TensorBoard reads any file with "tfevents" in its name.
const FileName = "events.out.tfevents.chessmill"

// A Scalar is a point on the curve that its tag names.
type Scalar struct {
	Tag   string
	Value float64
}

// Field numbers of event.proto and summary.proto.
const (
	eventWallTime    = 1
	eventStep        = 2
	eventFileVersion = 3
	eventSummary     = 5
	summaryValue     = 1
	valueTag         = 1
	valueSimple      = 2
)

// wallTimeAt is the offset of the time in a record: after the length, its checksum and the field's tag.
const wallTimeAt = 8 + 4 + 1

// Update makes the file at path hold each of the steps, which count from 0, once.
// Records that are right stay, with their times, and the rest is written in
// place: a running TensorBoard keeps the file open, and would miss a replacement.
func Update(path string, steps [][]Scalar) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}

	events := [][]byte{appendField(nil, eventFileVersion, []byte("brain.Event:2"))}
	for step, scalars := range steps {
		events = append(events, summaryEvent(step, scalars))
	}
	kept := 0
	for len(events) > 0 && len(old) >= kept+wallTimeAt+8 {
		same := appendRecord(nil, binary.LittleEndian.Uint64(old[kept+wallTimeAt:]), events[0])
		if !bytes.HasPrefix(old[kept:], same) {
			break
		}
		kept, events = kept+len(same), events[1:]
	}

	var added []byte
	now := math.Float64bits(float64(time.Now().UnixMicro()) / 1e6)
	for _, event := range events {
		added = appendRecord(added, now, event)
	}
	if err := file.Truncate(int64(kept)); err != nil {
		return err
	}
	_, err = file.WriteAt(added, int64(kept))
	return err
}

// summaryEvent returns an Event without its time.
func summaryEvent(step int, scalars []Scalar) []byte {
	var summary []byte
	for _, s := range scalars {
		value := appendField(nil, valueTag, []byte(s.Tag))
		value = protowire.AppendTag(value, valueSimple, protowire.Fixed32Type)
		value = protowire.AppendFixed32(value, math.Float32bits(float32(s.Value)))
		summary = appendField(summary, summaryValue, value)
	}
	event := protowire.AppendVarint(protowire.AppendTag(nil, eventStep, protowire.VarintType), uint64(step))
	return appendField(event, eventSummary, summary)
}

func appendField(b []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, number, protowire.BytesType), content)
}

// appendRecord frames an event. wallTime is the bits of a float64 of Unix seconds.
func appendRecord(b []byte, wallTime uint64, event []byte) []byte {
	data := protowire.AppendFixed64(protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type), wallTime)
	data = append(data, event...)
	return appendChecked(appendChecked(b, binary.LittleEndian.AppendUint64(nil, uint64(len(data)))), data)
}

// appendChecked appends data and its CRC-32C, masked as TFRecord has it.
func appendChecked(b, data []byte) []byte {
	crc := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(append(b, data...), bits.RotateLeft32(crc, -15)+0xa282ead8)
}
