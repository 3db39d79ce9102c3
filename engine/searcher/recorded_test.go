package searcher

import (
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/engine/uci"
)

func TestARecordedOptionNamesNoFolderOutside(t *testing.T) {
	work, home := t.TempDir(), t.TempDir()
	t.Chdir(work)
	a, b := filepath.Join(home, "o'brien", "my tables", "3-4-5"), filepath.Join(home, "6")
	for value, want := range map[string]string{
		"true": "true", "": "", "1/2": "1/2", "tb/wdl": "tb/wdl", "https://example.org/a": "https://example.org/a",
		filepath.Join(work, "tb", "wdl"): "tb/wdl",
		"../private/book.bin":            "book.bin",
		a:                                "3-4-5",
		`"` + a + `"`:                    `"3-4-5"`,
		a + ":" + b:                      "3-4-5:6",
		a + "; " + b:                     "3-4-5;6",
		"backend=onnx,cache=" + b:        "backend=onnx,cache=6",
	} {
		for _, name := range []string{"SyzygyPath", "EvalFile"} {
			if got := Recorded(uci.Option{Name: name, Value: value}); got != want {
				t.Errorf("%s=%s is recorded as %s, want %s", name, value, got, want)
			}
		}
	}
}
