package pytorch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// queuedRequests is how far the loader may run ahead of the worker.
	queuedRequests = 32
	// exitTime is how long a worker has to end by itself before it is killed.
	exitTime = 10 * time.Second
)

// A worker is the Python process. It ends when its standard input does.
type worker struct {
	python   string
	ctx      context.Context
	stop     context.CancelFunc
	done     <-chan struct{} // closed by stop, or when ctx ends
	cmd      *exec.Cmd
	requests chan []byte
	broken   atomic.Bool // set once a request could not be written
	answers  *bufio.Reader
	stderr   tail
}

func startWorker(ctx context.Context) (*worker, error) {
	w := &worker{python: cmp.Or(os.Getenv("CHESSMILL_PYTHON"), "python3"), ctx: ctx, requests: make(chan []byte, queuedRequests)}
	running, stop := context.WithCancel(ctx)
	// -P keeps modules in the working folder from being imported.
	w.cmd, w.stop = exec.CommandContext(running, w.python, "-P", "-m", "chessmill._worker"), stop
	stdin, inErr := w.cmd.StdinPipe()
	stdout, outErr := w.cmd.StdoutPipe()
	w.cmd.Stderr, w.cmd.Cancel, w.cmd.WaitDelay = &w.stderr, func() error { return stdin.Close() }, exitTime
	if err := cmp.Or(inErr, outErr, w.cmd.Start()); err != nil {
		stop()
		return nil, fmt.Errorf("training with PyTorch needs Python with chessmill[torch]; name its interpreter in CHESSMILL_PYTHON: %w", err)
	}
	w.answers, w.done = bufio.NewReader(stdout), running.Done()
	go w.write(stdin)
	return w, nil
}

// write passes the requests on, and drops them once the worker has gone.
func (w *worker) write(stdin io.Writer) {
	defer w.broken.Store(true)
	for {
		select {
		case request := <-w.requests:
			if _, err := stdin.Write(request); err != nil {
				w.broken.Store(true)
			}
		case <-w.done:
			return
		}
	}
}

// send queues a copy of a request, whose content is numbers and slices of numbers.
// If the worker has gone, reading the next answer fails.
func (w *worker) send(k kind, content ...any) {
	content = append([]any{uint64(k)}, content...)
	size := 0
	for _, part := range content {
		size += binary.Size(part)
	}
	request := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+size), uint64(size))
	for _, part := range content {
		request, _ = binary.Append(request, binary.LittleEndian, part) // fails only for other types
	}
	select {
	case w.requests <- request:
	case <-w.done:
	}
}

func (w *worker) close() {
	w.stop()
	_ = w.cmd.Wait() // failure reports how it ended
}

// failure ends a worker that has stopped answering, and says why it did.
func (w *worker) failure() error {
	w.close()
	if err := w.ctx.Err(); err != nil {
		return err
	}
	said := cmp.Or(strings.TrimSpace(string(w.stderr)), "it gave no reason; if it was killed, memory may have run out")
	if _, module, missing := strings.Cut(said, "No module named "); missing {
		return fmt.Errorf("training with PyTorch needs the module %s: install chessmill[torch] for %s, or name another interpreter in CHESSMILL_PYTHON",
			strings.Trim(module, "')"), w.python)
	}
	return fmt.Errorf("the PyTorch worker ended (%v): %s", w.cmd.ProcessState, said)
}

// A tail keeps the last few kilobytes that were written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-4096, 0):]
	return len(p), nil
}
