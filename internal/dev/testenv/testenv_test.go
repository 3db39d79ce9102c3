package testenv

import "testing"

// verdict records the first way in which a test would have ended.
type verdict struct {
	testing.TB
	first string
}

func (v *verdict) Fatalf(string, ...any) { v.end("fail") }
func (v *verdict) Skipf(string, ...any)  { v.end("skip") }
func (v *verdict) Skip(...any)           { v.end("skip") }

func (v *verdict) end(how string) {
	if v.first == "" {
		v.first = how
	}
}

func TestWhatIsMissingSkipsOrFails(t *testing.T) {
	for _, c := range []struct{ noSkip, noShared, file, program string }{
		{"", "", "skip", "skip"},
		{"1", "", "fail", "fail"},
		{"1", "1", "skip", "fail"},
	} {
		t.Setenv("CHESSMILL_NO_SKIP", c.noSkip)
		t.Setenv("CHESSMILL_NO_SHARED", c.noShared)
		file, program := &verdict{TB: t}, &verdict{TB: t}
		Shared(file, "no-such-file")
		Program(program, "no-such-program")
		if file.first != c.file || program.first != c.program {
			t.Errorf("%+v: got %q for a file and %q for a program", c, file.first, program.first)
		}
	}
}
