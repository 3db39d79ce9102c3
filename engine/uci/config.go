// Package uci drives chess engines that speak the Universal Chess Interface.
//
// An [Engine] is one engine, either a program or a function that serves the
// protocol inside this process. An engine that hangs, crashes, floods its
// output or plays an illegal move is killed; the call
// returns a [*Fault], and the next call starts the engine afresh.
package uci

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chessmill/chessmill/internal/sys/pathname"
)

// DefaultTimeout is the [Config.Timeout] used when none is set.
const DefaultTimeout = 30 * time.Second

// Config says which engine to start and how to set it up.
type Config struct {
	// Program is a path, or a bare name that is looked for on the PATH and
	// then in Debian's games folders.
	Program string
	Args    []string

	// Serve, if set, is run in a goroutine instead of Program. It must return
	// when in ends or ctx is done.
	Serve func(ctx context.Context, in io.Reader, out io.Writer) error

	// Defaults gives the options to set first, given the engine's name. Those
	// that the engine lacks are left out, and numbers are held within its range.
	Defaults func(name string) []Option

	// Options are set after the defaults. The engine must accept each of them.
	Options []Option

	// Timeout is how long an answer may be overdue before the engine counts as
	// hung. A search by nodes or depth has no due time; it may go without
	// progress for Timeout plus three times what it has taken so far.
	Timeout time.Duration

	// Remark, if set, receives what the engine says to people while its options
	// are set: its last few "info string" and "error" lines.
	Remark func(text string)

	// Log, if set, receives every line sent to the engine or read from it.
	Log func(sent bool, line string)
}

// label names the engine in messages before it has named itself.
func (c *Config) label() string {
	if c.Serve != nil {
		return "built-in engine"
	}
	return "engine " + pathname.Stored(c.Program)
}

// withoutFolders joins words that an engine printed, and shortens the absolute paths among them, since
// the text goes into results and logs.
func withoutFolders(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if path := strings.TrimLeft(word, `("'`); len(path) > 1 && filepath.IsAbs(path) {
			words[i] = strings.TrimSuffix(word, path) + pathname.Stored(path)
		}
	}
	return strings.Join(words, " ")
}

// Debian installs engines here, and leaves these folders off root's PATH.
var gamesFolders = []string{"/usr/games", "/usr/local/games"}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		return path, nil
	}
	if filepath.Base(name) != name {
		return "", fmt.Errorf("cannot be run (%w); give the path of a UCI engine's executable", err)
	}
	for _, folder := range gamesFolders {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("not found on the PATH or in %s; install it, or give its path (.%c%s for the current folder)",
		strings.Join(gamesFolders, " or "), filepath.Separator, name)
}
