package stage

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func FuzzAnyStringSurvives(f *testing.F) {
	for _, s := range []string{"caf\xe9", "\x00e9", "\ufffd", `\ufffd`, "\x00", "é\xff\xfe1"} {
		f.Add(s)
	}
	type inner struct{ Name string }
	type settings struct {
		inner
		List    []string
		Pointer *inner
		Map     map[string][1]string
	}
	f.Fuzz(func(t *testing.T, s string) {
		build := func() settings { return settings{inner{s}, []string{s}, &inner{s}, map[string][1]string{s: {s}}} }
		given, got := build(), settings{}
		data, err := marshal(&given)
		if err == nil {
			err = unmarshal(data, &got)
		}
		if err != nil || !reflect.DeepEqual(got, build()) || !reflect.DeepEqual(given, build()) {
			t.Errorf("%q came back as %+v from %s: %v", s, got, data, err)
		}
	})
}

func TestADamagedPlanIsCalledSo(t *testing.T) {
	dir := t.TempDir()
	if _, err := Plan(dir, "squares", nil, 1234); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, planName)
	sound, _ := os.ReadFile(path)
	edited := func(from, to string) []byte { return bytes.Replace(sound, []byte(from), []byte(to), 1) }
	for _, content := range [][]byte{nil, []byte("{}"), []byte("null"), sound[:20], edited("squares", "squarez"), edited(":1234", ":1235")} {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		_, planErr := Plan(dir, "squares", nil, 1234)
		_, openErr := Open(dir)
		for _, err := range []error{planErr, openErr} {
			if err == nil || !strings.Contains(err.Error(), "plan.json is damaged") {
				t.Errorf("%s: %v", content, err)
			}
		}
	}
}
