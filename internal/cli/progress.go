package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

const barInterval, plainLineInterval = 100 * time.Millisecond, 10 * time.Second

// progress shows how far a long job is: as a bar on a terminal, and elsewhere
// as a plain line now and then. It is also the writer for standard error, so
// that a message never lands in the middle of the bar.
type progress struct {
	out      io.Writer
	terminal bool
	records  bool // for a program that draws a bar of its own
	now      func() time.Time

	mu     sync.Mutex
	bar    *progressbar.ProgressBar
	stage  string
	total  int64
	remark string
	// first is how much was done when the stage began, as by a resumed job.
	first, done  int64
	began, shown time.Time
}

func newProgress(out *os.File) *progress {
	return &progress{out: out, terminal: isTerminal(out), records: os.Getenv("CHESSMILL_PROGRESS") == "json", now: time.Now}
}

// report is the Progress function for every library. Any goroutine may call it.
// total is 0 or less if it is unknown. A stage may end in its unit, as in
// "reading (bytes)" or "writing (rows)".
func (p *progress) report(stage string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if stage != p.stage {
		p.erase()
		p.stage, p.first, p.began, p.shown, p.remark = stage, done, now, now, ""
	}
	p.done, p.total = done, total
	switch waited := now.Sub(p.shown); {
	case p.records && waited >= barInterval:
		// Records form a JSON text sequence (RFC 7464). No message can be mistaken for one,
		// because control characters in messages are escaped.
		record, _ := json.Marshal(map[string]any{"done": done, "total": total, "text": p.line(now)})
		fmt.Fprintf(p.out, "\x1e%s\n", record)
	case p.terminal && waited >= barInterval:
		p.draw()
	case waited >= plainLineInterval:
		fmt.Fprintln(escaping{p.out}, p.line(now))
	default:
		return
	}
	p.shown = now
}

// annotate adds a remark, such as a match's score, to the present stage's figures.
func (p *progress) annotate(remark string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remark = "; " + remark
}

func (p *progress) nameAndUnit() (name, unit string) {
	name, unit, _ = strings.Cut(strings.TrimSuffix(p.stage, ")"), " (")
	return name, unit
}

// amount writes a count in the stage's unit.
func (p *progress) amount(n float64) string {
	_, unit := p.nameAndUnit()
	switch {
	case unit == "bytes":
		return fmt.Sprintf("%.1f MB", n/1e6)
	case n < 10 && n != float64(int64(n)):
		return strings.TrimSpace(fmt.Sprintf("%.2f %s", n, unit))
	}
	return strings.TrimSpace(thousands(int64(n)) + " " + unit)
}

// pace gives the amount done, the rate and, if it can be known, the time left.
func (p *progress) pace(now time.Time) string {
	rate := float64(p.done-p.first) / now.Sub(p.began).Seconds()
	text := fmt.Sprintf("%s, %s/s", p.amount(float64(p.done)), p.amount(rate))
	if p.total > p.done && rate > 0 {
		left := time.Duration(float64(p.total-p.done) / rate * float64(time.Second))
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text + p.remark
}

func (p *progress) line(now time.Time) string {
	name, _ := p.nameAndUnit()
	if p.total <= 0 {
		return fmt.Sprintf("%s: %s", name, p.pace(now))
	}
	return fmt.Sprintf("%s: %.0f%%, %s", name, 100*float64(p.done)/float64(p.total), p.pace(now))
}

func (p *progress) draw() {
	// The bar counts thousandths, so that a total may change on the way.
	const steps = 1000
	if p.bar == nil {
		length := steps
		if p.total <= 0 {
			length = -1
		}
		p.bar = progressbar.NewOptions(length,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(10),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	name, _ := p.nameAndUnit()
	p.bar.Describe(string(escapeControls([]byte(name + ": " + p.pace(p.now())))))
	_ = p.bar.Set(min(int(steps*float64(p.done)/float64(max(p.total, p.done, 1))), steps-1))
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// clear takes the bar off the screen until the next report. Call it before
// printing to standard output.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

// Write prints a message in place of the bar.
func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	return escaping{p.out}.Write(text)
}
