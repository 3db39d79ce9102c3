// Package logfile writes log messages as plain lines, to files that rotate.
package logfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
)

// LevelCritical is above every level of slog.
const LevelCritical = slog.LevelError + 4

// Levels are the levels by the names that users type.
var Levels = map[string]slog.Level{
	"debug": slog.LevelDebug, "info": slog.LevelInfo, "warning": slog.LevelWarn,
	"error": slog.LevelError, "critical": LevelCritical,
}

// Handler returns a handler that writes each message of the given level or
// above as one line: time, level, message, and attributes as key=value.
func Handler(out io.Writer, level slog.Level) slog.Handler { return handler{out: out, level: level} }

type handler struct {
	out   io.Writer
	level slog.Level
	attrs []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h handler) WithGroup(string) slog.Handler                    { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h handler) Handle(_ context.Context, r slog.Record) error {
	line := r.Time.Format("2006-01-02 15:04:05.000 ")
	for name, level := range Levels {
		if level == r.Level {
			line += strings.ToUpper(name) + " "
		}
	}
	line += r.Message
	r = r.Clone()
	r.AddAttrs(h.attrs...)
	for attr := range r.Attrs {
		line += fmt.Sprintf("; %s=%v", attr.Key, attr.Value.Resolve())
	}
	_, err := io.WriteString(h.out, strings.ReplaceAll(line, "\n", " ")+"\n")
	return err
}

// File is a log file that rotates. Any goroutine may write to it.
type File struct {
	path     string
	maxBytes int64
	backups  int

	mu   sync.Mutex
	file *os.File
	size int64
}

// Open opens a file for appending. Before a write would take it past maxBytes
// it becomes path.1, and the earlier ones move up as far as path.backups.
func Open(path string, maxBytes int64, backups int) (*File, error) {
	f := &File{path: path, maxBytes: maxBytes, backups: backups}
	return f, f.open()
}

func (f *File) open() (err error) {
	if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
		return err
	}
	f.size, err = f.file.Seek(0, io.SeekEnd)
	return err
}

func (f *File) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.size > 0 && f.size+int64(len(line)) > f.maxBytes {
		if err := f.rotate(); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(line)
	f.size += int64(n)
	return n, err
}

func (f *File) rotate() error {
	f.file.Close()
	for n := f.backups; n > 0; n-- {
		from := f.path
		if n > 1 {
			from = fmt.Sprintf("%s.%d", f.path, n-1)
		}
		if err := os.Rename(from, fmt.Sprintf("%s.%d", f.path, n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(err, f.open())
		}
	}
	return f.open()
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
