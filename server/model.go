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
	switch {
	case err != nil:
	case device == native.CUDA:
		err = rewriteGraph(folder, dir, "fp16", graph.Half)
	case float:
		err = rewriteGraph(folder, dir, "float", graph.Float)
	}
	if err == nil {
		model, err = models.Open(ctx, folder, device)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", cmp.Or(dir, "starter"), err)
	}
	return model, nil
}

// rewriteGraph swaps a folder's int8 graph for another form of the float weights that it was made from.
func rewriteGraph(folder *models.Folder, dir, form string, write func(*network.Checkpoint, int) ([]byte, error)) error {
	if dir == "" || folder.Encoder == nil {
		return errors.New("it has no float weights, which device cuda and --float need; name a folder that was trained with an encoder")
	}
	checkpoint, err := network.Load(filepath.Join(dir, models.FloatDir))
	if err != nil {
		return fmt.Errorf("read the float weights: %w", err)
	}
	if checkpoint.Config.EarlyExit = folder.Encoder.EarlyExit; checkpoint.Config.EarlyExit < 0 || checkpoint.Config.EarlyExit >= checkpoint.Config.Layers {
		return fmt.Errorf("the float weights do not fit the early_exit in %s", models.ManifestFile)
	}
	folder.Name += "-" + form
	folder.ONNX, err = write(checkpoint, folder.Encoder.Window)
	return err
}
