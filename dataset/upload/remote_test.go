package upload_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if text := strings.ReplaceAll(fmt.Sprint(err), "AWS_SECRET", ""); !strings.Contains(text, want) || strings.Contains(text, "SECRET") || strings.Contains(text, testenv.S3Key) {
		t.Errorf("got %v, want %q and no key", err, want)
	}
}

// checkSameAsLocal trains on, evaluates and audits a dataset and its remote copy.
func checkSameAsLocal(t *testing.T, dir, address string) {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var results [2][]any
	for i, location := range []string{dir, address} {
		config := train.DefaultConfig()
		config.Datasets, config.Layers, config.Epochs, config.ChunksInMemory = []string{location}, []int{4}, 2, 3
		run := must(train.Run(t.Context(), t.TempDir(), config))
		net, report := must(model.Load(run.BestPath())), must(audit.Run(t.Context(), location, audit.Options{}))
		results[i] = []any{net, must(evaluate.Network(t.Context(), net, location, evaluate.Options{Worst: 2})), report.Findings}
		if saved := must(os.ReadFile(filepath.Join(run.Dir, "config.toml"))); bytes.Contains(saved, []byte("SECRET")) || strings.Contains(report.Dataset, "SECRET") {
			t.Errorf("a credential is stored: %s", saved)
		}
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Errorf("%s gives other results than its local copy", address)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestADatasetOnAWebServer(t *testing.T) {
	for format, ranges := range map[string]bool{"arrow": true, "parquet": false} {
		dir := fixture.Dataset(t, fixture.Games(t, 0, 60), func(o *build.Options) { o.FileFormat = format })
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !ranges {
				r.Header.Del("Range")
			}
			if _, password, _ := r.BasicAuth(); password == "SECRET" && r.FormValue("token") == "SECRET" {
				http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
			}
		})
		address = strings.Replace(address, "//", "//me:SECRET@", 1) + "/?token=SECRET"
		checkSameAsLocal(t, dir, address)

		fixture.FlipBit(t, filepath.Join(dir, "train", "0000-00001."+format), 0.3)
		fixture.Check(t, os.Remove(filepath.Join(dir, "test", "0000-00000."+format)))
		config := train.DefaultConfig()
		config.Datasets = []string{address}
		_, err := train.Run(t.Context(), t.TempDir(), config)
		wantError(t, err, "/train/0000-00001."+format+" is damaged")
		_, err = must(dataset.Open(address)).Chunks(dataset.Test)
		wantError(t, err, "/test/0000-00000."+format+" is missing")
	}
}

// hub stands in for the Hugging Face Hub, with a private dataset me/chess whose revision
// refs/pr/1 is in dir. It lists two entries a page, and redirects downloads to another host.
func hub(t *testing.T, dir string) (resolved *atomic.Int64) {
	resolved = new(atomic.Int64)
	var uses atomic.Int64
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached another host")
		}
		if uses.Add(1) == 30 { // a signature has expired
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	})
	t.Setenv("HF_TOKEN", "SECRET")
	t.Setenv("HF_ENDPOINT", serve(t, func(w http.ResponseWriter, r *http.Request) {
		file, resolves := strings.CutPrefix(r.URL.EscapedPath(), "/datasets/me/chess/resolve/refs%2Fpr%2F1")
		folder, lists := strings.CutPrefix(r.URL.EscapedPath(), "/api/datasets/me/chess/tree/refs%2Fpr%2F1")
		switch info, err := os.Stat(dir + folder); {
		case r.Header.Get("Authorization") != "Bearer SECRET":
			w.WriteHeader(http.StatusUnauthorized)
		case resolves:
			resolved.Add(1)
			http.Redirect(w, r, storage+file+"?signature=SECRET", http.StatusFound)
		case lists && err == nil && info.IsDir():
			listPage(w, r, dir, folder)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	return resolved
}

func listPage(w http.ResponseWriter, r *http.Request, dir, folder string) {
	var entries []map[string]string
	_ = fs.WalkDir(os.DirFS(dir), strings.TrimPrefix("."+folder, "./"), func(path string, entry fs.DirEntry, err error) error {
		entries = append(entries, map[string]string{"path": path, "type": map[bool]string{true: "directory", false: "file"}[entry.IsDir()]})
		return err
	})
	first, _ := strconv.Atoi(r.FormValue("cursor"))
	if first+2 < len(entries) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?recursive=true&cursor=%d>; rel="next"`, r.Host, r.URL.EscapedPath(), first+2))
	}
	_ = json.NewEncoder(w).Encode(entries[first:min(first+2, len(entries))])
}

func TestFilesAndDatasetsOnTheHub(t *testing.T) {
	const root = "hf://datasets/me/chess@refs/pr/1"
	dir, local := t.TempDir(), fixture.Dataset(t, fixture.Games(t, 0, 60), func(o *build.Options) { o.ChunkSize = 50 })
	fixture.Check(t, errors.Join(os.CopyFS(filepath.Join(dir, "shards"), os.DirFS(local)), os.Mkdir(filepath.Join(dir, "games"), 0o777)))
	for i := range 5 {
		fixture.Check(t, os.WriteFile(filepath.Join(dir, "games", fmt.Sprintf("club #%d.pgn", i)), fmt.Appendf(nil, "[White \"%d\"]\n\n1. e4 1-0\n", i), 0o666))
	}
	resolved := hub(t, dir)
	checkSameAsLocal(t, local, root+"/shards")
	if n := resolved.Load(); n > 50 {
		t.Errorf("the Hub was asked %d times, as if for every chunk", n)
	}
	// A dataset within a folder is passed over, as on disk.
	for path, want := range map[string]int64{"": 5, "/games/": 5, "/games/club #3.pgn": 1, "/shards": 60} {
		if got := must(build.Run(t.Context(), t.TempDir(), []string{root + path}, build.Defaults())).Games.Kept; got != want {
			t.Errorf("%s has %d games, want %d", path, got, want)
		}
	}

	for address, want := range map[string]string{root + "/none": "404 Not Found", "hf://me/chess": "write hf://datasets/OWNER/NAME"} {
		_, err := build.Run(t.Context(), t.TempDir(), []string{address}, build.Defaults())
		wantError(t, err, want)
	}
	t.Setenv("HF_TOKEN", "ANOTHERSECRET")
	_, err := build.Run(t.Context(), t.TempDir(), []string{root}, build.Defaults())
	wantError(t, err, "401 Unauthorized; check the name, and HF_TOKEN")
}
