package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A Remote is what a server first said of a file. Later answers must agree with it.
type Remote struct {
	// Version is a strong ETag or a Last-Modified date, or "" if nothing would show a change.
	Version  string `json:"version,omitempty"`
	Length   int64  `json:"length"` // or -1
	Ranges   bool   `json:"ranges,omitempty"`
	Encoding string `json:"encoding,omitempty"` // the Content-Encoding

	// private is the whole URL, if that has more in it than Source.Path. It is
	// a function so that no encoder or format verb can show it.
	private func() string
	target  *hubTarget // or nil
}

// seekable reports whether parts of the file can be fetched and safely put together.
func (r *Remote) seekable() bool { return r.Ranges && r.Version != "" && r.Length >= 0 }

var urlStart = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

// userInfo matches keys that were typed before a bucket. A secret key may hold slashes.
var userInfo = regexp.MustCompile(`^(\w+://)(?:[^/]*:.*|[^/]*)@`)

// IsURL reports whether an argument is a URL rather than a path.
func IsURL(arg string) bool { return urlStart.MatchString(arg) }

// Redact returns an argument as it may be shown or stored. A URL loses its user,
// password, query and fragment, as any of them may be a credential.
func Redact(arg string) string {
	if !IsURL(arg) {
		return arg
	}
	if hasFolders(arg) {
		return userInfo.ReplaceAllString(arg, "$1")
	}
	u, err := url.Parse(arg)
	if err != nil {
		return urlStart.FindString(arg) + "..."
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// RedactAll is Redact for each argument.
func RedactAll(args []string) (shown []string) {
	for _, arg := range args {
		shown = append(shown, Redact(arg))
	}
	return shown
}

// WithContext returns a finder whose requests, and those of its sources, end when ctx does.
func (f Finder) WithContext(ctx context.Context) Finder {
	f.ctx = ctx
	return f
}

// WithContext returns a source whose requests end when ctx does.
func (s Source) WithContext(ctx context.Context) Source {
	s.ctx = ctx
	return s
}

// CheckStorable refuses a source that another process could not fetch, given only the
// source's JSON.
func (s Source) CheckStorable() error {
	if s.Remote != nil && s.data != nil {
		return fmt.Errorf("%s: tasks can read a zip archive only from a server that has ranges; download the file", s.Path)
	}
	if s.Remote != nil && s.Remote.private != nil {
		return fmt.Errorf("%s: a plan never stores a URL's password or query, so its tasks could not fetch this; give the URL without them, or download the file", s.Path)
	}
	return nil
}

func (s Source) address() string {
	if s.Remote.private != nil {
		return s.Remote.private()
	}
	return s.Path
}

// addAddress adds a remote file, or the files of a remote folder.
func (l *lister) addAddress(address string) error {
	ctx := cmp.Or(l.ctx, context.Background())
	if !hasFolders(address) {
		return l.addWebAddress(ctx, address)
	}
	paths, listErr := ListFolder(ctx, address)
	if len(paths) == 0 { // a file, which may be open to those who cannot list it
		if listErr != nil && strings.Count(strings.TrimSuffix(address, "/"), "/") < 3 {
			return listErr
		}
		return l.addURL(address, "")
	}
	kindOf := func(folder string) Kind {
		return l.folderKind(func(name string) bool { _, found := slices.BinarySearch(paths, folder+name); return found })
	}
	if kind := kindOf(""); kind != (Kind{}) {
		l.sources = append(l.sources, Source{Path: address, Kind: kind})
		return nil
	}
	skipped := "/" // the latest folder that is a source of its own
	for _, path := range paths {
		for end, c := range path {
			if c == '/' && !strings.HasPrefix(path, skipped) && kindOf(path[:end+1]) != (Kind{}) {
				skipped = path[:end+1]
				l.passOver(Join(address, path[:end]))
			}
		}
		if strings.HasPrefix(path, skipped) || slices.ContainsFunc(strings.Split(path, "/"), hidden) {
			continue
		}
		if err := l.addURL(Join(address, path), address); err != nil {
			return err
		}
	}
	return nil
}

// addWebAddress adds a file on a web server, or else a folder there that is one source.
func (l *lister) addWebAddress(ctx context.Context, address string) error {
	err := l.addURL(address, "")
	if err == nil || Redact(address) != address || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errWebPage) {
		return err
	}
	kind := l.folderKind(func(name string) bool {
		file, err := OpenStream(ctx, Join(address, name))
		if err != nil {
			return false
		}
		defer file.Close()
		head, err := io.ReadAll(io.LimitReader(file, 512))
		return err == nil && !isWebPage(head)
	})
	if kind == (Kind{}) {
		return err
	}
	l.sources = append(l.sources, Source{Path: address, Kind: kind})
	return nil
}

// addURL adds a file that was named, or found in a folder.
func (l *lister) addURL(address, folder string) error {
	s, err := remoteSource(l.ctx, address)
	if err != nil {
		return err
	}
	s.folder = folder
	first := s.download(0, -1)
	defer first.Close()
	first.learning = true
	if _, err := first.Read(nil); failed(err) {
		return err
	}
	s.Size = max(s.Remote.Length, 0)
	err = l.identifyFrom(&s, first)
	return l.addIdentified(s, folder == "", err)
}

var errWebPage = errors.New("is a web page, not data")

// isWebPage goes by the content, as servers call many a PGN file text/html.
func isWebPage(text []byte) bool {
	kind := http.DetectContentType(text)
	return strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "text/xml")
}

func (s Source) refusePage(text []byte) error {
	if s.Remote != nil && s.Member == "" && s.folder == "" && isWebPage(text) {
		return fmt.Errorf(`%s %w; give the address of the file itself (often a "raw" or "download" link), and check that it needs no login`, s.Path, errWebPage)
	}
	return nil
}

// pipeArchive makes a pipe of a remote zip archive that cannot be read by ranges.
func (s *Source) pipeArchive(whole io.Reader) (err error) {
	s.pipe = whole
	if s.Remote.Encoding == "gzip" {
		s.pipe, err = gzip.NewReader(whole)
	}
	return archiveError(s.Path, err)
}

// download returns the bytes from start up to end, which is -1 for all the rest.
func (s Source) download(start, end int64) *download {
	d := &download{source: s, offset: start, end: end}
	d.ctx, d.cancel = context.WithCancel(cmp.Or(s.ctx, context.Background()))
	return d
}
