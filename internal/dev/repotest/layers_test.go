package repotest

import (
	"slices"
	"strings"
	"testing"
)

// layers is the table of docs/architecture.md, top first. A folder stands for
// all under it, and the first match counts.
var layers = [][]string{
	{"cmd", "bench", "internal/dev/release", "internal/dev/repotest", "internal/dev/gensample", "internal/dev/fixture", "internal/dev/ucitest"},
	{"internal/cli"},
	{"internal/pages/report", "internal/pages/diagram"},
	{"internal/loop"},
	{"engine", "internal/engine"},
	{"train"},
	{"model", "internal/network", "internal/engine/nnue"},
	{"dataset", "internal/audit", "internal/formats/feed"},
	{"encode"},
	{"pgn", "internal/formats/pgntext", "internal/collections", "internal/formats/positions"},
	{"board"},
	{"internal"},
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
	})
}

func TestImportsRunDownTheLayers(t *testing.T) {
	for _, p := range listPackages(t) {
		if layerOf(p.path()) < 0 {
			t.Errorf("%s is in no layer", p.path())
		}
		for _, imported := range p.Imports {
			if path, ours := strings.CutPrefix(imported, module); ours && layerOf(path) < layerOf(p.path()) {
				t.Errorf("%s imports %s, which is above it", p.path(), path)
			}
			if strings.Contains(imported, "apache/arrow") && p.path() != "dataset/internal/table" {
				t.Errorf("%s imports Arrow", p.path())
			}
		}
	}
}
