package input

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// The proxy is set here because net/http reads the environment only once.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "[by proxy from %s]", r.URL.Host)
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": "", "AWS_EC2_METADATA_DISABLED": "true"} {
		os.Setenv(name, value)
	}
	client.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
			panic("a test would leave this machine for " + address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	firstPause = time.Millisecond
	m.Run()
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	data[0] = '['
	for i := range min(size, 2*HeadSize) {
		data[i] &= 0x7f
	}
	return data
}

// A site serves one file, and counts.
type site struct {
	data           []byte
	etag           string
	modified       time.Time
	noRanges       bool
	breakAfter     int // bytes of each answer
	stall          bool
	before         func(w http.ResponseWriter, r *http.Request, request int64) (answered bool)
	requests, sent atomic.Int64
}

func (s *site) start(t *testing.T) string {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return server.URL + "/games"
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := s.requests.Add(1)
	if s.etag != "" {
		w.Header().Set("ETag", s.etag)
	}
	if s.before != nil && s.before(w, r, request) {
		return
	}
	w = &faultyWriter{w, s, r, cmp.Or(s.breakAfter, len(s.data)+1)}
	if s.noRanges {
		_, _ = w.Write(s.data)
		return
	}
	http.ServeContent(w, r, "", s.modified, bytes.NewReader(s.data))
}

type faultyWriter struct {
	http.ResponseWriter
	site    *site
	request *http.Request
	left    int
}

func (w *faultyWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	w.site.sent.Add(int64(n))
	w.left -= n
	if w.left == 0 {
		w.ResponseWriter.(http.Flusher).Flush()
		if w.site.stall {
			<-w.request.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func fetch(ctx context.Context, address string) (content []byte, sources []Source, err error) {
	finder := Finder{ctx: ctx, File: func(Head) Kind { return Kind{Format: "any", Holds: "games"} }}
	if sources, err = finder.List([]string{address}); err != nil {
		return nil, nil, err
	}
	for _, s := range sources {
		r, err := s.Open()
		if err != nil {
			return nil, nil, err
		}
		part, err := io.ReadAll(r)
		r.Close()
		if err != nil {
			return nil, nil, err
		}
		content = append(content, part...)
	}
	return content, sources, nil
}

func zipInParts(data []byte, members int) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := range members {
		member, _ := w.Create(fmt.Sprintf("%04d", i))
		_, _ = member.Write(data[i*len(data)/members : (i+1)*len(data)/members])
	}
	w.Close()
	return packed.Bytes()
}

func header(name, value string) func(http.ResponseWriter, *http.Request, int64) bool {
	return func(w http.ResponseWriter, _ *http.Request, _ int64) bool {
		w.Header().Set(name, value)
		return false
	}
}

// answer gives a status from one request to another.
func answer(status int, from, to int64) func(http.ResponseWriter, *http.Request, int64) bool {
	return func(w http.ResponseWriter, _ *http.Request, request int64) bool {
		if request < from || request > to {
			return false
		}
		w.WriteHeader(status)
		return true
	}
}

func TestURLsGiveTheirFiles(t *testing.T) {
	data, date := noise(1<<20), time.Unix(1e9, 0)
	encoder, _ := zstd.NewWriter(nil)
	breaksOnce := func(w http.ResponseWriter, _ *http.Request, request int64) bool {
		if request == 2 {
			_, _ = w.Write(data[:300_000])
			panic(http.ErrAbortHandler)
		}
		return false
	}
	for name, s := range map[string]*site{
		"plain":                   {data: data},
		"broken, with an ETag":    {data: data, etag: `"1"`, breakAfter: 70_001},
		"broken, with a date":     {data: data, etag: `W/"1"`, modified: date, breakAfter: 70_001},
		"broken zstd":             {data: encoder.EncodeAll(data, nil), etag: `"1"`, breakAfter: 70_001},
		"broken, without ranges":  {data: data, etag: `"1"`, noRanges: true, before: breaksOnce},
		"no ranges and no length": {data: data, noRanges: true},
		"busy":                    {data: data, before: answer(503, 1, 3)},
		"encoded":                 {data: gzipOf(string(data)), noRanges: true, before: header("Content-Encoding", "gzip")},
		"encoded twice":           {data: gzipOf(string(gzipOf(string(data)))), before: header("Content-Encoding", "gzip")},
		"called HTML":             {data: data, before: header("Content-Type", "text/html")},
		"broken zip":              {data: zipInParts(data, 3), etag: `"1"`, breakAfter: 70_001},
		"zip without ranges":      {data: zipInParts(data, 3), noRanges: true},
		"encoded zip":             {data: gzipOf(string(zipInParts(data, 3))), noRanges: true, before: header("Content-Encoding", "gzip")},
	} {
		if got, _, err := fetch(t.Context(), s.start(t)); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s: got %d bytes and %v", name, len(got), err)
		}
	}
	if got, _, err := fetch(t.Context(), new(site).start(t)); err != nil || len(got) > 0 {
		t.Errorf("empty: got %q and %v", got, err)
	}
	if got, _, err := fetch(t.Context(), "http://games.invalid/x"); string(got) != "[by proxy from games.invalid]" {
		t.Errorf("proxy: got %q and %v", got, err)
	}
}

func TestURLErrorsNameTheCauseAndNoCredential(t *testing.T) {
	data := noise(1 << 20)
	changes := func(w http.ResponseWriter, _ *http.Request, request int64) bool {
		w.Header().Set("ETag", strconv.Quote(strconv.FormatBool(request > 3)))
		return false
	}
	redirect := func(to string) *site {
		return &site{before: func(w http.ResponseWriter, _ *http.Request, _ int64) bool {
			w.Header().Set("Location", to+"?signature=SECRET")
			w.WriteHeader(http.StatusFound)
			return true
		}}
	}
	hangsUp := &site{before: func(http.ResponseWriter, *http.Request, int64) bool { panic(http.ErrAbortHandler) }}
	check := func(address, want string) {
		t.Helper()
		_, _, err := fetch(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ReplaceAll(err.Error(), "AWS_SECRET", ""), "SECRET") || errors.Is(err, ErrDamaged) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	for want, s := range map[string]*site{
		"/games: the server answers 404 Not Found": {before: answer(404, 1, 1)},
		"403 Forbidden; check the password":        {before: answer(403, 1, 1)},
		"gave up at byte 200000 after 7 tries":     {data: data, etag: `"1"`, breakAfter: 200_000, before: answer(503, 3, 99)},
		"has changed on the server":                {data: gzipOf(string(data)), breakAfter: 200_000, before: changes},
		"not safe to go on":                        {data: data, etag: `W/"1"`, breakAfter: 200_000},
		"is a web page":                            {data: []byte("\n<!DOCTYPE html><pre>[Event \"?\"]\n1. e4 *")},
		"Content-Encoding br":                      {data: data, before: header("Content-Encoding", "br")},
		"redirects over and over":                  redirect("/again"),
		"an address that is not valid":             redirect("/%zz"),
		"closed the connection; gave up":           redirect(hangsUp.start(t)),
	} {
		check(strings.Replace(s.start(t), "//", "//SECRET:SECRET@", 1)+"?token=SECRET#SECRET", want)
	}
	check("http://me:SECRET/x@127.0.0.1/games", "not a valid URL")
	check("ftp://me:SECRET@127.0.0.1/games", "only http, https")
	check("s3://me:SECRET/SECRET@bucket/games", "s3://bucket/games: write s3://BUCKET/KEY")
}

func TestCredentialsGoToTheirServerAlone(t *testing.T) {
	target := (&site{data: []byte("[games]"), before: func(_ http.ResponseWriter, r *http.Request, _ int64) bool {
		if r.Header.Get("Authorization")+r.Header.Get("Referer") != "" {
			t.Errorf("the redirect's target got %v", r.Header)
		}
		return false
	}}).start(t)
	front := (&site{before: func(w http.ResponseWriter, r *http.Request, _ int64) bool {
		if _, password, _ := r.BasicAuth(); password == "SECRET" && r.FormValue("token") == "SECRET" {
			http.Redirect(w, r, target+"?signature=SECRET", http.StatusFound)
		}
		return true
	}}).start(t)
	got, sources, err := fetch(t.Context(), strings.Replace(front, "//", "//me:SECRET@", 1)+"?token=SECRET")
	if string(got) != "[games]" {
		t.Fatalf("got %q and %v", got, err)
	}
	stored, _ := json.Marshal(sources)
	if s := sources[0]; s.Name() != front || bytes.Contains(stored, []byte("SECRET")) || s.CheckStorable() == nil {
		t.Errorf("got %s", stored)
	}
}

func TestStalledRequestsEnd(t *testing.T) {
	data := noise(500_000)
	address := (&site{data: data, etag: `"1"`, breakAfter: 200_000, stall: true}).start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, _, err := fetch(ctx, address); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("cancelled: got %v", err)
	}
	defer func(usual time.Duration) { stallTime = usual }(stallTime)
	stallTime = 200 * time.Millisecond
	if got, _, err := fetch(t.Context(), address); !bytes.Equal(got, data) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

func TestRangesAreFewAndFetchNothingTwice(t *testing.T) {
	data := noise(12<<20 + 5)
	s := &site{data: data, etag: `"1"`}
	sources, err := Finder{File: func(Head) Kind { return Kind{} }}.List([]string{s.start(t)})
	if err != nil {
		t.Fatal(err)
	}
	// Another process has only the JSON, and this one gives it a server with new counts.
	var source Source
	stored, _ := json.Marshal(sources[0])
	if err := json.Unmarshal(stored, &source); err != nil {
		t.Fatal(err)
	}
	s = &site{data: data, etag: `"1"`}
	source.Path = s.start(t)
	file, _ := source.OpenAt()
	got := make([]byte, len(data))
	const columns, step = 3, 10_007
	for at, size := 0, len(data)/columns+1; at < size; at += step {
		for start := at; start < len(data); start += size {
			if _, err := file.ReadAt(got[start:min(start+step, len(got))], int64(start)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if !bytes.Equal(got, data) || s.requests.Load() > 16 || s.sent.Load() > int64(len(data)) {
		t.Errorf("%d requests brought %d bytes of %d", s.requests.Load(), s.sent.Load(), len(data))
	}

	s = &site{data: zipInParts(data[:2*HeadSize], 500), etag: `"1"`}
	if got, _, err := fetch(t.Context(), s.start(t)); !bytes.Equal(got, data[:2*HeadSize]) || s.requests.Load() > 4 {
		t.Errorf("500 members took %d requests: %v", s.requests.Load(), err)
	}
}
