package input

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// An address is an http or https URL, s3://BUCKET/KEY, or hf://datasets/OWNER/NAME/PATH.
// The last two have folders, and their paths are taken as they are, without % escapes.

func hasFolders(address string) bool {
	return strings.HasPrefix(address, s3Scheme) || strings.HasPrefix(address, hubScheme)
}

// Join returns the path or address of a file within a folder. name has forward slashes.
func Join(folder, name string) string {
	if !IsURL(folder) {
		return filepath.Join(folder, filepath.FromSlash(name))
	}
	if u, err := url.Parse(folder); err == nil && !hasFolders(folder) {
		return u.JoinPath(name).String()
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// ListFolder returns the sorted paths of the files under an address. There are none
// if it names a file, or is on a web server, which has no listings.
func ListFolder(ctx context.Context, address string) (paths []string, err error) {
	switch {
	case strings.HasPrefix(address, s3Scheme):
		paths, err = listS3(ctx, address)
	case strings.HasPrefix(address, hubScheme):
		paths, err = listHub(ctx, address)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Redact(address), err)
	}
	slices.Sort(paths)
	return paths, nil
}

// remoteSource returns the source for an address, of which nothing is known yet.
func remoteSource(ctx context.Context, address string) (Source, error) {
	s := Source{Path: Redact(address), Remote: &Remote{Length: -1, target: new(hubTarget)}, ctx: ctx}
	if s.Path != address {
		s.Remote.private = func() string { return address }
	}
	switch u, err := url.Parse(address); {
	case hasFolders(address):
	case err != nil || u.Host == "": // err would quote the URL
		return s, fmt.Errorf("%s is not a valid URL; in a password, write characters such as / and # as %%2F and %%23", s.Path)
	case u.Scheme != "http" && u.Scheme != "https":
		return s, fmt.Errorf(`%s: only http, https, s3 and hf addresses can be read; download the file, or pipe it to "-"`, s.Path)
	case u.User == nil && u.RawQuery == "" && u.Fragment == "":
		s.Remote.private = nil
	}
	return s, nil
}

// newRequest returns a GET request for the source, with the credentials that its host may have.
func (s Source) newRequest(ctx context.Context) (request *http.Request, err error) {
	address := s.address()
	switch {
	case strings.HasPrefix(address, s3Scheme):
		address, err = s3URL(ctx, address)
	case s.Remote.target != nil && s.Remote.target.get() != "":
		address = s.Remote.target.get()
	case strings.HasPrefix(address, hubScheme):
		var p hubPath
		p, err = parseHub(address)
		address = p.url("/datasets/%s/resolve/%s")
	}
	if err == nil {
		request, err = http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	}
	if err != nil {
		return nil, err
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if strings.HasPrefix(s.Path, hubScheme) {
		authoriseHub(request)
	}
	return request, nil
}
