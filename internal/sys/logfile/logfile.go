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

// A File is a log file that is created at its first line, and appended to. Any
// goroutine may write to it.
type File struct {
	Path string
	// Once the file has MaxBytes it becomes Path.1, and the earlier ones move up
	// as far as Path.Backups.
	MaxBytes, Backups int

	mu   sync.Mutex
	file *os.File
	err  error // the first; nothing is written after it
}

func (f *File) Write(line []byte) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.err = f.makeRoom()
	}
	if f.err == nil {
		n, f.err = f.file.Write(line)
	}
	return n, f.err
}

// makeRoom leaves f.file open, and shorter than MaxBytes.
func (f *File) makeRoom() (err error) {
	if info, err := os.Stat(f.Path); err == nil && info.Mode().IsRegular() && info.Size() >= int64(f.MaxBytes) {
		if err := f.rotate(); err != nil {
			return err
		}
	}
	if f.file == nil {
		f.file, err = os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	}
	return err
}

func (f *File) rotate() error {
	if err := f.Close(); err != nil {
		return err
	}
	for i := f.Backups; i > 0; i-- {
		from := f.Path
		if i > 1 {
			from = fmt.Sprintf("%s.%d", f.Path, i-1)
		}
		if err := os.Rename(from, fmt.Sprintf("%s.%d", f.Path, i)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Close also returns the error of a Write, which slog drops.
func (f *File) Close() error {
	if f.file != nil {
		f.err, f.file = errors.Join(f.err, f.file.Close()), nil
	}
	return f.err
}
