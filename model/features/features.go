// Package features turns positions into a network's inputs. Each feature set
// has a file of its own and a case in New.
package features

import (
	"fmt"

	"github.com/chessmill/chessmill/encode"
)

// A Set gives a position's inputs for each view, and its output bucket. The
// first layer is applied to each view, and the second takes the results side by
// side. The last layer has the heads' outputs for each bucket.
type Set interface {
	// Size returns the number of inputs in one view.
	Size() int
	Views() int
	Buckets() int
	// AppendActive appends the index of each non-zero input of a view, with
	// encode.Negative set where the value is −1.
	AppendActive(active []uint16, s *encode.Sample, view int) []uint16
	// AppendViews appends those of each view in turn, which are equally many.
	AppendViews(active []uint16, s *encode.Sample) []uint16
	// BucketOf returns the output bucket of a position that has so many in a view.
	BucketOf(inputs int) int
	// Opposed reports whether the output is for the other side than the one whose
	// score the sample's labels give.
	Opposed(s *encode.Sample) bool
}

// New returns the named set, for samples of the given input. A name is "planes",
// for which an empty one stands, or Tactics, or comes from PerspectiveName.
func New(name string, input encode.Input) (Set, error) {
	switch {
	case name == "" || name == "planes":
		return &planes{input}, input.Validate()
	case name == Tactics:
		return newTactics(input)
	case IsPerspective(name):
		return NewPerspective(name, input)
	}
	return nil, fmt.Errorf("unknown feature set %q: this version has planes, tactics and perspective", name)
}
