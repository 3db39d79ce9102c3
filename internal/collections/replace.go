package collections

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// The tools replace their output unasked, and a shell's *.pgn easily makes an
// output of the second file. So they replace only what they could have written.

func (t *texts) checkOutputs() error {
	paths := slices.Clone(t.Paths)
	for _, s := range t.sources {
		paths = append(paths, s.Path)
	}
	for _, output := range t.Outputs {
		existing, err := os.Stat(output)
		if err != nil || !existing.Mode().IsRegular() {
			continue
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, existing) {
				return fmt.Errorf("%s is both input and output; choose another name for the output", output)
			}
		}
	}
	return nil
}

// replaced returns the games or positions in the main output, or a zero Kind if
// nothing stands in the way. A file that is not even text is refused.
func (t *texts) replaced() (input.Kind, error) {
	if t.Force || len(t.Outputs) == 0 {
		return input.Kind{}, nil
	}
	if info, err := os.Stat(t.Outputs[0]); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return input.Kind{}, nil
	}
	old, err := feed.List(t.Outputs[:1], nil, nil)
	if err != nil || old[0].Member != "" || old[0].Holds == "" && !isText(old[0]) {
		return input.Kind{}, t.notReplaced("is no earlier output of this tool")
	}
	return old[0].Kind, nil
}

func isText(source input.Source) bool {
	r, err := source.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(text.NewReader(r), sampleSize))
	return err == nil && bytes.IndexByte(head, 0) < 0
}

func (t *texts) notReplaced(reason string) error {
	return fmt.Errorf("%s %s, so it is not replaced; give the input first and one output after it, or use --force", t.Outputs[0], reason)
}

// mayList checks the output of a tool that writes no games.
func (t *texts) mayList() error {
	old, err := t.replaced()
	if old.Format != "" {
		return t.notReplaced("holds " + string(old.Holds))
	}
	return err
}

// mayConvert checks the output of a tool that turns one format of games into the other.
func (t *texts) mayConvert(from, to string) error {
	old, err := t.replaced()
	readable := func(s input.Source) bool { return s.Format == from || s.Format == "" }
	switch {
	case old.Format == "":
		return err
	case old.Format != to:
		return t.notReplaced(fmt.Sprintf("holds %s but not as %s", old.Holds, to))
	case !slices.ContainsFunc(t.sources, readable):
		return t.notReplaced("holds games, and the input is not " + from)
	}
	return nil
}

// maySearch checks the output of Search, which has the format of any other
// collection. It is an earlier result if each line has the word or is in the input.
func (t *texts) maySearch(ctx context.Context, f finder) error {
	old, err := t.replaced()
	if old.Format == "" {
		return err
	}
	others := map[uint64]bool{}
	err = scanLines(ctx, t.Outputs[:1], func(c *chunk) {
		for line := range eachLine(c.text) {
			others[xxh3.Hash(line)] = true
		}
		f.copyLines(c)
		for line := range eachLine(c.out) {
			delete(others, xxh3.Hash(line))
		}
	})
	delete(others, xxh3.Hash(nil))
	if err == nil && len(others) > 0 && !slices.ContainsFunc(t.sources, input.Source.IsPipe) {
		err = scanLines(ctx, t.Paths, func(c *chunk) {
			for line := range eachLine(c.text) {
				delete(others, xxh3.Hash(line))
			}
		})
	}
	if err == nil && len(others) > 0 {
		return t.notReplaced(fmt.Sprintf("holds other %s than this search would find", old.Holds))
	}
	return err
}

func scanLines(ctx context.Context, paths []string, visit func(*chunk)) error {
	texts, err := Input{Paths: paths, Threads: 1}.open(ctx, wantGames)
	if err != nil {
		return err
	}
	defer texts.close()
	_, err = texts.mapLines(ctx, io.Discard, visit)
	return err
}
