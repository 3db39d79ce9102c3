package input

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
)

const hubScheme = "hf://"

var (
	hubAddress = regexp.MustCompile(`^hf://datasets/([\w.-]+/[\w.-]+)(?:@(refs/convert/[\w.-]+|refs/pr/\d+|[^/]+))?(?:/(.*))?$`)
	nextPage   = regexp.MustCompile(`<([^>]*)>[^,]*rel="?next`)
)

// A hubPath is a file or folder of a dataset on the Hugging Face Hub.
type hubPath struct{ repository, revision, path string }

func parseHub(address string) (hubPath, error) {
	parts := hubAddress.FindStringSubmatch(address)
	if parts == nil {
		return hubPath{}, errors.New("write hf://datasets/OWNER/NAME[@REVISION][/PATH], with any token in HF_TOKEN")
	}
	revision, err := url.PathUnescape(cmp.Or(parts[2], "main"))
	return hubPath{parts[1], url.PathEscape(revision), strings.Trim(parts[3], "/")}, err
}

func hubEndpoint() string {
	return strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
}

func isHub(u *url.URL) bool {
	hub, err := url.Parse(hubEndpoint())
	return err == nil && u.Scheme == hub.Scheme && u.Host == hub.Host
}

// authoriseHub adds the token to a request, unless that goes to another host.
func authoriseHub(request *http.Request) {
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" && isHub(request.URL) {
		request.Header.Set("Authorization", "Bearer "+token)
	}
}

func (p hubPath) url(format string) string {
	address := hubEndpoint() + fmt.Sprintf(format, p.repository, p.revision)
	if p.path != "" {
		address += "/" + (&url.URL{Path: p.path}).EscapedPath()
	}
	return address
}

// The Hub redirects to a signed address elsewhere, and limits how often it may be
// asked. So a file's target is kept for a while, well within the signature's life.
type hubTarget struct {
	mu      sync.Mutex
	url     string
	expires time.Time
}

func (t *hubTarget) get() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().After(t.expires) {
		t.url = ""
	}
	return t.url
}

// note keeps where a request ended, or forgets a target that has failed. It reports the latter.
func (t *hubTarget) note(r *http.Response) (failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	redirected := r.Request.Response != nil
	switch {
	case isHub(r.Request.URL):
	case r.StatusCode >= 400:
		t.url = ""
		return !redirected
	case redirected:
		t.url, t.expires = r.Request.URL.String(), time.Now().Add(5*time.Minute)
	}
	return false
}

// listHub returns the paths of the files under an address.
func listHub(ctx context.Context, address string) (paths []string, err error) {
	p, err := parseHub(address)
	if err != nil {
		return nil, err
	}
	visited := map[string]bool{"": true}
	for page := p.url("/api/datasets/%s/tree/%s") + "?recursive=true"; !visited[page]; {
		visited[page] = true
		d := Source{Path: address, Remote: &Remote{Length: -1, private: func() string { return page }}, ctx: ctx}.download(0, -1)
		var entries []struct{ Type, Path string }
		err := json.NewDecoder(io.LimitReader(d, 64<<20)).Decode(&entries)
		d.Close()
		if failed, ok := errors.AsType[fetchError](err); ok {
			return nil, errors.Unwrap(failed.error) // without the address, which the caller adds
		} else if err != nil {
			return nil, fmt.Errorf("the server's answer is not a list of files (%w); check HF_ENDPOINT", err)
		}
		for _, entry := range entries {
			if path, within := strings.CutPrefix(entry.Path, strings.TrimPrefix(p.path+"/", "/")); within && entry.Type == "file" {
				paths = append(paths, path)
			}
		}
		if next := nextPage.FindStringSubmatch(strings.Join(d.header.Values("Link"), ",")); next != nil {
			page = next[1]
		}
	}
	return paths, nil
}
