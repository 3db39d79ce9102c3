package uci

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// Output beyond these bounds is a flood. Real engines write a few hundred
// lines in a search, and the most talkative a few hundred a second.
const (
	maxLineBytes      = 1 << 16
	maxLines          = 50_000
	maxLinesPerSecond = 1000
)

// Fault is the error of an engine that hung, crashed, flooded its output or
// played an illegal move. That engine has been killed.
type Fault struct {
	Engine string
	Reason string
}

// Error names the engine and says what it did.
func (f *Fault) Error() string { return f.Engine + " " + f.Reason }

// exchange is one question to the engine and the lines that answer it. The
// caller's goroutine does the reading, which saves a hand-over for each line;
// a deadline or a cancelled context wakes it by cutting the link.
type exchange struct {
	ctx      context.Context
	config   *Config
	link     *link
	began    time.Time
	lines    int
	pause    time.Duration // before a read that would wait
	remarks  []string
	watchdog *time.Timer
	overdue  atomic.Bool
}

// talk runs one exchange, which has the given time unless it asks for more.
// If that fails in any way, the engine is killed.
func (e *Engine) talk(ctx context.Context, patience time.Duration, converse func(*exchange) error) error {
	x := &exchange{ctx: ctx, config: &e.config, link: e.link, began: time.Now()}
	x.watchdog = time.AfterFunc(patience, func() {
		x.overdue.Store(true)
		x.link.cut()
	})
	release := context.AfterFunc(ctx, x.link.cut)
	err := converse(x)
	inTime, wanted := x.watchdog.Stop(), release()
	if err != nil || !inTime || !wanted || x.overdue.Load() {
		e.kill()
	}
	return err
}

// allow moves the deadline to the given time from now.
func (x *exchange) allow(patience time.Duration) { x.watchdog.Reset(patience) }

// send writes the commands at once, so that the engine is woken once.
func (x *exchange) send(commands ...string) error {
	if _, err := x.link.toEngine.WriteString(x.logged(commands)); err != nil {
		return x.broken()
	}
	return nil
}

// logged logs commands, and returns them as lines.
func (x *exchange) logged(commands []string) string {
	if x.config.Log != nil {
		for _, command := range commands {
			x.config.Log(true, command)
		}
	}
	return strings.Join(commands, "\n") + "\n"
}

// receive returns the words of the next line that has any.
func (x *exchange) receive() ([]string, error) {
	for {
		if x.pause > 0 && x.link.reader.Buffered() == 0 {
			x.link.pause(x.pause)
		}
		line, err := x.link.reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return nil, x.fault("flooded its output with a line of over %d bytes", maxLineBytes)
		}
		if err != nil {
			return nil, x.broken()
		}
		x.lines++
		if x.lines > maxLines && x.lines > maxLines+int(time.Since(x.began).Seconds()*maxLinesPerSecond) {
			return nil, x.fault("flooded its output with over %d lines", maxLines)
		}
		text := strings.TrimSpace(string(line))
		if text == "" {
			continue
		}
		if x.config.Log != nil {
			x.config.Log(false, text)
		}
		words := strings.Fields(text)
		x.noteRemark(remarkOf(words))
		return words, nil
	}
}

// await reads up to the line that starts with the given word.
func (x *exchange) await(word string) error {
	for {
		words, err := x.receive()
		if err != nil || words[0] == word {
			return err
		}
	}
}

// broken explains a failed read or write.
func (x *exchange) broken() error {
	switch {
	case x.ctx.Err() != nil:
		return x.ctx.Err()
	case x.overdue.Load():
		return x.fault("gave no answer in %v", time.Since(x.began).Round(100*time.Millisecond))
	default:
		return x.fault("%s", x.link.exitReason())
	}
}

func (x *exchange) fault(format string, args ...any) error {
	reason := fmt.Sprintf(format, args...)
	if remarks := x.link.remarks; len(remarks) > 0 {
		reason += fmt.Sprintf(" (it last said %q)", strings.Join(remarks, " | "))
	}
	return &Fault{Engine: x.config.label(), Reason: reason}
}
