package cli

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func TestOneInterruptEndsTheWaitForASilentPipe(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot send another Ctrl-C")
	}
	network := testenv.Root("testdata", "checkpoints", "format1.safetensors")
	for _, args := range [][]string{{"games", "-"}, {"build-dataset", "-"}, {"pgn2line", "-", "out.lpgn"}, {"predict", "--model", network}} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		var messages strings.Builder
		cmd := exec.CommandContext(ctx, "chessmill", args...)
		cmd.Dir, cmd.Stderr = t.TempDir(), &messages
		pipe, err := cmd.StdinPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err == nil { // more than a pipe holds, so the command has begun to read
			_, err = pipe.Write(bytes.Repeat([]byte("       \n"), 25_000))
		}
		if err == nil {
			time.Sleep(100 * time.Millisecond) // for it to drain the pipe
			err = cmd.Process.Signal(os.Interrupt)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
			t.Errorf("%s: %v\n%s", args[0], err, &messages)
		}
	}
}
