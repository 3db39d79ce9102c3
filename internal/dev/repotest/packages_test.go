package repotest

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

const module = "github.com/chessmill/chessmill/"

type goPackage struct {
	ImportPath, Name string
	Imports          []string
}

func (p goPackage) path() string { return strings.TrimPrefix(p.ImportPath, module) }

func (p goPackage) isPublic() bool {
	return p.Name != "main" && p.path() != "bench" && !slices.Contains(strings.Split(p.path(), "/"), "internal")
}

func listPackages(t *testing.T) []goPackage {
	t.Helper()
	list := exec.Command("go", "list", "-json=ImportPath,Name,Imports", "./...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}
