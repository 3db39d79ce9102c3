package features

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaxKingBuckets keeps every input's index below encode.Negative.
const MaxKingBuckets = 42

// Kings gives the bucket for each square of the viewer's king, from the viewer's
// first rank. A table of 32 covers files a to d, and the view is mirrored where
// the king is on e to h. One of 64 covers the board. Nil is one bucket, unmirrored.
type Kings []int

var namedKings = map[string]Kings{
	"none":   nil,
	"mirror": make(Kings, 32),
	"4":      slices.Concat(Kings{0, 0, 1, 1, 2, 2, 2, 2}, slices.Repeat(Kings{3}, 24)),
	"10": slices.Concat(Kings{0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7},
		slices.Repeat(Kings{8}, 8), slices.Repeat(Kings{9}, 8)),
}

// ParseKings reads none, mirror, 4, 10, or a table with commas. Empty is none.
func ParseKings(text string) (Kings, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if kings, ok := namedKings[text]; ok || text == "" {
		return slices.Clone(kings), nil
	}
	var kings Kings
	for field := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		bucket, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil {
			return nil, fmt.Errorf("king buckets %q: choose none, mirror, 4, 10, or a table of 32 or 64 numbers with commas", text)
		}
		kings = append(kings, bucket)
	}
	return kings, kings.Validate()
}

// Validate reports why k is no table, if so.
func (k Kings) Validate() error {
	switch {
	case len(k) == 0:
		return nil
	case len(k) != 32 && len(k) != 64:
		return fmt.Errorf("a table of king buckets has 32 numbers (mirrored) or 64, not %d: or choose none, mirror, 4 or 10", len(k))
	case slices.Min(k) < 0 || slices.Max(k) >= MaxKingBuckets:
		return fmt.Errorf("king buckets are numbered from 0 to %d at most, not from %d to %d", MaxKingBuckets-1, slices.Min(k), slices.Max(k))
	}
	return nil
}

// String returns the shortest text that ParseKings reads as k.
func (k Kings) String() string {
	for _, name := range slices.Sorted(maps.Keys(namedKings)) {
		if slices.Equal(k, namedKings[name]) {
			return name
		}
	}
	numbers := make([]string, len(k))
	for i, bucket := range k {
		numbers[i] = strconv.Itoa(bucket)
	}
	return strings.Join(numbers, ",")
}

// Count returns the number of buckets.
func (k Kings) Count() int {
	if len(k) == 0 {
		return 1
	}
	return slices.Max(k) + 1
}

// Mirrored reports whether a view is mirrored to keep its king on files a to d.
func (k Kings) Mirrored() bool { return len(k) == 32 }
