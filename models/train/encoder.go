package train

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gomlx/go-huggingface/hub"

	"kwanza/models"
	"kwanza/models/network"
)

var hubName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)?$`)

// LoadEncoder reads a checkpoint folder, a model folder's float weights, or a Hugging Face model by name.
func LoadEncoder(ctx context.Context, source string) (*network.Checkpoint, error) {
	dir, err := locate(ctx, source)
	if err != nil {
		return nil, err
	}
	checkpoint, err := network.Load(dir)
	if err != nil {
		return nil, fmt.Errorf("encoder %s: %w", source, err)
	}
	checkpoint.Tokenizer, err = withoutLimits(checkpoint.Tokenizer)
	return checkpoint, err
}

// encoderName credits the pretrained model, also when a model folder is trained further.
func encoderName(source string) string {
	if manifest, err := models.ReadManifest(os.DirFS(source)); err == nil && manifest.Encoder != nil {
		return manifest.Encoder.Name
	}
	return filepath.Base(source)
}

func isModelFolder(source string) bool {
	_, err := os.Stat(filepath.Join(source, models.ManifestFile))
	return err == nil
}

func locate(ctx context.Context, source string) (dir string, err error) {
	if isModelFolder(source) {
		return filepath.Join(source, models.FloatDir), nil
	}
	if _, err := os.Stat(source); err == nil || !hubName.MatchString(source) {
		return source, nil
	}
	repo := hub.New(source).WithAuth(os.Getenv("HF_TOKEN"))
	repo.Verbosity = 0
	paths, err := repo.DownloadFilesCtx(ctx, network.ConfigFile, network.TokenizerFile, network.WeightsFile)
	if err != nil {
		return "", fmt.Errorf("encoder %s is no folder here, and Hugging Face did not give its %s, %s and %s: %w",
			source, network.ConfigFile, network.TokenizerFile, network.WeightsFile, err)
	}
	return filepath.Dir(paths[0]), nil
}
