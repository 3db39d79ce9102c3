//go:build unix

package build_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
)

const childVariable = "CHESSMILL_TEST_BUILD"

var modes = map[string]func(*build.Options){"first": nil, "append": appending, "force": forcing}

// TestMain lets the tests start a build that they can kill or starve. It prints
// a line as each phase begins, and as the last one ends.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	dir, input, opts := os.Args[1], os.Args[2], options(modes[os.Getenv(childVariable)])
	if limit := must(strconv.ParseUint(os.Args[3], 10, 64)); limit > 0 {
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}))
	}
	opts.Progress = func(phase string, done, total int64) {
		if done == 0 || done == total && strings.HasPrefix(phase, "writing") {
			fmt.Println(phase)
		}
	}
	if _, err := build.Run(context.Background(), dir, []string{input}, opts); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func child(t *testing.T, mode, dir, input string, fileLimit int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), dir, input, fmt.Sprint(fileLimit))
	cmd.Env = append(os.Environ(), childVariable+"="+mode)
	return cmd
}

// eachMode gives a test folders in the state before a build, and says how they
// must be before and after.
func eachMode(t *testing.T, test func(t *testing.T, mode, input string, fresh func() string, before, after string)) {
	old, input := run(t, t.TempDir(), options(nil), writeGames(t, randomGames(30, 20)...)), writeGames(t, randomGames(31, 40)...)
	for mode, change := range modes {
		t.Run(mode, func(t *testing.T) {
			fresh := func() string {
				dir := t.TempDir()
				if mode != "first" {
					must(0, os.CopyFS(dir, os.DirFS(old.Dir)))
				}
				return dir
			}
			test(t, mode, input, fresh, contents(t, fresh()), contents(t, run(t, fresh(), options(change), input).Dir))
		})
	}
}

// contents checks the shards that the manifest lists, and returns their hashes.
func contents(t *testing.T, dir string) (hashes string) {
	if _, err := os.Stat(filepath.Join(dir, dataset.ManifestName)); err != nil {
		return ""
	}
	d := must(dataset.Open(dir))
	for i, shard := range d.Shards {
		must(0, d.Verify(t.Context(), i))
		hashes += shard.SHA256
	}
	return hashes
}

func TestKillAtRandomMoments(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	eachMode(t, func(t *testing.T, mode, input string, fresh func() string, before, after string) {
		for round := range 8 {
			dir := fresh()
			cmd := child(t, mode, dir, input, 0)
			lines := bufio.NewScanner(must(cmd.StdoutPipe()))
			must(0, cmd.Start())
			for range min(round, 4) { // half of the kills aim at the commit
				lines.Scan()
			}
			time.Sleep(time.Duration(r.IntN(15_000)) * time.Microsecond)
			_, _ = cmd.Process.Kill(), cmd.Wait()

			opts, now := options(modes[mode]), contents(t, dir)
			if now != before && now != after {
				t.Fatalf("round %d left a dataset that is neither the old nor the new one", round)
			}
			opts.Force = opts.Force || mode == "first" && now == after
			if contents(t, run(t, dir, opts, input).Dir) != after {
				t.Fatalf("round %d: the next build gave other shards", round)
			}
		}
	})
}

// A limit on the size of files fails a write just as a full disk does.
func TestFullDisk(t *testing.T) {
	eachMode(t, func(t *testing.T, mode, input string, fresh func() string, before, after string) {
		for _, limit := range []int{100, 10_000, 20_000, 40_000} {
			dir := fresh()
			out, err := child(t, mode, dir, input, limit).Output()
			if err == nil || !strings.Contains(string(out), "file too large") || !strings.Contains(string(out), dir) {
				t.Fatalf("files of %d bytes: %v: %s", limit, err, out)
			}
			if contents(t, dir) != before || before == "" && len(must(os.ReadDir(dir))) > 0 {
				t.Fatalf("files of %d bytes: the folder has changed", limit)
			}
			if before != "" {
				checkWhole(t, dir)
			}
			if contents(t, run(t, dir, options(modes[mode]), input).Dir) != after {
				t.Fatalf("files of %d bytes: the next build gave other shards", limit)
			}
		}
	})
}
