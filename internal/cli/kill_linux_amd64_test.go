package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// traceSteps runs a command, and calls step while it is stopped before each
// system call that moves, links or removes a file. A kill there would leave
// just what step sees.
func traceSteps(t *testing.T, cmd *exec.Cmd, step func()) {
	runtime.LockOSThread() // only the thread that started a process may trace it
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Skipf("needs ptrace: %v", err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	steps := []uint64{syscall.SYS_RENAMEAT, syscall.SYS_LINKAT, syscall.SYS_UNLINKAT}
	pid := cmd.Process.Pid
	for next := pid; ; {
		var status syscall.WaitStatus
		thread, err := syscall.Wait4(next, &status, syscall.WALL, nil)
		fixture.Check(t, err)
		if thread == pid && !status.Stopped() {
			if status.ExitStatus() != 0 {
				t.Fatalf("%v: exit code %d", cmd.Args, status.ExitStatus())
			}
			return
		}
		next = -pid
		signal := 0
		switch status.StopSignal() {
		case syscall.SIGTRAP | 0x80:
			var regs syscall.PtraceRegs
			_ = syscall.PtraceGetRegs(thread, &regs)
			if entering := int64(regs.Rax) == -int64(syscall.ENOSYS); entering && slices.Contains(steps, regs.Orig_rax) {
				step()
				next = thread // the other threads wait until this call has returned
			}
		case syscall.SIGTRAP, syscall.SIGSTOP: // a new process or thread
			_ = syscall.PtraceSetOptions(thread, syscall.PTRACE_O_TRACECLONE|syscall.PTRACE_O_TRACESYSGOOD)
		default:
			signal = int(status.StopSignal())
		}
		_ = syscall.PtraceSyscall(thread, signal) // the thread may have ended
	}
}

// timedFiles hold durations, so their content differs from run to run.
var timedFiles = regexp.MustCompile(`\.log$|metrics\.jsonl$|report\.html$|tfevents|result\.json$|selfplay\.json$`)

// digests returns the hash of each file under dir, and 0 for each folder.
func digests(dir string) map[string]uint64 {
	all := map[string]uint64{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		all[path] = 0
		if !timedFiles.MatchString(path) {
			all[path] = stage.Digest(filepath.Join(dir, path))
		}
		return nil
	})
	return all
}

func differences(got, want map[string]uint64) (paths []string) {
	for path, digest := range got {
		if other, ok := want[path]; !ok || other != digest {
			paths = append(paths, path)
		}
	}
	for path := range want {
		if _, ok := got[path]; !ok {
			paths = append(paths, "no "+path)
		}
	}
	return slices.Sorted(slices.Values(paths))
}

const killSetup = `set -e
	chessmill selfplay --games 4 --nodes 30 --out a.pgn
	chessmill selfplay --games 2 --nodes 30 --out b.pgn --seed 2
	printf '[build-dataset]\nval=0.3\ntest=0\nmax-eval=900\n[train]\nlayers=[8]\nepochs=1\n' > small.toml
	build() { chessmill build-dataset --val 0 --test 0 --out s a.pgn; }
	stage() {
		chessmill stage plan work "$@"
		while pending=$(chessmill stage status work | grep ': 0 of [1-9]'); do
			set -- $pending
			for task in $(seq 0 $(($4 - 1))); do chessmill stage run work "${1%:}" $task; done
		done
	}
`

func TestAKillAtEveryStep(t *testing.T) {
	const small = " --val 0 --test 0 --buckets 1 --threads 1 --out s "
	for name, c := range map[string]struct{ before, command string }{
		"build":                 {"", "build-dataset" + small + "a.pgn"},
		"append":                {"build", "build-dataset --append" + small + "b.pgn"},
		"replace":               {"build", "build-dataset --force" + small + "b.pgn"},
		"label":                 {"build", "label s --out t --depth 1 --all --workers 1"},
		"label in place":        {"build", "label s --out s --force --depth 1 --all --workers 1"},
		"mine":                  {"build", "mine b.pgn --nodes 20 --workers 1 --dataset s"},
		"puzzles":               {"", "puzzles a.pgn --nodes 20 --workers 1 --out p.csv"},
		"staged puzzles":        {"stage puzzles a.pgn --nodes 20 --task-size 9999 --out p.csv", "stage commit work"},
		"selfplay":              {"build", "selfplay --games 2 --nodes 30 --seed 3 --workers 1 --out c.pgn --dataset s"},
		"run":                   {"", "run a.pgn --config small.toml --label first --nodes 20 --threads 1 --out r"},
		"run by self-play":      {"", "run --selfplay --generations 1 --games 2 --nodes 1 --workers 1 --out r"},
		"staged replace":        {"build; stage build-dataset --force" + small + "b.pgn", "stage commit work"},
		"staged build in place": {"build; stage build-dataset --force" + small + "s", "stage commit work"},
		"staged label in place": {"build; stage label s --out s --force --depth 1 --all --task-size 9999", "stage commit work"},
		"staged mine":           {"build; stage mine b.pgn --nodes 20 --task-size 9999 --dataset s", "stage commit work"},
		"staged selfplay":       {"stage selfplay --games 2 --nodes 30 --seed 3 --task-size 2 --out c.pgn", "stage commit work"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			killAtEveryStep(t, c.before, c.command)
		})
	}
}

// taskFiles matches the differences that a job makes before it commits, and the
// hidden files of a run's dataset, whose steps the other commands have too.
var taskFiles = regexp.MustCompile(`^(\S*\.resume|\S*\.chessmill-work|work)/.*(/|-tmp$)|^no .*-tmp$|(r/shards|-rows)/\.chessmill-\w+/`)

// killAtEveryStep copies the folder at each step of a command's commits, and
// types the command again in each copy.
func killAtEveryStep(t *testing.T, before, command string) {
	dir, copies := filepath.Join(t.TempDir(), "here"), t.TempDir()
	setup, _, stderr := shellCommand(filepath.Dir(dir), "mkdir here; cd here; "+killSetup+before)
	if err := setup.Run(); err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	var states []string
	var last map[string]uint64
	cmd := exec.Command("chessmill", strings.Fields(command)...)
	cmd.Dir = dir
	traceSteps(t, cmd, func() {
		if now := digests(dir); len(slices.DeleteFunc(differences(now, last), taskFiles.MatchString)) > 0 {
			last, states = now, append(states, filepath.Join(copies, strconv.Itoa(len(states))))
			fixture.Check(t, exec.Command("cp", "-a", dir, states[len(states)-1]).Run())
		}
	})
	want := digests(dir)
	if len(states) < 5 {
		t.Fatalf("only %d steps were seen", len(states))
	}

	for step, state := range states {
		fixture.Check(t, os.RemoveAll(dir))
		fixture.Check(t, os.Rename(state, dir))
		for _, name := range []string{"s", "t", "r/shards"} {
			checkSound(t, step, filepath.Join(dir, name))
		}
		// The command may be refused, as it is after it has ended, if all is in place.
		again, _, stderr := shellCommand(dir, "chessmill "+command)
		_ = again.Run()
		if wrong := differences(digests(dir), want); len(wrong) > 0 || strings.Contains(stderr.String(), "damaged") {
			t.Errorf("killed at step %d of %d, and typed again: %q\n%s", step, len(states), wrong, stderr)
		}
	}
}

// checkSound verifies the dataset in dir, if there is one.
func checkSound(t *testing.T, step int, dir string) {
	if _, err := os.Stat(filepath.Join(dir, dataset.ManifestName)); err != nil {
		return
	}
	d, err := dataset.Open(dir)
	for i := 0; err == nil && i < len(d.Shards); i++ {
		err = d.Verify(t.Context(), i)
	}
	if err != nil {
		t.Errorf("killed at step %d: %v", step, err)
	}
}
