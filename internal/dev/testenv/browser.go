package testenv

import (
	"context"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Markup is a player's name that adds an element with the id "injected" to any
// page that fails to escape it.
const Markup = `"'></title></svg><b id=injected>A & B</b><script>document.body.id="injected"</script>`

// Browse opens a page in headless Chromium and returns the document as the
// browser then holds it, with entities decoded. It fails the test if Markup
// took effect or the page refers to anything outside itself. If
// CHESSMILL_SCREENSHOTS names a folder, a picture of the page goes there.
func Browse(t testing.TB, page string) string {
	t.Helper()
	args := append(chromiumFlags(t), "--window-size=1160,1800", "--dump-dom")
	if dir := os.Getenv("CHESSMILL_SCREENSHOTS"); dir != "" {
		args = append(args, "--screenshot="+filepath.Join(dir, strings.ReplaceAll(t.Name(), "/", "-")+".png"))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, Program(t, "chromium"), append(args, fileURL(t, page))...).Output()
	document := string(out)
	if err != nil || !strings.Contains(document, "</h1>") {
		t.Fatalf("Chromium did not show %s: %v\n%s", page, err, document)
	}
	for _, unwanted := range []string{`<b id="injected"`, `<body id=`, "<script", "<link", "<img", "<iframe"} {
		if strings.Contains(document, unwanted) {
			t.Errorf("%s holds %s", page, unwanted)
		}
	}
	return html.UnescapeString(document)
}

// chromiumFlags keep a headless Chromium to itself, and off the network.
func chromiumFlags(t testing.TB) []string {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + t.TempDir(), "--hide-scrollbars",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium does not start as root otherwise
	}
	return flags
}

func fileURL(t testing.TB, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}
