package input

import (
	"bytes"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func tooMany(lines ...string) *http.Response {
	r := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{}}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Add(name, value)
	}
	return r
}

func TestTheWaitIsWhatTheServerAsks(t *testing.T) {
	for seconds, r := range map[time.Duration]*http.Response{
		60:  tooMany(),
		120: tooMany("Retry-After: 120", `RateLimit: "api";r=0;t=5`),
		90:  tooMany("Retry-After: Sun, 06 Nov 1994 08:51:07 GMT", "Date: Sun, 06 Nov 1994 08:49:37 GMT"),
		299: tooMany(`RateLimit: "resolvers";r=0;t=299`),
		30:  tooMany(`RateLimit: "day";r=900;t=80000, "minute";r=0;t=30`, "Retry-After: soon"),
		50:  tooMany("RateLimit: limit=100, remaining=0, reset=50"),
		7:   tooMany("RateLimit-Reset: 7"),
		0:   {StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Ratelimit": {`"api";r=9;t=99`}}},
	} {
		if got := askedWait(r); got != seconds*time.Second {
			t.Errorf("%v: got %v, want %d s", r.Header, got, seconds)
		}
	}
}

func FuzzAskedWait(f *testing.F) {
	f.Add("1e99", `"api";r=0;t=99999999999999999999999`)
	f.Fuzz(func(t *testing.T, after, limit string) {
		_, notDate := http.ParseTime(after)
		if got := askedWait(tooMany("Retry-After: "+after, "RateLimit: "+limit)); got < 0 && notDate != nil {
			t.Errorf("got %v", got)
		}
	})
}

func TestAWaitIsAnnouncedOrRefused(t *testing.T) {
	limited := func(seconds string) string {
		return (&site{data: []byte("[games]"), before: func(w http.ResponseWriter, r *http.Request, request int64) bool {
			if agent := r.UserAgent(); !strings.HasPrefix(agent, "chessmill/devel (+https://") {
				t.Errorf("the User-Agent is %q", agent)
			}
			w.Header().Set("Retry-After", seconds)
			return answer(429, 1, 1)(w, r, request)
		}}).start(t)
	}
	var notes []string
	ctx := WithNotes(t.Context(), func(text string) { notes = append(notes, text) })
	if got, _, err := fetch(ctx, limited("1")); string(got) != "[games]" || len(notes) != 1 || !strings.Contains(notes[0], "429 Too Many Requests; waiting 1s") {
		t.Errorf("got %q, %v and the notes %q", got, err, notes)
	}
	if _, _, err := fetch(ctx, limited("3600")); err == nil || !strings.Contains(err.Error(), "asks to wait 1h0m0s") {
		t.Errorf("got %v", err)
	}
}

// A silentListener's first connection drops all that is written to it after some bytes.
type silentListener struct {
	net.Listener
	accepted atomic.Int64
}

func (l *silentListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil && l.accepted.Add(1) == 1 {
		conn = &silentConn{conn, 100_000}
	}
	return conn, err
}

type silentConn struct {
	net.Conn
	left int
}

func (c *silentConn) Write(p []byte) (int, error) {
	if c.left -= len(p); c.left < 0 {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestASilentConnectionIsNotUsedAgain(t *testing.T) {
	data := noise(500_000)
	server := httptest.NewUnstartedServer(&site{data: data, etag: `"1"`})
	server.Listener, server.EnableHTTP2 = &silentListener{Listener: server.Listener}, true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()

	transport := client.Transport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	transport.ForceAttemptHTTP2 = true // as it is without a dialer or TLS settings of the tests'
	defer func(usual time.Duration, own http.RoundTripper) { stallTime, client.Transport = usual, own }(stallTime, client.Transport)
	stallTime, client.Transport = 500*time.Millisecond, transport
	if got, _, err := fetch(t.Context(), server.URL); !bytes.Equal(got, data) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}
