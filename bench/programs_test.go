package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// releasedCommit is the release that benchmarks compare with.
const releasedCommit = "3654b21"

// currentProgram builds chessmill from the checkout.
func currentProgram(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "chessmill.exe")
	runIn(b, testenv.Root(), "go", "build", "-o", path, "./cmd/chessmill")
	return path
}

// releasedProgram builds chessmill from git's history, and keeps it in the
// user's cache: one for each version of Go, so that both sides have the same compiler.
func releasedProgram(b *testing.B) string {
	cache, err := os.UserCacheDir()
	fixture.Check(b, err)
	path := filepath.Join(cache, "chessmill-bench", releasedCommit+"-"+runtime.Version(), "chessmill.exe")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	git, source := testenv.Program(b, "git"), b.TempDir()
	runIn(b, source, git, "clone", "--quiet", "--shared", "--no-checkout", testenv.Root(), ".")
	runIn(b, source, git, "checkout", "--quiet", releasedCommit)
	runIn(b, source, "go", "build", "-o", path+".part", "./cmd/chessmill")
	fixture.Check(b, os.Rename(path+".part", path))
	return path
}

func runIn(b *testing.B, dir string, command ...string) *os.ProcessState {
	cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v: %s", command, err, out)
	}
	return cmd.ProcessState
}

// cpuSeconds counts the children that the process waited for, too.
func cpuSeconds(p *os.ProcessState) float64 { return (p.UserTime() + p.SystemTime()).Seconds() }
