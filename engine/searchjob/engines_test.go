package searchjob

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestANetworkIsRecordedByItsContent(t *testing.T) {
	net, err := model.Load(testenv.Root("testdata", "checkpoints", "format1.safetensors"))
	check(t, err)
	path := filepath.Join(t.TempDir(), "best.safetensors")
	for name, config := range map[string]Config{
		"WeightsFile": {Weights: path},
		"EvalFile":    {Options: []uci.Option{{Name: "evalfile", Value: path}}},
	} {
		e := Engines{Config: &config, Lines: 1}
		var identities [2][]uci.Option
		for i := range identities {
			net.Layers[0].Bias[0]++
			check(t, net.Save(path))
			content, err := os.ReadFile(path)
			check(t, err)
			labeller, err := e.Describe(t.Context())
			check(t, err)
			if got, want := labeller.Options[name], fmt.Sprintf("best.safetensors sha256:%x", sha256.Sum256(content)); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
			identities[i] = e.Identity("")
		}
		if slices.Equal(identities[0], identities[1]) || !slices.Equal(e.Files(), []string{path}) {
			t.Errorf("a job would go on with another %s", name)
		}
	}
	if got := searcher.Recorded(uci.Option{Name: "Debug Log File", Value: path}); got != "best.safetensors" {
		t.Errorf("a log is recorded as %q", got)
	}
}

func TestEngineOptions(t *testing.T) {
	timed := Config{Limits: uci.Limits{MoveTime: time.Second}, Threads: 4, Weights: "w.pb"}
	for _, c := range []struct {
		config     Config
		name, want string
	}{
		{timed, "Fish", "Hash=128 Threads=4 WeightsFile=w.pb"},
		{timed, "The LC0 engine", "SmartPruningFactor=0 Threads=4 WeightsFile=w.pb"},
		{Config{Limits: uci.Limits{Nodes: 5000}, Threads: 4}, "Fish", "Hash=1 Threads=1"},
		{Config{Limits: uci.Limits{Nodes: 5000}, HashMB: 64}, "Fish", "Hash=64 Threads=1"},
		{Config{Limits: uci.Limits{Depth: 99}}, "Fish", "Hash=128 Threads=1"},
	} {
		if got := fmt.Sprint((Engines{Config: &c.config, Lines: 2}).Settings(c.name)); got != "["+c.want+" UCI_AnalyseMode=true MultiPV=2]" {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}
