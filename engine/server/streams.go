package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/chessmill/chessmill/internal/sys/text"
)

// maxLine holds a position with far more moves than a game can have.
const maxLine = 1 << 20

var errTooLong = errors.New("a line of more than 1 MiB was ignored")

// A command is a trimmed line of input, or the error that ended the input.
type command struct {
	line string
	err  error
}

// readCommands reads lines until the input fails or ends, which is its last command.
func readCommands(ctx context.Context, in io.Reader) <-chan command {
	commands := make(chan command)
	go func() {
		for reader := bufio.NewReader(text.NewReader(in)); ; {
			c := readCommand(reader)
			select {
			case commands <- c:
			case <-ctx.Done():
				return
			}
			if c.err != nil && !errors.Is(c.err, errTooLong) {
				return
			}
		}
	}()
	return commands
}

func readCommand(reader *bufio.Reader) command {
	var line []byte
	for {
		part, more, err := reader.ReadLine()
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		switch {
		case more:
		case len(line) > maxLine:
			return command{err: errTooLong}
		case len(line) == 0:
			return command{err: err}
		default:
			return command{line: strings.TrimSpace(string(line))}
		}
	}
}

// cutWord splits off the first word of a text that starts with one.
func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// output keeps the lines of the command loop and of a search apart.
type output struct {
	mutex  sync.Mutex
	writer *bufio.Writer
	fail   context.CancelCauseFunc
}

func newOutput(w io.Writer, fail context.CancelCauseFunc) *output {
	return &output{writer: bufio.NewWriter(w), fail: fail}
}

// send writes whole lines at once, after any that were held.
func (o *output) send(lines string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	_, _ = o.writer.WriteString(lines) // Flush reports a failure
	if err := o.writer.Flush(); err != nil {
		o.fail(fmt.Errorf("writing answers: %w", err))
	}
}

// hold keeps whole lines for the next send.
func (o *output) hold(lines string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	_, _ = o.writer.WriteString(lines) // Flush reports a failure
}

// note tells the user something, on one line whatever the text holds.
func (o *output) note(format string, arguments ...any) {
	text := strings.NewReplacer("\n", " ", "\r", " ").Replace(fmt.Sprintf(format, arguments...))
	o.send("info string " + text + "\n")
}
