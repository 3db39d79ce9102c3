package upload_test

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/upload"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/sys/input"
)

var quiet = upload.Options{Progress: func(string, int64, int64) {}}

func put(t *testing.T, address, content string) {
	sum := md5.Sum([]byte(content))
	fixture.Check(t, input.Upload(t.Context(), address, strings.NewReader(content), "", base64.StdEncoding.EncodeToString(sum[:])))
}

func TestARealBucket(t *testing.T) {
	testenv.S3(t)
	games := fixture.Games(t, 0, 80)
	dir, address := fixture.Dataset(t, games[:60]), "s3://private/my data/100%"

	t.Run("an interrupted upload is no dataset, and goes on", func(t *testing.T) {
		address := address + " interrupted" // of its own, as the server may finish a cancelled request much later
		ctx, cancel := context.WithCancel(t.Context())
		_, err := upload.Run(ctx, dir, address, upload.Options{Progress: func(stage string, _, _ int64) {
			if strings.HasPrefix(stage, "uploading") {
				cancel()
			}
		}})
		if _, openErr := dataset.Open(address); !errors.Is(err, context.Canceled) || !errors.Is(openErr, dataset.ErrNotDataset) {
			t.Fatalf("got %v and %v", err, openErr)
		}
		if s := must(upload.Run(t.Context(), dir, address, quiet)); s.Sent == 0 || s.Sent >= int64(s.Files) {
			t.Errorf("going on: %+v", s)
		}
		if s := must(upload.Run(t.Context(), dir, address, quiet)); s.Sent != 0 {
			t.Errorf("once more: %+v", s)
		}
		checkSameAsLocal(t, dir, address)
	})

	t.Run("only an append replaces a dataset unasked", func(t *testing.T) {
		must(upload.Run(t.Context(), dir, address, quiet))
		options := fixture.Options()
		options.Append = true
		fixture.Write(t, dir, options, func(w *build.Writer) error { return w.Add("more.pgn", games[70], nil) })
		must(upload.Run(t.Context(), dir, address, quiet))
		other := fixture.Dataset(t, games[60:])
		_, err := upload.Run(t.Context(), other, address, quiet)
		wantError(t, err, "--force")
		checkSameAsLocal(t, dir, address)
		must(upload.Run(t.Context(), other, address, upload.Options{Force: true, Progress: quiet.Progress}))
		checkSameAsLocal(t, other, address)
	})

	t.Run("a folder is listed page by page", func(t *testing.T) {
		for i := range 1001 { // a page holds 1,000
			put(t, fmt.Sprintf("s3://open/games/%04d.pgn", i), fmt.Sprintf("[White \"%d\"]\n\n1. e4 1-0\n", i))
		}
		put(t, "s3://open/games-2/other.pgn", "1. d4 0-1\n")
		t.Setenv("AWS_ACCESS_KEY_ID", "")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "")
		for address, want := range map[string]int64{"s3://open/games": 1001, "s3://open/games/0007.pgn": 1} {
			if got := must(build.Run(t.Context(), t.TempDir(), []string{address}, build.Defaults())).Games.Kept; got != want {
				t.Errorf("%s has %d games, want %d", address, got, want)
			}
		}
	})

	t.Run("errors name their cause and no key", func(t *testing.T) {
		_, err := build.Run(t.Context(), t.TempDir(), []string{"s3://private/none.pgn"}, build.Defaults())
		wantError(t, err, "s3://private/none.pgn: the server answers 404")
		d := must(dataset.Open(address))
		chunks := must(d.Chunks(dataset.Train))
		put(t, input.Join(address, d.Shards[chunks[0].Shard].Path), strings.Repeat("changed", 100_000))
		wantError(t, d.Read(chunks[0], dataset.Board, new(dataset.Batch)), "has changed on the server")

		t.Setenv("AWS_SECRET_ACCESS_KEY", "ANOTHERSECRET")
		_, err = dataset.Open(address)
		wantError(t, err, "403 Forbidden; check the address, and the keys")
		_, err = upload.Run(t.Context(), dir, "s3://private/new", quiet)
		wantError(t, err, "403 Forbidden; check the address, and the keys")
	})
}

func TestKeysComeFromFilesAndNeverFromAMetadataService(t *testing.T) {
	var signedBy string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/bucket/data/manifest.json" {
			t.Errorf("got a request for %s", r.URL.Path)
		}
		signedBy = r.FormValue("X-Amz-Credential")
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	defer server.Close()
	testenv.NoAWS(t)
	settings := filepath.Join(t.TempDir(), "config")
	fixture.Check(t, os.WriteFile(settings, fmt.Appendf(nil, "[default]\nendpoint_url = %s\n[profile mine]\nendpoint_url = %[1]s\n"+
		"region = eu-west-2\naws_access_key_id = MINE\naws_secret_access_key = SECRET\n", server.URL), 0o600))
	t.Setenv("AWS_CONFIG_FILE", settings)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", server.URL+"/metadata")
	for profile, want := range map[string]string{"": "^$", "mine": "^MINE/.*/eu-west-2/"} {
		t.Setenv("AWS_PROFILE", profile)
		_, err := dataset.Open("s3://bucket/data")
		wantError(t, err, `"eu-north-1", so set AWS_REGION`)
		if !regexp.MustCompile(want).MatchString(signedBy) {
			t.Errorf("with the profile %q, the request is signed by %q", profile, signedBy)
		}
	}
}
