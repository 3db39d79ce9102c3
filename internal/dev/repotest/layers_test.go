package repotest

import (
	"slices"
	"strings"
	"testing"
)

// trees is the table of docs/architecture.md, top first.
var trees = []string{
	"cmd", "bench", "internal/dev", "internal/cli", "internal/pages", "internal/loop",
	"engine", "train", "model", "dataset", "internal/formats", "encode", "pgn", "board",
	"internal/kernel", "internal/sys",
}

func treeOf(path string) int {
	return slices.IndexFunc(trees, func(tree string) bool { return strings.HasPrefix(path+"/", tree+"/") })
}

// No two trees share a rank, so no pair can import each other.
func TestImportsBetweenTreesRunOneWay(t *testing.T) {
	for _, p := range listPackages(t) {
		if treeOf(p.path()) < 0 {
			t.Errorf("%s is in no tree", p.path())
		}
		for _, imported := range p.Imports {
			if path, ours := strings.CutPrefix(imported, module); ours && treeOf(path) < treeOf(p.path()) {
				t.Errorf("%s imports %s, which is above it", p.path(), path)
			}
			if strings.Contains(imported, "apache/arrow") && p.path() != "dataset/internal/table" && !strings.HasPrefix(p.path(), "internal/formats/") {
				t.Errorf("%s imports Arrow", p.path())
			}
		}
	}
}
