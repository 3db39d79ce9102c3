package cli

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// serve also fails the script if, at its end, any file in $WORK holds the password.
func serve(ts *testscript.TestScript, _ bool, _ []string) {
	const secret = "hunter2"
	work, t := ts.Getenv("WORK"), ts.Value(testKey{}).(testing.TB)
	server := httptest.NewServer(http.FileServer(http.Dir(work)))
	ts.Setenv("URL", server.URL)
	ts.Setenv("PRIVATE", strings.Replace(server.URL, "//", "//me:"+secret+"@", 1))
	ts.Setenv("SECRET", secret)
	ts.Defer(func() {
		server.Close()
		_ = filepath.WalkDir(work, func(path string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
				t.Errorf("%s holds the password", path)
			}
			return nil
		})
	})
}
