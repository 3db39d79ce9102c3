// Package features turns positions into a network's inputs. Each feature set
// has a file of its own and a line in sets.
package features

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/encode"
)

// A Set gives a position's inputs for each view, and its output bucket. The
// first layer is applied to each view, and the second takes the results side by
// side. The last layer has an output for each bucket.
type Set interface {
	// Size returns the number of inputs in one view.
	Size() int
	Views() int
	Buckets() int
	// AppendActive appends the index of each non-zero input of a view, with
	// encode.Negative set where the value is −1.
	AppendActive(active []uint16, s *encode.Sample, view int) []uint16
	// Bucket returns the output that scores a position.
	Bucket(s *encode.Sample) int
}

var sets = map[string]func(encode.Input) Set{
	"planes": newPlanes,
}

// New returns the named set, for samples of the given input. An empty name is "planes".
func New(name string, input encode.Input) (Set, error) {
	newSet, ok := sets[cmp.Or(name, "planes")]
	if !ok {
		return nil, fmt.Errorf("unknown feature set %q: this version has %s", name, strings.Join(slices.Sorted(maps.Keys(sets)), ", "))
	}
	if err := input.Validate(); err != nil {
		return nil, err
	}
	return newSet(input), nil
}
