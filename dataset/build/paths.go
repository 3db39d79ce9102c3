package build

import (
	"maps"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/card"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// storedPath returns what a dataset may keep of a path. A URL stays whole, as it
// credits the source.
func storedPath(f *dataset.Form, path string) string {
	if !f.StripPaths || input.IsURL(path) {
		return path
	}
	return card.Base(path)
}

// storedLabeller returns what a dataset may keep of a labeller. UCI has no type
// for paths, so any option may hold one.
func storedLabeller(f *dataset.Form, l dataset.Labeller) dataset.Labeller {
	l.Options = maps.Clone(l.Options)
	for name, value := range l.Options {
		l.Options[name] = storedPath(f, value)
	}
	return l
}
