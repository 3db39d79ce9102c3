package input

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// sample returns a file that xz, 7-Zip or GNU tar wrote.
func sample(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

func tarOf(namesAndTexts ...string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for pair := range slices.Chunk(namesAndTexts, 2) {
		must(0, w.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))}))
		must(io.WriteString(w, pair[1]))
	}
	w.Close()
	return b.Bytes()
}

func content(s Source) (string, error) {
	r, err := s.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func serveCounted(t *testing.T, data []byte, requests *atomic.Int64) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/archive"
}

func TestMembersAreReadInAnyOrderAndFromJSON(t *testing.T) {
	members := []string{"a", "[a]", "b", "[b]", "c.txt", "prose", "d", "[d]", "e", "[e]"}
	for name, data := range map[string][]byte{
		"tar":                tarOf(members...),
		"joined tar":         slices.Concat(tarOf(members[:4]...), tarOf(members[4:]...)),
		"tar.gz":             gzipOf(string(tarOf(members...))),
		"7z of solid blocks": sample("blocks.7z"),
	} {
		for _, arg := range []string{write(t, t.TempDir(), "archive", data), serveCounted(t, data, new(atomic.Int64))} {
			var sources []Source
			must(0, json.Unmarshal(must(json.Marshal(must(list([]string{arg}, nil, nil)))), &sources))
			for _, i := range []int{0, 2, 1, 1, 0, 1, 2, 3} {
				if got, err := content(sources[i]); got != "["+sources[i].Member+"]" || err != nil || len(sources) != 4 {
					t.Errorf("%s: %s of %d members is %q, %v", name, sources[i].Name(), len(sources), got, err)
				}
			}
		}
	}
}

func TestASolidArchiveIsUnpackedOnceToListAndOnceToRead(t *testing.T) {
	var members []string
	for i := range 300 {
		members = append(members, fmt.Sprint(i), fmt.Sprint("[", rand.New(rand.NewPCG(1, uint64(i))).Int()))
	}
	var requests atomic.Int64
	sources := must(list([]string{serveCounted(t, gzipOf(string(tarOf(members...))), &requests)}, nil, nil))
	for i, s := range sources {
		if got := must(content(s)); got != members[2*i+1] {
			t.Fatalf("member %d is %q", i, got)
		}
	}
	if len(sources) != 300 || requests.Load() > 3 || len(waiting.decoders) > 0 {
		t.Errorf("%d members took %d requests and left %d decoders", len(sources), requests.Load(), len(waiting.decoders))
	}
}

func TestA7zWithAPasswordSaysSo(t *testing.T) {
	if _, err := readAll(Stdin, sample("password.7z")); err == nil || !strings.Contains(err.Error(), "with a password") {
		t.Errorf("got %v", err)
	}
}

func TestAChangedByteNeverChangesTheContent(t *testing.T) {
	for _, name := range []string{"game.7z", "game.pgn.xz"} {
		for i := 6; i < len(sample(name)); i++ {
			data := sample(name)
			data[i] ^= 0x10
			if got, err := readAll(Stdin, data); err == nil && got != game {
				t.Errorf("%s, byte %d: got %q", name, i, got)
			}
		}
	}
}

func TestAFolderWhoseDataCannotBeReadIsAnError(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "sample.pgn", []byte(game))
	write(t, dir, "all.rar", append([]byte("Rar!\x1a"), make([]byte, minUnread)...))
	if _, err := list([]string{dir}, nil, nil); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "all.rar") {
		t.Errorf("got %v", err)
	}
}

func TestPartitions(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "user=me", "table")
	write(t, dir, "result=1%2F2-1%2F2/part/elo=__HIVE_DEFAULT_PARTITION__/a", []byte(game))
	write(t, dir, "_metadata", []byte(game))
	sources := must(list([]string{dir}, nil, nil))
	if want := []Partition{{"result", "1/2-1/2"}, {"elo", ""}}; len(sources) != 1 || !slices.Equal(sources[0].Partitions, want) {
		t.Errorf("got %+v", sources)
	}
}

func FuzzArchive(f *testing.F) {
	for _, data := range [][]byte{sample("blocks.7z"), sample("game.tar.xz"), tarOf("a", game), zipOf("a", game)} {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		sources, _ := list([]string{Stdin}, bytes.NewReader(data), nil)
		for _, s := range sources {
			if _, err := content(s); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%v could be taken for the end", err)
			}
		}
	})
}
