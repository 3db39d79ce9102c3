package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/heldout"
	"github.com/chessmill/chessmill/train/internal/native"
	"github.com/chessmill/chessmill/train/internal/survey"
)

// Run trains a network and keeps the run in the folder dir, which must not hold
// one already, unless Config.Force is set. An empty dir is the next of runs/001,
// runs/002 and so on. Once there is a run to resume, its status is returned even
// with an error. It writes no report.html; the train command adds that.
func Run(ctx context.Context, dir string, config Config) (status *Status, err error) {
	var earlier []string
	place := claim{take: func() (f *folder, err error) {
		f, earlier, err = claimFolder(dir, config.Force)
		return f, err
	}}
	defer func() {
		if place.release(); status == nil && dir == "" && place.folder != nil {
			_ = os.Remove(place.folder.dir)
		}
	}()
	data, err := openDatasets(ctx, &config, "", place.dir)
	if err != nil {
		return nil, err
	}
	net, err := config.startingNetwork(config.Init, data)
	if err != nil {
		return nil, err
	}
	if _, err := place.dir(); err != nil {
		return nil, err
	}
	folder := place.folder
	r := &run{Status: Status{Dir: folder.dir, Config: config}, folder: folder}
	if len(earlier) > 0 {
		return r.replace(ctx, data, net, earlier)
	}
	// The settings are saved before the data is checked, which may take long,
	// so that there is a run to resume from here on.
	if err := folder.saveConfig(config); err != nil {
		return nil, err
	}
	if err := r.prepare(ctx, data, net, nil); err != nil {
		if ctx.Err() != nil {
			return &r.Status, err
		}
		_ = os.Remove(folder.path(configFile))
		return nil, err
	}
	defer r.backend.Close()
	return &r.Status, r.train(ctx)
}

// replace removes an earlier run only when the new one is ready to train, so
// that a start that fails costs nothing.
func (r *run) replace(ctx context.Context, data *trainingData, net *model.Network, earlier []string) (*Status, error) {
	if err := r.prepare(ctx, data, net, nil); err != nil {
		return nil, err
	}
	defer r.backend.Close()
	if err := r.folder.removeRun(earlier); err != nil {
		return nil, err
	}
	return &r.Status, r.train(ctx)
}

// Resume goes on with the run in dir from its last finished epoch. config is
// what ReadConfig returns, or what the run was started with. Only the datasets'
// paths, Epochs, Patience, Backend, Precision, Device, TensorBoard, Threads and
// the functions may change.
func Resume(ctx context.Context, dir string, config Config) (*Status, error) {
	saved, err := ReadConfig(dir)
	if err != nil {
		return nil, err
	}
	if err := config.inherit(saved); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	place := claim{take: func() (*folder, error) { return lockFolder(dir) }}
	defer place.release()
	data, err := openDatasets(ctx, &config, dir, place.dir)
	if err != nil {
		return nil, err
	}
	if _, err := place.dir(); err != nil {
		return nil, err
	}
	r := &run{Status: Status{Dir: dir, Config: config}, folder: place.folder}
	net, state, err := r.restore(data)
	if err != nil {
		return nil, err
	}
	if err := r.prepare(ctx, data, net, state); err != nil {
		return &r.Status, err
	}
	defer r.backend.Close()
	if err := r.measureAgain(ctx); err != nil {
		return &r.Status, err
	}
	if err := r.folder.rollBack(&r.Status); err != nil {
		return &r.Status, err
	}
	return &r.Status, r.train(ctx)
}

// measureAgain validates the finished epochs that were measured on other rows, and
// then the best and the latest, whose figures by game are not stored.
func (r *run) measureAgain(ctx context.Context) (err error) {
	if len(r.Epochs) == 0 {
		return nil
	}
	asStored := Status{Epochs: r.Epochs, Validation: Validation{JudgedOn: r.Epochs[0].JudgedOn, MaterialLoss: r.Epochs[0].MaterialLoss}}
	storedBest := asStored.Best().Epoch
	measure := func(epoch *Epoch) (measurement, error) {
		net, err := model.Load(r.folder.checkpoint(epoch.Epoch))
		if errors.Is(err, fs.ErrNotExist) && epoch.Epoch == storedBest {
			net, err = model.Load(r.BestPath())
		}
		if errors.Is(err, fs.ErrNotExist) { // people delete old checkpoints
			return measurement{}, nil
		} else if err != nil {
			return measurement{}, err
		}
		scorer, err := native.New(net, backend.Config{Loss: backend.MSE, Threads: r.Config.Threads})
		if err != nil {
			return measurement{}, err
		}
		defer scorer.Close()
		return r.validation.measure(ctx, scorer, net, epoch)
	}
	for i := range r.Epochs {
		if !r.measured(r.Epochs[i]) {
			if _, err := measure(&r.Epochs[i]); err != nil {
				return err
			}
		}
	}
	if r.best, err = measure(new(r.Best())); err != nil {
		return err
	}
	latest, err := measure(new(r.Epochs[len(r.Epochs)-1]))
	r.noteLatest(latest)
	return err
}

// inherit fills in what c leaves open from a run's saved settings, and refuses
// a change that would make it another run.
func (c *Config) inherit(saved Config) error {
	c.suitHuman()
	c.Init, c.DatasetHashes = saved.Init, saved.DatasetHashes
	c.Activation, c.EvalScale = cmp.Or(c.Activation, saved.Activation), cmp.Or(c.EvalScale, Auto)
	c.OutputScale, c.SourceScales, c.ClockResults = saved.OutputScale, saved.SourceScales, c.ClockResults || saved.ClockResults
	c.Arch, c.Clip = cmp.Or(c.Arch, saved.Arch), cmp.Or(c.Clip, saved.Clip)
	c.View = cmp.Or(c.View, saved.View)
	saved.View = cmp.Or(saved.View, c.View) // a run that stores none has its checkpoints' view
	c.KingBuckets, c.OutputBuckets = cmp.Or(c.KingBuckets, saved.KingBuckets), cmp.Or(c.OutputBuckets, saved.OutputBuckets)
	c.tidy()
	if c.AutoBatchSize && c.Arch == Perspective {
		c.BatchSize = saved.BatchSize
	}
	c.AutoBatchSize, c.AutoEpochs = false, false
	if saved.Heads == nil {
		saved.Heads = []string{model.Value.Name}
	}
	if c.hasHeads(saved.Heads) {
		c.Heads = saved.Heads
	}
	if c.Layers == nil {
		c.Layers = saved.Layers
	}
	if c.Features == nil || slices.Equal(slices.Sorted(slices.Values(c.Features)), slices.Sorted(slices.Values(saved.Features))) {
		c.Features = saved.Features
	}
	for setting, was := range map[*float64]float64{
		&c.EvalScale: saved.EvalScale, &c.EvalWeight: saved.EvalWeight, &c.LearningRate: saved.LearningRate, &c.WeightDecay: saved.WeightDecay,
	} {
		if *setting == Auto {
			*setting = was
		}
	}
	if len(c.Datasets) != len(saved.Datasets) {
		return fmt.Errorf("the run has %d datasets, not %d; for other data, %s", len(saved.Datasets), len(c.Datasets), initRemedy)
	}
	mayChange := []string{"-", "dataset", "epochs", "patience", "backend", "precision"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Config]()) {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if field.Anonymous || slices.Contains(mayChange, key) {
			continue
		}
		was, is := settingText(reflect.ValueOf(saved).FieldByIndex(field.Index)), settingText(reflect.ValueOf(*c).FieldByIndex(field.Index))
		if was != is {
			return fmt.Errorf("the run has %s %s, which cannot change to %s; for other settings, %s", key, was, is, initRemedy)
		}
	}
	return nil
}

func settingText(value reflect.Value) string {
	if value.Kind() == reflect.Pointer && value.IsNil() || value.Kind() == reflect.String && value.IsZero() {
		return "unset"
	}
	return fmt.Sprint(reflect.Indirect(value))
}

// restore returns the network and the optimiser's state after the last finished epoch.
func (r *run) restore(data *trainingData) (*model.Network, *backend.State, error) {
	saved, err := loadState(r.folder.path(resumeFile))
	if err != nil {
		return nil, nil, err
	}
	if saved.Epochs > r.Config.Epochs {
		return nil, nil, fmt.Errorf("%s has finished %d epochs already: give --epochs %[2]d or more", r.Dir, saved.Epochs)
	}
	r.Epochs, err = r.folder.readMetrics(saved.Epochs)
	if err != nil {
		return nil, nil, err
	}
	checkpoint := r.Config.Init
	if saved.Epochs > 0 {
		checkpoint = r.folder.checkpoint(saved.Epochs - 1)
	} else if _, err := os.Stat(r.folder.checkpoint(1)); err == nil {
		// The state is saved before epoch 1 begins, so it has been deleted.
		// Starting again would replace the checkpoints.
		return nil, nil, fmt.Errorf("%s is missing; %s", saved.path, initRemedy)
	}
	net, err := r.Config.startingNetwork(checkpoint, data)
	if err != nil {
		return nil, nil, err
	}
	state, err := saved.optimizerState(net)
	if err != nil {
		return nil, nil, err
	}
	return net, state, nil
}

// prepare checks and counts the data, and sets up all that the loop uses.
func (r *run) prepare(ctx context.Context, data *trainingData, net *model.Network, state *backend.State) (err error) {
	config := &r.Config
	if !net.Input.Flip && !net.Input.Features.State {
		config.warnf("in White's view the network cannot see whose turn it is: train a new one with --view mover or --features board,state")
	}
	if err := data.verify(ctx, config); err != nil {
		return err
	}
	if data.survey, err = survey.Take(ctx, data.datasets, survey.Options{ClockResults: config.ClockResults, Threads: config.Threads}); err != nil {
		return err
	}
	if err := r.chooseTargets(ctx, data, net); err != nil {
		return err
	}
	samples, err := data.indexSamples(ctx, config, net)
	if err != nil {
		return err
	}
	r.loader = samples.newLoader()
	if r.loader.Len() == 0 || net.Move != nil && !samples.hasMoves.Load() {
		return samples.emptyError()
	}
	r.chooseOptimizer(samples, data.survey.Games)
	if net.Positions, err = heldout.SamplePositions(data.datasets, net.Positions); err != nil {
		return err
	}
	r.validation, err = data.loadValidation(ctx, config, net)
	if err != nil {
		return err
	}
	r.Network, r.Samples = net.String(), cmp.Or(config.EpochSize, r.loader.Len())
	r.Validation = r.validation.Validation
	return r.startBackend(ctx, net, state)
}
