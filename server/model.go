package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"kwanza/config"
	"kwanza/models"
	"kwanza/models/graph"
	"kwanza/models/native"
	"kwanza/models/network"
	"kwanza/models/starter"
)

// source is a model folder: on disk, in the binary or in a version.
type source struct {
	// name is for errors.
	name  string
	files fs.FS
	// dir is "" unless it is on disk.
	dir string
	// base is the policy that a starter brings, and nil for any other model.
	base []byte
}

// intentSource is the folder dir, or the starter if dir is empty.
func intentSource(dir string) source {
	if dir == "" {
		return source{name: starter.Name, files: starter.Model(), base: starter.Policy}
	}
	return source{name: dir, files: os.DirFS(dir), dir: dir}
}

// noteSource is intentSource for notes.
func noteSource(dir string) source {
	if dir == "" {
		return source{name: starter.NoteName, files: starter.NoteModel(), base: starter.NotePolicy}
	}
	return intentSource(dir)
}

func (s source) isStarter() bool { return s.base != nil }

// bequeath hands a starter's policy to inherit.
func (s source) bequeath(inherit func(base *config.Config)) error {
	if !s.isStarter() {
		return nil
	}
	base, err := config.Parse("the starter's policy", s.base)
	if err == nil {
		inherit(base)
	}
	return err
}

func openModel(ctx context.Context, from source, device native.Device, float bool) (model *models.Model, err error) {
	defer releaseMemory()
	folder, err := models.ReadFolder(from.files)
	if form := floatForm(device, float); err == nil && form != "" {
		if folder.Name += "-" + form; folder.Encoder == nil {
			err = errNoFloat
		} else {
			folder.ONNX, err = floatGraph(from, form, folder.Encoder.Window, folder.Encoder.EarlyExit)
		}
	}
	if err == nil {
		model, err = models.Open(ctx, folder, device)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", from.name, err)
	}
	return model, nil
}

// openNoteModel is openModel for notes.
func openNoteModel(ctx context.Context, from source, device native.Device, float bool) (model *models.NoteModel, err error) {
	if from.isStarter() {
		device = native.CPU // so that a GPU for messages does not call for a model for notes
	}
	defer releaseMemory()
	folder, err := models.ReadNoteFolder(from.files)
	if form := floatForm(device, float); err == nil && form != "" {
		folder.Name += "-" + form
		folder.ONNX, err = floatGraph(from, form, folder.Window, 0)
	}
	if err == nil {
		model, err = models.OpenNotes(ctx, folder, device)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", from.name, err)
	}
	return model, nil
}

var errNoFloat = errors.New("it has no float weights, which device cuda and --float need; name a folder that was trained with an encoder")

// floatForm names the graph to run in place of a folder's int8 one, if any.
func floatForm(device native.Device, float bool) string {
	switch {
	case device == native.CUDA:
		return "fp16"
	case float:
		return "float"
	}
	return ""
}

// This compiles only while the graphs have positions for all that a GPU's batches pad.
const _ uint = graph.MostPadding - native.LengthStep

// floatGraph writes a form of the float weights that a folder was made from.
func floatGraph(from source, form string, window, earlyExit int) ([]byte, error) {
	if from.isStarter() {
		return nil, errNoFloat
	}
	checkpoint, err := from.floatWeights()
	if err != nil {
		return nil, fmt.Errorf("read the float weights: %w", err)
	}
	if checkpoint.Config.EarlyExit = earlyExit; earlyExit < 0 || earlyExit >= checkpoint.Config.Layers {
		return nil, fmt.Errorf("the float weights do not fit the early_exit in %s", models.ManifestFile)
	}
	if form == "fp16" {
		return graph.Half(checkpoint, window)
	}
	return graph.Float(checkpoint, window)
}

func (s source) floatWeights() (*network.Checkpoint, error) {
	if _, err := fs.Stat(s.files, models.FloatDir); err != nil && s.dir == "" {
		return nil, errors.New("the version has none; push it with --float")
	}
	weights, _ := fs.Sub(s.files, models.FloatDir) // fails only for a malformed name
	return network.Load(weights)
}

// releaseMemory hands back what loading or closing a model has freed, which is several times its size.
func releaseMemory() {
	debug.FreeOSMemory()
	native.ReleaseMemory()
}
