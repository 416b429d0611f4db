package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kwanza/models"
	"kwanza/models/graph"
	"kwanza/models/native"
	"kwanza/models/network"
	"kwanza/models/starter"
)

// openModel loads the model in dir, or the starter if dir is empty.
func openModel(ctx context.Context, dir string, device native.Device, float bool) (model *models.Model, err error) {
	files := starter.Model()
	if dir != "" {
		files = os.DirFS(dir)
	}
	folder, err := models.ReadFolder(files)
	if form := floatForm(device, float); err == nil && form != "" {
		if folder.Name += "-" + form; folder.Encoder == nil {
			err = errNoFloat
		} else {
			folder.ONNX, err = floatGraph(dir, form, folder.Encoder.Window, folder.Encoder.EarlyExit)
		}
	}
	if err == nil {
		model, err = models.Open(ctx, folder, device)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", cmp.Or(dir, "starter"), err)
	}
	return model, nil
}

// openNoteModel is openModel for notes.
func openNoteModel(ctx context.Context, dir string, device native.Device, float bool) (model *models.NoteModel, err error) {
	files := starter.NoteModel()
	if dir != "" {
		files = os.DirFS(dir)
	} else {
		device = native.CPU // so that a GPU for messages does not call for a model for notes
	}
	folder, err := models.ReadNoteFolder(files)
	if form := floatForm(device, float); err == nil && form != "" {
		folder.Name += "-" + form
		folder.ONNX, err = floatGraph(dir, form, folder.Window, 0)
	}
	if err == nil {
		model, err = models.OpenNotes(ctx, folder, device)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", cmp.Or(dir, "notes-starter"), err)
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

// floatGraph writes a form of the float weights that a folder was made from.
func floatGraph(dir, form string, window, earlyExit int) ([]byte, error) {
	if dir == "" {
		return nil, errNoFloat
	}
	checkpoint, err := network.Load(filepath.Join(dir, models.FloatDir))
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
