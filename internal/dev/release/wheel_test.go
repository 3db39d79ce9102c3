package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func TestVersionsInPythonsSpelling(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "1.2.3", "v1.0.0-rc.1": "1.0.0rc1", "v2.0.0-beta2": "2.0.0b2", "v1.0.0-Test_7": "1.0.0+test.7", "nightly": "0+nightly",
	} {
		if got := pythonVersion(version); got != want {
			t.Errorf("%s gives %s, want %s", version, got, want)
		}
	}
}

func TestEveryPlatformHasAWheel(t *testing.T) {
	for platform := range strings.SplitSeq(allPlatforms, ",") {
		if platformTags[platform] == "" {
			t.Errorf("%s has no tag", platform)
		}
	}
}

func TestAMacWheelNamesTheSystemThatGoBuiltItFor(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-o", "program", "main.go")
	build.Dir, build.Env = dir, append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if tags, err := tagsOf("darwin/arm64", filepath.Join(dir, "program")); !regexp.MustCompile(`^macosx_(1[2-9]|[2-9]\d)_0_arm64$`).MatchString(tags) {
		t.Errorf("got %q, %v", tags, err)
	}
}

// .ci/install has pip install a real one.
func TestAWheelHoldsThePackageAndAnExecutableProgram(t *testing.T) {
	w := wheel{root: testenv.Root(), version: "1.0.0", platforms: platformTags["linux/arm64"], program: filepath.Join(t.TempDir(), "chessmill")}
	if err := os.WriteFile(w.program, []byte("a program"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := w.write(&out); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if info, err := fs.Stat(archive, "chessmill-1.0.0.data/scripts/chessmill"); err != nil || info.Mode() != 0o755 {
		t.Errorf("the program: %v, %v", info, err)
	}
	for _, file := range archive.File {
		if _, err := fs.ReadFile(archive, file.Name); err != nil || file.Flags&8 != 0 || file.Modified.Year() != 2000 {
			t.Errorf("%s has a data descriptor, the date %v, or the error %v", file.Name, file.Modified, err)
		}
	}
	for name, wanted := range map[string][]string{
		"METADATA": {"Name: chessmill\nVersion: 1.0.0\n", "Requires-Python: >=3", "Requires-Dist: numpy", "Provides-Extra: torch\n", `; extra == "torch"`, "text/markdown\n\n# chessmill"},
		"WHEEL":    {"Tag: py3-none-manylinux_2_17_aarch64\n", "Tag: py3-none-musllinux_1_1_aarch64\n"},
		"RECORD":   {"chessmill/py.typed,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n", "chessmill/torch/__init__.py,", "chessmill/_tables.json,"},
	} {
		text, _ := fs.ReadFile(archive, "chessmill-1.0.0.dist-info/"+name)
		for _, want := range wanted {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s lacks %q:\n%s", name, want, text)
			}
		}
	}
}
