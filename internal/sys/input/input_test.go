package input

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const game = "[Event \"Café\"]\n\n1. e4 e5 *\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// list finds what begins with a bracket, and folders that hold a file "unit".
func list(args []string, stdin io.Reader, passedOver func(string)) ([]Source, error) {
	return Finder{
		Stdin: stdin, PassedOver: passedOver, Wanted: "games",
		File: func(head Head) Kind {
			return map[bool]Kind{true: {Format: "tags", Holds: "games"}}[bytes.HasPrefix(head.Text, []byte("["))]
		},
		Folder: func(has func(string) bool) Kind {
			return Kind{Format: map[bool]string{true: "unit"}[has("unit")]}
		},
	}.List(args)
}

func zstdOf(text string) []byte { return must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil) }

func gzipOf(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, text))
	w.Close()
	return b.Bytes()
}

func zipOf(namesAndTexts ...string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(namesAndTexts, 2) {
		must(io.WriteString(must(w.Create(pair[0])), pair[1]))
	}
	w.Close()
	return b.Bytes()
}

func write(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func readAll(arg string, stdin []byte) (string, error) {
	sources, err := list([]string{arg}, bytes.NewReader(stdin), nil)
	if err != nil {
		return "", err
	}
	r, err := sources[0].Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestEveryWrappingGivesTheContent(t *testing.T) {
	skippable := []byte("\x50\x2a\x4d\x18\x02\x00\x00\x00ab")
	for name, data := range map[string][]byte{
		"plain":        []byte(game),
		"zstd":         zstdOf(game),
		"zstd frames":  slices.Concat(skippable, zstdOf(game[:9]), skippable, zstdOf(game[9:])),
		"gzip members": slices.Concat(gzipOf(game[:9]), gzipOf(game[9:])),
		"bzip2":        must(os.ReadFile("testdata/game.pgn.bz2")),
		"zip":          zipOf("a", game),
		"xz":           sample("game.pgn.xz"),
		"7z":           sample("game.7z"),
		"tar":          tarOf("a", game),
		"tar.zst":      zstdOf(string(tarOf("a", game))),
		"tar.xz":       sample("game.tar.xz"),
		"gzip in tar":  tarOf("a", string(gzipOf(game))),
		"gzip in zip":  zipOf("a", string(gzipOf(game))),
	} {
		for _, arg := range []string{write(t, t.TempDir(), "misleading.txt", data), Stdin} {
			if got, err := readAll(arg, data); got != game || err != nil {
				t.Errorf("%s from %s: got %q, %v", name, arg, got, err)
			}
		}
	}
}

// The frame asks for a window of 1 GiB and holds one raw block. It is opened
// only once, so that the window's memory is never touched.
func TestLongZstdWindow(t *testing.T) {
	frame := append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, 20 << 3, byte(len(game)<<3 | 1), byte(len(game) >> 5), 0}, game...)
	r := must(Source{pipe: bytes.NewReader(frame)}.Open())
	defer r.Close()
	if got, err := io.ReadAll(r); string(got) != game || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCutOffArchiveIsAnError(t *testing.T) {
	first := zstdOf(game)
	for name, c := range map[string]struct {
		data []byte
		from int
	}{
		"zstd":         {first, 4},
		"second frame": {slices.Concat(first, first), len(first) + 1},
		"gzip":         {gzipOf(game), 2},
		"bzip2":        {must(os.ReadFile("testdata/game.pgn.bz2")), 4},
		"zip":          {zipOf("a", game), 4},
		"xz":           {sample("game.pgn.xz"), 6},
		"7z":           {sample("game.7z"), 4},
		"tar":          {tarOf("a", game, "b", game)[:5*tarBlock], tarBlock},
		"tar.gz":       {gzipOf(string(tarOf("a", game))), 2},
	} {
		for n := c.from; n < len(c.data); n++ {
			if _, err := readAll(Stdin, c.data[:n]); !errors.Is(err, ErrDamaged) || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%s cut to %d of %d bytes: got %v", name, n, len(c.data), err)
			}
		}
	}
}

func TestListOrdersAndPassesOver(t *testing.T) {
	dir := t.TempDir()
	for name, data := range map[string][]byte{
		"b/x.pgn":      []byte(game),
		"b.pgn":        []byte(game),
		"a.zip":        zipOf("z.pgn", game, "README", "hello", "__MACOSX/._z.pgn", game, "c.pgn", game),
		".cache/y.pgn": []byte(game),
		"notes.txt":    []byte("hello"),
		"old.rar":      []byte("Rar!\x1a"),
		"shards/unit":  nil,
	} {
		write(t, dir, name, data)
	}
	t.Chdir(dir)
	var got, passed []string
	sources := must(list([]string{"shards", "."}, nil, func(name string) { passed = append(passed, name) }))
	for _, s := range sources {
		got = append(got, filepath.ToSlash(s.Name())+" "+s.Format)
	}
	if want := []string{"shards unit", "a.zip:c.pgn tags", "a.zip:z.pgn tags", "b.pgn tags", "b/x.pgn tags"}; !slices.Equal(got, want) {
		t.Errorf("sources = %q, want %q", got, want)
	}
	if want := []string{"shards", "a.zip:README", "notes.txt", "old.rar (in the RAR format)"}; !slices.Equal(passed, want) {
		t.Errorf("passed over %q, want %q", passed, want)
	}
	if sources[2].Plain || !sources[3].Plain {
		t.Error("only an uncompressed file is plain")
	}
}

func TestListErrors(t *testing.T) {
	for want, args := range map[string][]string{
		"no such file":      {"absent.pgn"},
		"holds no games":    {t.TempDir()},
		"only once":         {Stdin, Stdin},
		"in the RAR format": {write(t, t.TempDir(), "a", []byte("Rar!\x1a"))},
	} {
		if _, err := list(args, strings.NewReader(game), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("List(%q) = %v, want %q", args, err, want)
		}
	}
}

func TestHashAndCountCoverTheRawBytes(t *testing.T) {
	data := zstdOf(strings.Repeat(game, 10000))
	r := must(must(list([]string{Stdin}, bytes.NewReader(data), nil))[0].OpenHashed())
	defer r.Close()
	must(io.Copy(io.Discard, r))
	if sum := sha256.Sum256(data); r.SHA256() != hex.EncodeToString(sum[:]) || r.RawBytes() != int64(len(data)) {
		t.Errorf("got %s of %d bytes, want %x of %d", r.SHA256(), r.RawBytes(), sum, len(data))
	}
}

func TestZipWithARepeatedName(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, game := range []string{"[A]", "[B]"} {
		w, _ := archive.Create("games.pgn")
		_, _ = w.Write([]byte(game))
	}
	archive.Close()
	if _, err := list([]string{Stdin}, &packed, nil); err == nil || !strings.Contains(err.Error(), "two entries named games.pgn") {
		t.Errorf("got %v", err)
	}
}

func TestAMemberIsReadWithoutTheIndex(t *testing.T) {
	packed := zipOf("a.pgn", "[A]", "b.pgn", game)
	path := write(t, t.TempDir(), "games.zip", packed)
	var member Source
	must(0, json.Unmarshal(must(json.Marshal(must(list([]string{path}, nil, nil))[1])), &member))
	read := func() ([]byte, error) {
		r, err := member.Open()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(r)
	}
	must(0, os.Truncate(path, member.Entry.Offset+member.Entry.Packed))
	if got, err := read(); string(got) != game || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	member.Entry.CRC32++
	if _, err := read(); !errors.Is(err, ErrDamaged) {
		t.Errorf("a wrong checksum gives %v", err)
	}
}
