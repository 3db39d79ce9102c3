package uci

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// wrapper writes an engine that is a shell script. It holds the named pipe
// open, so reading that pipe to its end waits for the engine and its children.
func wrapper(t *testing.T, ending string) (program, pipe string) {
	program, pipe = filepath.Join(t.TempDir(), "engine"), filepath.Join(t.TempDir(), "alive")
	script := fmt.Sprintf("#!/bin/sh\nexec 3<>'%s'\necho uciok\necho readyok\n%s\n", pipe, ending)
	if err := os.WriteFile(program, []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(pipe, 0o666); err != nil {
		t.Fatal(err)
	}
	return program, pipe
}

func expectEnd(t *testing.T, pipe string, end func()) {
	alive, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	end()
	_ = alive.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("the engine lives on: %v", err)
	}
}

func TestCloseEndsTheEnginesChildren(t *testing.T) {
	program, pipe := wrapper(t, "sleep 60 & wait")
	expectEnd(t, pipe, start(t, Config{Program: program}).Close)
}

func TestEngineDiesWithKilledParent(t *testing.T) {
	if program := os.Getenv("UCI_TEST_PARENT_OF"); program != "" {
		_, err := Start(context.Background(), Config{Program: program})
		fmt.Println(err)
		time.Sleep(time.Minute)
		return
	}
	program, pipe := wrapper(t, "exec sleep 60")
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "UCI_TEST_PARENT_OF="+program)
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	kill := func() { _, _ = parent.Process.Kill(), parent.Wait() }
	defer kill()
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the parent said %q", line)
	}
	expectEnd(t, pipe, kill)
}
