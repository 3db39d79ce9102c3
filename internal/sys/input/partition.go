package input

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Partition is a column that has one value in a whole file. Value is "" for null.
type Partition struct{ Column, Value string }

// partitions looks at all folders within the argument or the archive, and goes on
// above them for as long as the folders have the form.
func (s Source) partitions() (found []Partition) {
	name, within := filepath.ToSlash(s.Path), 0
	if s.Member != "" {
		name, within = s.Member, strings.Count(s.Member, "/")
	} else if inner, err := filepath.Rel(s.folder, s.Path); err == nil && s.folder != "" {
		within = strings.Count(inner, string(filepath.Separator))
	}
	for _, folder := range slices.Backward(strings.Split(path.Dir(name), "/")) {
		if s.Remote != nil && s.Member == "" {
			folder = unescape(folder)
		}
		column, value, ok := strings.Cut(folder, "=")
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if within--; ok && column != "" {
			found = append(found, Partition{unescape(column), unescape(value)})
		} else if within < 0 {
			break
		}
	}
	slices.Reverse(found)
	return found
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
