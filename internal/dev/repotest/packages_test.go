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
	ImportPath, Name, Export string
	Imports                  []string
}

func (p goPackage) path() string { return strings.TrimPrefix(p.ImportPath, module) }

func listPackages(t *testing.T, flags ...string) []goPackage {
	t.Helper()
	list := exec.Command("go", slices.Concat([]string{"list", "-json=ImportPath,Name,Export,Imports"}, flags, []string{"./..."})...)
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
