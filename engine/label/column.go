package label

import (
	"encoding/base64"
	"encoding/binary"
)

// A column is stored in JSON as the base64 of its bytes. Parsing an array of
// numbers would take a tenth of the time of labelling with --static.
type column[T ~int16] []T

func (c column[T]) MarshalText() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, []T(c))
	return base64.StdEncoding.AppendEncode(nil, data), err
}

func (c *column[T]) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*c = make(column[T], len(data)/2)
	_, err = binary.Decode(data, binary.LittleEndian, []T(*c))
	return err
}
