package repotest

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func TestEveryPublicNameHasAComment(t *testing.T) {
	for _, p := range listPackages(t) {
		if !p.isPublic() {
			continue
		}
		docs := readDocs(t, p)
		need := func(comment string, name any) {
			if comment == "" {
				t.Errorf("%s: %v has no doc comment", p.path(), name)
			}
		}
		need(docs.Doc, "the package")
		values, funcs := slices.Concat(docs.Consts, docs.Vars), docs.Funcs
		for _, typ := range docs.Types {
			need(typ.Doc, typ.Name)
			values, funcs = slices.Concat(values, typ.Consts, typ.Vars), slices.Concat(funcs, typ.Funcs, typ.Methods)
		}
		for _, f := range funcs {
			need(f.Doc, f.Recv+" "+f.Name)
		}
		for _, group := range values {
			for _, spec := range group.Decl.Specs {
				value := spec.(*ast.ValueSpec)
				need(group.Doc+value.Doc.Text()+value.Comment.Text(), value.Names)
			}
		}
	}
}

func readDocs(t *testing.T, p goPackage) *doc.Package {
	paths, _ := filepath.Glob(testenv.Root(p.path(), "*.go"))
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	docs, err := doc.NewFromFiles(positions, files, p.ImportPath)
	if err != nil {
		t.Fatal(err)
	}
	return docs
}
