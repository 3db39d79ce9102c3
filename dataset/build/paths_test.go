package build_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// filesWith returns the files of an uncompressed dataset that hold a text.
func filesWith(dir, text string) (names []string) {
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(filepath.Join(dir, name))), []byte(text)) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestStrippedDatasetsNeverNameAFolder(t *testing.T) {
	games, home := randomGames(80, 9), filepath.Join(t.TempDir(), "private")
	must(0, os.Mkdir(home, 0o777))
	input := filepath.Join(home, "club.pgn")
	must(0, os.WriteFile(input, append(must(os.ReadFile(writeGames(t, games[:4]...))), "[White \"Player A\"]\n\n1. e5 1-0\n"...), 0o666))
	engine := &dataset.Labeller{Engine: "Engine A", Options: map[string]string{"SyzygyPath": `C:\private\wdl;C:\private\dtz`, "Hash": "16"}}
	grow := func(dir string) string {
		w := must(build.NewWriter(t.Context(), dir, options(func(o *build.Options) { o.Append, o.Labeller = true, engine })))
		defer w.Abort()
		must(0, w.AddMined(input, games[5], []build.Label{{Index: 0, Eval: 5}}))
		must(w.Commit())
		other := &dataset.Labeller{Engine: "Engine B", Options: map[string]string{"BookFile": filepath.Join(home, "book.bin")}}
		must(0, must(build.NewRewriter(must(dataset.Open(dir)), dir, t.TempDir(), other, true)).Commit(t.Context(), nil))
		return dir
	}
	opts := options(func(o *build.Options) { o.Compression = "none" })
	outside := grow(run(t, t.TempDir(), opts, input, filepath.Dir(home)).Dir)
	if got := filesWith(outside, filepath.Base(filepath.Dir(filepath.Dir(home)))); got != nil || filesWith(outside, `C:`+`\\private`) != nil {
		t.Errorf("a folder outside the working one is named in %v, or a labeller's is", got)
	}
	if got := must(dataset.Open(outside)).Inputs; got[0].Path != "club.pgn" || got[1].Path != "private/club.pgn" {
		t.Errorf("the inputs are stored as %v", got)
	}

	t.Chdir(filepath.Dir(home))
	open := grow(run(t, filepath.Join(home, "shards"), opts, input).Dir)
	if got, want := filesWith(open, "private"), []string{"games/0000-00000.arrow", "games/0001-00000.arrow", "manifest.json", "skipped.jsonl"}; !slices.Equal(got, want) {
		t.Fatalf("without the flag, the folder is named in %v", got)
	}

	opts.StripPaths = true
	staged, work := t.TempDir(), t.TempDir()
	must(0, stage.PlanTasks(t.Context(), work, staged, []string{input}, 500, opts))
	runStaged(t, work)
	must(0, commitStaged(t, work))
	for name, dir := range map[string]string{
		"a build that grew": grow(run(t, t.TempDir(), opts, input).Dir), "a staged build": staged, "a copy": run(t, t.TempDir(), opts, open).Dir,
	} {
		if got := filesWith(dir, "private"); got != nil || !slices.Contains(filesWith(dir, "club.pgn"), "games/0000-00000.arrow") {
			t.Errorf("%s names the folder in %v, and the file in %v", name, got, filesWith(dir, "club.pgn"))
		}
	}
}

// No build stores such a path, so the test edits a dataset.
func TestCopiesOfADatasetDropItsAbsolutePaths(t *testing.T) {
	const relative, absolute = "xprivate/club.pgn", "/private/club.pgn"
	t.Chdir(t.TempDir())
	must(0, os.Mkdir("xprivate", 0o777))
	must(0, os.WriteFile(relative, append(must(os.ReadFile(writeGames(t, randomGames(82, 9)...))), "[White \"A\"]\n\n1. e5 1-0\n"...), 0o666))
	old := run(t, "old", options(func(o *build.Options) { o.Compression = "none" }), relative)
	games, manifest := old.Shards[len(old.Shards)-1], string(must(os.ReadFile("old/manifest.json")))
	edit := func(name string) []byte {
		data := bytes.ReplaceAll(must(os.ReadFile("old/"+name)), []byte(relative), []byte(absolute))
		must(0, os.WriteFile("old/"+name, data, 0o666))
		return data
	}
	edit("skipped.jsonl")
	hash := fmt.Sprintf("%x", sha256.Sum256(edit(games.Path)))
	manifest = strings.NewReplacer(relative, absolute, games.SHA256, hash, games.Footer, "").Replace(manifest)
	must(0, os.WriteFile("old/manifest.json", []byte(manifest), 0o666))
	old = must(dataset.Open("old"))
	if got := filesWith("old", absolute); len(got) != 3 {
		t.Fatalf("the path is in %v", got)
	}

	for _, d := range []*dataset.Dataset{run(t, "copy", build.Defaults(), "old"), withLabels(t, old, func(int32) bool { return true })} {
		want := readGames(old)
		for i := range want {
			want[i].File = "club.pgn"
		}
		if got := filesWith(d.Dir, "private"); got != nil || !reflect.DeepEqual(readGames(d), want) {
			t.Errorf("%s names the folder in %v, or has other games", d.Dir, got)
		}
	}
	run(t, "old", options(appending), writeGames(t, randomGames(83, 2)...))
	if got := filesWith("old", "private"); !slices.Equal(got, []string{games.Path}) {
		t.Errorf("after an append the folder is named in %v", got)
	}
}

func TestALicenceIsKeptOnlyWhereItIsKnownToHold(t *testing.T) {
	games := randomGames(81, 6)
	first, second := writeGames(t, games[:3]...), writeGames(t, games[3:]...)
	under := func(license string) build.Options { return options(func(o *build.Options) { o.License = license }) }
	free, attributed := run(t, t.TempDir(), under("cc0-1.0"), first), run(t, t.TempDir(), under("cc-by-4.0"), second)
	if _, err := build.Run(t.Context(), t.TempDir(), []string{free.Dir, attributed.Dir}, under("")); err == nil || !strings.Contains(err.Error(), "give --license") {
		t.Errorf("two licences: %v", err)
	}
	for _, c := range []struct {
		got  *dataset.Dataset
		want string
	}{
		{run(t, t.TempDir(), under(""), free.Dir), "cc0-1.0"},
		{run(t, t.TempDir(), under("mit"), free.Dir), "mit"},
		{run(t, t.TempDir(), under("other"), free.Dir, attributed.Dir), "other"},
		{run(t, t.TempDir(), under(""), free.Dir, second), ""},
		{withLabels(t, free, func(int32) bool { return true }), "cc0-1.0"},
		{run(t, free.Dir, options(appending), second), "cc0-1.0"},
	} {
		if c.got.License != c.want {
			t.Errorf("from %v: licence %q, want %q", c.got.Inputs, c.got.License, c.want)
		}
	}
}
