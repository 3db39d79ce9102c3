package build

import (
	"maps"
	"regexp"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/card"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// storedPath returns what a dataset may keep of a path. A URL keeps its folders,
// as it credits the source.
func storedPath(f *dataset.Form, path string) string {
	path = input.Stored(path)
	if !f.StripPaths || path == "" || input.IsURL(path) {
		return path
	}
	return card.Base(path)
}

// storedPaths remembers storedPath, which is too slow to call for every game.
type storedPaths map[string]string

func (s storedPaths) of(f *dataset.Form, path string) string {
	stored, known := s[path]
	if !known {
		stored = storedPath(f, path)
		s[path] = stored
	}
	return stored
}

// listedPath matches a URL, or one path in a list such as SyzygyPath's.
var listedPath = regexp.MustCompile(`(?i)https?://\S+|([a-z]:[\\/])?[^:;]+`)

// storedLabeller returns what a dataset may keep of a labeller. UCI has no type
// for paths, so any option may hold some.
func storedLabeller(f *dataset.Form, l dataset.Labeller) dataset.Labeller {
	l.Engine, l.Options = input.Stored(l.Engine), maps.Clone(l.Options)
	for name, value := range l.Options {
		l.Options[name] = listedPath.ReplaceAllStringFunc(value, func(path string) string { return storedPath(f, path) })
	}
	return l
}
