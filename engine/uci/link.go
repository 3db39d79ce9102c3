package uci

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// quitGrace is how long an engine may take to leave by itself.
const quitGrace = time.Second

// link is the pair of pipes to one running engine. They are pipes of the
// operating system even for an engine in this process: those are buffered, so
// both sides may write at once, and closing one wakes whoever waits on it.
type link struct {
	toEngine, fromEngine *os.File
	mu                   sync.Mutex // guards fromEngine, which pause replaces and cut closes
	reader               *bufio.Reader
	kill                 func()
	stderr               tail
	remarks              []string // its latest "info string" and error lines

	exited  chan struct{} // closed once the next two fields are set
	exitErr error
	cpu     time.Duration
}

func connect(c *Config) (*link, error) {
	in, toEngine, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fromEngine, out, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close(), toEngine.Close())
	}
	l := &link{
		toEngine: toEngine, fromEngine: fromEngine,
		reader: bufio.NewReaderSize(fromEngine, maxLineBytes),
		exited: make(chan struct{}),
	}
	if c.Serve != nil {
		l.serve(c.Serve, in, out)
		return l, nil
	}
	defer in.Close()
	defer out.Close()
	if err := l.spawn(c, in, out); err != nil {
		l.cut()
		return nil, err
	}
	return l, nil
}

func (l *link) serve(serve func(context.Context, io.Reader, io.Writer) error, in, out *os.File) {
	ctx, cancel := context.WithCancel(context.Background())
	l.kill = cancel
	go func() {
		defer close(l.exited)
		defer in.Close()
		defer out.Close()
		l.exitErr = serve(ctx, in, out)
	}()
}

func (l *link) spawn(c *Config, in, out *os.File) error {
	path, err := findProgram(c.Program)
	if err != nil {
		return err
	}
	cmd := exec.Command(path, c.Args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &l.stderr
	cmd.WaitDelay = quitGrace // a child of the engine may hold its standard error open
	started := make(chan error)
	go func() {
		// Linux kills the engine when the thread that started it ends, so that
		// thread is kept for as long as the engine runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		kill, err := startChild(cmd)
		l.kill = sync.OnceFunc(kill)
		started <- err
		if err != nil {
			return
		}
		l.exitErr = cmd.Wait()
		l.kill() // whatever the engine started and left behind
		if state := cmd.ProcessState; state != nil {
			l.cpu = state.UserTime() + state.SystemTime()
		}
		close(l.exited)
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("cannot be run: %w", err)
	}
	return nil
}

// cut closes our ends of the pipes, which fails any read or write in progress.
// It may be called from any goroutine.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.toEngine.Close()
	l.fromEngine.Close()
}

// waitExit reports whether the engine has ended within the given time.
func (l *link) waitExit(patience time.Duration) bool {
	select {
	case <-l.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// close kills the engine and returns the processor time it used.
func (l *link) close() time.Duration {
	l.cut()
	l.kill()
	if !l.waitExit(5 * quitGrace) {
		return 0
	}
	return l.cpu
}

// exitReason describes how an engine that closed its output ended.
func (l *link) exitReason() string {
	words := "ended unexpectedly"
	if l.waitExit(quitGrace) && l.exitErr != nil {
		words += fmt.Sprintf(" (%v)", l.exitErr)
	}
	if line := l.stderr.lastLine(); line != "" {
		words += fmt.Sprintf(" after saying %q", line)
	}
	return words
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 300
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-keep):]...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimSpace(t.text)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}
