package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// currentProgram builds chessmill from the checkout.
func currentProgram(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "chessmill.exe")
	runIn(b, testenv.Root(), "go", "build", "-o", path, "./cmd/chessmill")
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
