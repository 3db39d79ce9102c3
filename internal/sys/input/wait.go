package input

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// longestWait is the most that a server may ask for. Hugging Face's windows last five minutes.
	longestWait = 15 * time.Minute
	// usualWait follows a 429 that names no time, as Lichess asks.
	usualWait = time.Minute
	// A pause of under quietWait is taken without a word.
	quietWait = time.Second
)

// A RateLimit header lists quotas, as in `"api";r=0;t=55`: the requests that remain,
// and the seconds until there are more. Earlier drafts of it spell those out.
var (
	quotaLeft  = regexp.MustCompile(`\b(?:r|remaining)=[1-9]`)
	quotaReset = regexp.MustCompile(`\b(?:t|reset)=(\d+)`)
)

// askedWait returns how long an answer asks to wait before the next request.
func askedWait(r *http.Response) time.Duration {
	after := r.Header.Get("Retry-After")
	if wait, ok := parseSeconds(after); ok {
		return wait
	}
	if date, err := http.ParseTime(after); err == nil {
		now, err := http.ParseTime(r.Header.Get("Date")) // the server's clock may differ from ours
		if err != nil {
			now = time.Now()
		}
		return date.Sub(now)
	}
	if r.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	wait, named := parseSeconds(r.Header.Get("RateLimit-Reset"))
	for quota := range strings.SplitSeq(strings.Join(r.Header.Values("RateLimit"), ","), ",") {
		if reset := quotaReset.FindStringSubmatch(quota); reset != nil && !quotaLeft.MatchString(quota) {
			seconds, _ := parseSeconds(reset[1])
			wait, named = max(wait, seconds), true
		}
	}
	if !named {
		return usualWait
	}
	return wait
}

func parseSeconds(text string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(seconds >= 0) {
		return 0, false
	}
	return time.Duration(min(seconds, 1e9) * float64(time.Second)), true
}

type notesKey struct{}

// WithNotes returns a context whose downloads call note when they wait for a server.
func WithNotes(ctx context.Context, note func(text string)) context.Context {
	return context.WithValue(ctx, notesKey{}, note)
}

func note(ctx context.Context, text string) {
	if note, ok := ctx.Value(notesKey{}).(func(string)); ok {
		note(text)
	}
}
