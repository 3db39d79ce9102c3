package formats

import (
	"strings"

	"github.com/zeebo/xxh3"
)

// PlayerHash tells players apart by their names, in any letter case. It is part
// of the dataset format. known is false for what stands in for a missing name.
func PlayerHash(name string) (hash uint64, known bool) {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "", "?", "-", "nn", "n.n.", "anonymous":
		return 0, false
	}
	return xxh3.HashString(name), true
}
