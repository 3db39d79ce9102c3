package input

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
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
}

// seekable reports whether parts of the file can be fetched and safely put together.
func (r *Remote) seekable() bool { return r.Ranges && r.Version != "" && r.Length >= 0 }

var urlStart = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

// IsURL reports whether an argument is a URL rather than a path.
func IsURL(arg string) bool { return urlStart.MatchString(arg) }

// Redact returns an argument as it may be shown or stored. A URL loses its user,
// password, query and fragment, as any of them may be a credential.
func Redact(arg string) string {
	if !IsURL(arg) {
		return arg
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

func (l *lister) addURL(arg string) error {
	s := Source{Path: Redact(arg), Remote: &Remote{Length: -1}, ctx: l.ctx}
	u, err := url.Parse(arg)
	switch {
	case err != nil || u.Host == "": // err would quote the URL
		return fmt.Errorf("%s is not a valid URL; in a password, write characters such as / and # as %%2F and %%23", s.Path)
	case u.Scheme != "http" && u.Scheme != "https":
		return fmt.Errorf(`%s: only http and https URLs can be read; download the file, or pipe it to "-"`, s.Path)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		s.Remote.private = func() string { return arg }
	}
	first := s.download(0, -1)
	defer first.Close()
	first.learning = true
	if _, err := first.Read(nil); failed(err) {
		return err
	}
	s.Size = max(s.Remote.Length, 0)
	err = l.identifyFrom(&s, first)
	return l.addIdentified(s, true, err)
}

// refusePage finds a web page by its content, as servers call many a PGN file text/html.
func (s Source) refusePage(text []byte) error {
	kind := http.DetectContentType(text)
	if s.Remote != nil && s.Member == "" && (strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "text/xml")) {
		return fmt.Errorf(`%s is a web page, not data; give the address of the file itself (often a "raw" or "download" link), and check that it needs no login`, s.Path)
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
