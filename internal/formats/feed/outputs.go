package feed

import (
	"slices"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/rowtext"
)

// writable lists the formats that have an Output.
var writable = slices.DeleteFunc(
	slices.Concat([]formats.Format{rowtext.Text, rowtext.EPD, rowtext.CSV}, known),
	func(f formats.Format) bool { return f.Output == nil })

// OutputNames returns the names of the formats that can be written.
func OutputNames() (names []string) {
	for _, format := range writable {
		names = append(names, format.Name)
	}
	return names
}

// OutputOf returns how to write a format, or nil if it cannot be.
func OutputOf(name string) *formats.Output {
	if i := slices.Index(OutputNames(), name); i >= 0 {
		return writable[i].Output
	}
	return nil
}
