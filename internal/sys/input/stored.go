package input

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/pathname"
)

// StoredName is Name as a result may hold it: no path in it is absolute, or leads
// out of the working folder.
func (s Source) StoredName() string {
	if s.folder != "" {
		s.Path = pathname.StoredIn(s.folder, s.Path)
	}
	s.Path, s.Member = Stored(s.Path), Stored(s.Member)
	return s.Name()
}

// windowsOutside matches the start of a Windows path that is not local.
var windowsOutside = regexp.MustCompile(`^([A-Za-z]:[\\/]|\\|\.\.\\)`)

// Stored is pathname.Stored for any text that may name an input, such as one from
// a dataset that was built on another system. A URL loses its credentials.
func Stored(name string) string {
	switch {
	case IsURL(name) && strings.ContainsAny(name, "@?#"):
		return Redact(name)
	case !filepath.IsLocal(name):
		return pathname.Stored(name)
	case windowsOutside.MatchString(name):
		return path.Base(strings.ReplaceAll(name, `\`, "/"))
	}
	return name
}
