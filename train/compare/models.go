package compare

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// A Model is a run, for which its best checkpoint stands, or a checkpoint.
type Model struct {
	Name       string // as it was given
	Checkpoint string
	Errors     Errors
	Curve      []Point // of a run, if asked for

	net      *model.Network
	config   *train.Config // nil unless the checkpoint lies in a run's folder
	settings map[string]string
}

func open(path string) (*Model, error) {
	m := &Model{Name: path, Checkpoint: path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		m.Checkpoint = (&train.Status{Dir: path}).BestPath()
		if _, err := os.Stat(m.Checkpoint); err != nil {
			return nil, fmt.Errorf("%s has no %s: name a run that has finished an epoch, or a checkpoint", path, filepath.Base(m.Checkpoint))
		}
	}
	net, err := model.Load(m.Checkpoint)
	if err != nil {
		return nil, err
	}
	m.net, m.config = net, train.ConfigOf(m.Checkpoint)
	m.settings, err = settingsOf(net, m.config)
	return m, err
}

// settingsOf returns what config.toml says, and what the checkpoint itself does.
func settingsOf(net *model.Network, config *train.Config) (map[string]string, error) {
	values := map[string]any{}
	if config != nil {
		shown := *config
		shown.Init, shown.Datasets = input.Stored(config.Init), nil
		for _, dir := range config.Datasets {
			shown.Datasets = append(shown.Datasets, input.Stored(dir))
		}
		text, err := toml.Marshal(shown)
		if err != nil {
			return nil, err
		}
		if err := toml.Unmarshal(text, &values); err != nil {
			return nil, err
		}
		var hashes []string
		for _, hash := range config.DatasetHashes {
			hashes = append(hashes, fmt.Sprintf("%.8s", hash))
		}
		values["dataset-hash"] = strings.Join(hashes, ",")
		delete(values, "layers") // the network's name has them
		delete(values, "view")   // and its flip says this
	}
	maps.Copy(values, map[string]any{
		"network": net, "activation": net.Layers[0].Activation,
		"features": net.Input.Features, "spec": net.Input.Spec, "flip": net.Input.Flip, "output-scale": net.EvalScale,
	})
	settings := map[string]string{}
	for name, value := range values {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		var words []string
		for _, item := range items {
			words = append(words, fmt.Sprint(item))
		}
		settings[name] = strings.Join(words, ",")
	}
	return settings, nil
}

// differences returns a row for each setting that is known to differ.
func differences(models []*Model) (rows [][]string) {
	all := map[string]string{}
	for _, m := range models {
		maps.Copy(all, m.settings)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		row, known := []string{name}, map[string]bool{}
		for _, m := range models {
			value, has := m.settings[name]
			if has || m.config != nil {
				known[value] = true
			} else {
				value = "?"
			}
			row = append(row, value)
		}
		if len(known) > 1 {
			rows = append(rows, row)
		}
	}
	return rows
}
