package match

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/engine/searcher"
)

// A Player is an engine and what to call it.
type Player struct {
	Name   string // if empty, the engine's own
	Engine searcher.Config
	// Network is the checkpoint that the built-in engine plays with, if any.
	Network string
	// Limits, if any is set, take the place of those in Options.
	Limits Limits
}

var networkOption = regexp.MustCompile(`(?i)evalfile|weights`)

// Files returns the player's program and networks. Some may be empty.
func (p *Player) Files() []string {
	program, _ := exec.LookPath(p.Engine.Program)
	files := []string{program, p.Network}
	for _, option := range p.Engine.Options {
		if networkOption.MatchString(option.Name) {
			files = append(files, option.Value)
		}
	}
	return files
}

// labeller describes the player, whose engine this is, for a dataset's manifest.
func (p *Player) labeller(engine searcher.Searcher) *dataset.Labeller {
	l := &dataset.Labeller{Engine: engine.Name(), Options: map[string]string{}, Limits: map[string]float64{
		"nodes": float64(p.Limits.Nodes), "soft_nodes": float64(p.Limits.SoftNodes), "depth": float64(p.Limits.Depth),
		"movetime": p.Limits.MoveTime.Seconds(), "clock": p.Limits.Clock.Seconds(), "increment": p.Limits.Increment.Seconds(),
	}}
	maps.DeleteFunc(l.Limits, func(_ string, limit float64) bool { return limit == 0 })
	for _, option := range engine.Settings() {
		l.Options[option.Name] = option.Value
		if networkOption.MatchString(option.Name) {
			l.Options[option.Name] = describeNetwork(option.Value)
		}
	}
	if p.Network != "" {
		l.Options["WeightsFile"] = describeNetwork(p.Network)
	} else if p.Engine.Program == "" && p.Name != l.Engine {
		l.Options["Evaluation"] = p.Name
	}
	return l
}

// describeNetwork gives a file's bare name and its hash, which are the same from any folder.
func describeNetwork(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return path // a name that the engine knows, such as that of a network within it
	}
	defer file.Close()
	content := sha256.New()
	_, _ = io.Copy(content, file)
	return fmt.Sprintf("%s sha256:%x", filepath.Base(path), content.Sum(nil))
}
