package repotest

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func (p goPackage) isPublic() bool {
	importable := p.Name != "main" && p.path() != "bench" // which holds tests alone
	return importable && strings.HasPrefix(p.ImportPath, module) && !slices.Contains(strings.Split(p.path(), "/"), "internal")
}

func TestGoAPIIsAsPromised(t *testing.T) {
	packages := listPackages(t, "-export", "-deps")
	exports := map[string]string{}
	for _, p := range packages {
		exports[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	a := api{listed: map[*types.TypeName]bool{}}
	for _, p := range packages {
		if !p.isPublic() {
			continue
		}
		pkg, err := compiled.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				a.addObject(pkg.Scope().Lookup(name))
			}
		}
	}
	testenv.Promised(t, testenv.Root("testdata", "promises", "go.txt"), a.lines)
}

// An api has a line for each thing that a user's code can depend on.
type api struct {
	lines  []string
	listed map[*types.TypeName]bool
}

func (a *api) add(name, what string) { a.lines = append(a.lines, name+" "+what) }

func nameOf(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return strings.TrimPrefix(object.Pkg().Path(), module) + "." + object.Name()
}

func (a *api) addObject(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		a.add(nameOf(object), "const "+a.spell(object.Type()))
	case *types.Var:
		a.add(nameOf(object), "var "+a.spell(object.Type()))
	case *types.TypeName:
		a.addType(object)
	default:
		a.add(nameOf(object), a.spell(object.Type()))
	}
}

func (a *api) addType(object *types.TypeName) {
	if a.listed[object] {
		return
	}
	a.listed[object] = true
	name, t := nameOf(object), object.Type()
	if object.IsAlias() {
		a.add(name, "= "+a.spell(t))
		return
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		a.add(name, "type struct")
		for field := range fields.Fields() {
			if field.Embedded() {
				a.add(name, "embeds "+a.spell(field.Type()))
			} else if field.Exported() {
				a.add(name+"."+field.Name(), "field "+a.spell(field.Type()))
			}
		}
	} else {
		a.add(name, "type "+a.spell(t.Underlying()))
	}
	onValues := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method, kind := selection.Obj(), "method "
		if onValues.Lookup(method.Pkg(), method.Name()) == nil {
			kind = "pointer method "
		}
		if method.Exported() {
			a.add(name+"."+method.Name(), kind+a.spell(method.Type()))
		}
	}
}

// spell writes a type without the names of parameters. It also adds the types of
// ours that it meets, since a user can reach those that have no public name.
func (a *api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && strings.HasPrefix(pkg.Path(), module) {
			a.addType(t.Obj())
		}
		if t.TypeArgs().Len() > 0 {
			return nameOf(t.Obj()) + "[" + spellAll(t.TypeArgs().Types(), a.spell) + "]"
		}
		return nameOf(t.Obj())
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.spell(t.Elem()))
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Signature:
		return a.spellSignature(t)
	case *types.Interface: // in one line, as a further method breaks those who implement it
		return "interface{" + spellAll(t.Methods(), func(m *types.Func) string { return m.Name() + " " + a.spell(m.Type()) }) + "}"
	default:
		return t.String()
	}
}

func (a *api) spellSignature(s *types.Signature) string {
	typeOf := func(v *types.Var) string { return a.spell(v.Type()) }
	text := "func(" + spellAll(s.Params().Variables(), typeOf)
	if s.Variadic() {
		text += "..."
	}
	if s.Results().Len() > 0 {
		text += ") (" + spellAll(s.Results().Variables(), typeOf)
	}
	return text + ")"
}

func spellAll[T any](items iter.Seq[T], spell func(T) string) string {
	var texts []string
	for item := range items {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, ", ")
}
