package train_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
	"github.com/chessmill/chessmill/train"
)

func checkpoint(dir string, epoch int) string {
	return filepath.Join(dir, fmt.Sprintf("epoch_%d.safetensors", epoch))
}

func resume(ctx context.Context, dir string, edits ...func(*train.Config)) (*train.Status, error) {
	config, err := train.ReadConfig(dir)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		edit(&config)
	}
	return train.Resume(ctx, dir, config)
}

var seconds = regexp.MustCompile(`"train_seconds":[^,]*`)

// sameRun compares two folders byte by byte, but for timings.
func sameRun(t *testing.T, got, want string) {
	t.Helper()
	files := must(os.ReadDir(want))
	if others := must(os.ReadDir(got)); len(others) != len(files) {
		t.Errorf("got the files %v, want %v", others, files)
	}
	for _, file := range files {
		a, b := must(os.ReadFile(filepath.Join(got, file.Name()))), must(os.ReadFile(filepath.Join(want, file.Name())))
		if !bytes.Equal(seconds.ReplaceAll(a, nil), seconds.ReplaceAll(b, nil)) {
			t.Errorf("%s differs", file.Name())
		}
	}
}

// awkward returns a run whose epochs end in the middle of batches, windows and passes.
func awkward(t *testing.T) train.Config {
	games := fixture.Games(t, 0, 50)
	config := small(fixture.Dataset(t, games[:35]), fixture.Dataset(t, games[35:]))
	config.Epochs, config.EpochSize, config.Mirror = 6, 2777, true
	return config
}

// interrupted returns the folder of a run that was cancelled after so many epochs.
func interrupted(t *testing.T, config train.Config, epochs int) string {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.OnStatus = func(s *train.Status) error {
		if len(s.Epochs) == epochs {
			cancel()
		}
		return nil
	}
	status, err := train.Run(ctx, t.TempDir(), config)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	return status.Dir
}

func TestResumeAfterEachFileOfAnEpoch(t *testing.T) {
	config := awkward(t)
	want := run(t, config).Dir
	for _, epochs := range []int{0, 3} {
		ahead := interrupted(t, config, epochs+1)
		order := []string{filepath.Base(checkpoint("", epochs)), "best.safetensors", "metrics.jsonl", "resume.safetensors"}
		for written := range len(order) + 1 {
			dir := interrupted(t, config, epochs)
			for _, name := range order[:written] {
				fixture.Check(t, os.WriteFile(filepath.Join(dir, name), must(os.ReadFile(filepath.Join(ahead, name))), 0o666))
			}
			must(resume(t.Context(), dir, func(c *train.Config) { c.Threads = 1 + written }))
			sameRun(t, dir, want)
		}
	}
}

const victimKey = "CHESSMILL_TEST_RESUME"

func TestResumeAfterKills(t *testing.T) {
	if dir := os.Getenv(victimKey); dir != "" {
		must(resume(t.Context(), dir, func(c *train.Config) {
			c.OnStatus = func(*train.Status) error { _, err := fmt.Println(); return err }
		}))
		return
	}
	config := awkward(t)
	config.Epochs = 30
	want, dir := run(t, config).Dir, interrupted(t, config, 0)
	random := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		victim := exec.Command(os.Args[0], "-test.run=^TestResumeAfterKills$")
		victim.Env = append(os.Environ(), victimKey+"="+dir)
		out := must(victim.StdoutPipe())
		fixture.Check(t, victim.Start())
		must(out.Read(make([]byte, 1))) // it has begun to train
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		_, _ = victim.Process.Kill(), victim.Wait()
	}
	must(resume(t.Context(), dir))
	sameRun(t, dir, want)
}

func TestResumeFromADatasetCheckThatWasCancelled(t *testing.T) {
	config, dir := awkward(t), t.TempDir()
	want := run(t, config).Dir
	ctx, cancel := context.WithCancel(t.Context())
	config.Progress = func(string, int64, int64) { cancel() }
	if _, err := train.Run(ctx, dir, config); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	must(train.Resume(t.Context(), dir, config))
	sameRun(t, dir, want)
}

func TestResumeWithMoreEpochs(t *testing.T) {
	config := awkward(t)
	config.Schedule = "constant"
	want := run(t, config).Dir
	config.Epochs = 2
	dir := run(t, config).Dir
	must(resume(t.Context(), dir, func(c *train.Config) { c.Epochs = 6 }))
	sameRun(t, dir, want)
	must(resume(t.Context(), dir)) // there is nothing left to do
	sameRun(t, dir, want)
}

func TestResumeRefuses(t *testing.T) {
	zeroed := func(name string) func(string, *train.Config) {
		return func(dir string, _ *train.Config) {
			content := must(os.ReadFile(filepath.Join(dir, name)))
			clear(content[len(content)/2:])
			fixture.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
	}
	config := awkward(t)
	replace := func(name, old, with string) func(string, *train.Config) {
		return func(dir string, _ *train.Config) {
			path := filepath.Join(dir, name)
			unchecked := bytes.Replace(must(os.ReadFile(path)), []byte("chessmill_sha256"), []byte("something_else__"), 1)
			fixture.Check(t, os.WriteFile(path, bytes.Replace(unchecked, []byte(old), []byte(with), 1), 0o666))
		}
	}
	for want, spoil := range map[string]func(dir string, c *train.Config){
		"lr 0.001, which cannot change":             func(_ string, c *train.Config) { c.LearningRate = 0.5 },
		"layers [16 4]":                             func(_ string, c *train.Config) { c.Layers = []int{8} },
		"finished 3 epochs":                         func(_ string, c *train.Config) { c.Epochs = 2 },
		"hash differs":                              func(_ string, c *train.Config) { c.Datasets[0] = c.Datasets[1] },
		"has 2 datasets":                            func(_ string, c *train.Config) { c.Datasets = c.Datasets[:1] },
		"format 2 is newer":                         replace("resume.safetensors", `format\":1`, `format\":2`),
		"moments of layers.0.bias":                  replace("resume.safetensors", "layers.0.bias", "layers.7.bias"),
		"line 2":                                    replace("metrics.jsonl", `"epoch":1`, `"epoch":`),
		"epoch_2.safetensors: damaged: its content": zeroed("epoch_2.safetensors"),
		"resume.safetensors: damaged: its content":  zeroed("resume.safetensors"),
		"resume.safetensors: damaged": func(dir string, _ *train.Config) {
			fixture.Check(t, os.Truncate(filepath.Join(dir, "resume.safetensors"), 5000))
		},
		"resume.safetensors is missing": func(dir string, _ *train.Config) {
			fixture.Check(t, os.Remove(filepath.Join(dir, "resume.safetensors")))
		},
	} {
		dir := interrupted(t, config, 3)
		_, err := resume(t.Context(), dir, func(c *train.Config) { spoil(dir, c) })
		wantError(t, err, want)
	}
}

func TestAFailedStartKeepsTheRunThatItWouldReplace(t *testing.T) {
	config, dir := awkward(t), t.TempDir()
	config.Epochs, config.Force = 1, true
	must(train.Run(t.Context(), dir, config))
	damaged := awkward(t)
	damaged.Force, damaged.Datasets = true, []string{fixture.Rewrite(t, damaged.Datasets[0], func(dataset.Shard, int, *dataset.Batch) {})}
	fixture.FlipBit(t, filepath.Join(damaged.Datasets[0], "train", "0000-00000.arrow"), 0.5)
	if status, err := train.Run(t.Context(), dir, damaged); status != nil || !errors.Is(err, dataset.ErrDamaged) {
		t.Errorf("got %v, %v", status, err)
	}
	if status, err := resume(t.Context(), dir); err != nil || len(status.Epochs) != 1 {
		t.Errorf("the earlier run is lost: %v", err)
	}
}

func TestOneTrainerAtATime(t *testing.T) {
	config, dir := awkward(t), t.TempDir()
	config.Epochs = 1
	config.OnStatus = func(*train.Status) error {
		if _, err := resume(t.Context(), dir); !errors.Is(err, dirlock.ErrBusy) || !errors.Is(train.Remove(dir), dirlock.ErrBusy) {
			t.Errorf("a second trainer got in: %v", err)
		}
		return nil
	}
	must(train.Run(t.Context(), dir, config))
}

// The stored run stopped after two of three epochs. It must resume for good.
func TestFormat1RunResumes(t *testing.T) {
	dir := t.TempDir()
	fixture.Check(t, os.CopyFS(dir, os.DirFS(testenv.Root("testdata", "runs", "format1", "run"))))
	status := must(resume(t.Context(), dir, func(c *train.Config) {
		c.Datasets = []string{testenv.Root("testdata", "runs", "format1", "shards")}
	}))
	// CPUs round differently.
	if got, want := status.Epochs[2].ValLoss, 0.09065228; len(status.Epochs) != 3 || math.Abs(got/want-1) > 1e-4 {
		t.Errorf("it ends at %.8f, want %.8f", got, want)
	}
}
