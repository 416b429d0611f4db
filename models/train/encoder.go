package train

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gomlx/go-huggingface/hub"

	"kwanza/models"
	"kwanza/models/native"
	"kwanza/models/network"
)

var hubName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)?$`)

// load gives the run its checkpoint, cut down to some layers and to the job's vocabulary.
func (t *trainer) load(ctx context.Context, source string, layers, usualWindow int, words corpus) (err error) {
	job := t.job
	job.Progress.Stage("Loading " + source)
	if err := native.StartRuntime(native.CPU); err != nil {
		return err
	}
	if t.checkpoint, err = LoadEncoder(ctx, source); err != nil {
		return err
	}
	t.checkpoint.Drop(t.checkpoint.Config.FeaturerShapes())
	t.checkpoint.Config.Features = 0
	longest := t.checkpoint.Config.MaxTokens()
	if job.Window = cmp.Or(job.Window, min(usualWindow, longest)); job.Window > longest {
		return fmt.Errorf("--window %d is more than the %d tokens that this encoder can read", job.Window, longest)
	}
	if layers != 0 {
		if err := t.checkpoint.KeepLayers(layers); err != nil {
			return err
		}
	}
	job.Rate = cmp.Or(job.Rate, usualRate(t.checkpoint.Config))
	if job.Vocabulary != 0 && job.Vocabulary < t.checkpoint.Config.Vocabulary {
		if err := prune(t.checkpoint, words, job.Vocabulary); err != nil {
			return err
		}
	}
	t.tokenizer, err = native.NewTokenizer(t.checkpoint.Tokenizer)
	return err
}

// LoadEncoder reads a checkpoint folder, a model folder's float weights, or a Hugging Face model by name.
func LoadEncoder(ctx context.Context, source string) (*network.Checkpoint, error) {
	return load(ctx, source, network.Load, network.WeightsFile)
}

// loadOutline neither fetches nor reads the weights.
func loadOutline(ctx context.Context, source string) (*network.Checkpoint, error) {
	return load(ctx, source, network.LoadOutline)
}

func load(ctx context.Context, source string, read func(dir string) (*network.Checkpoint, error), files ...string) (*network.Checkpoint, error) {
	dir, err := locate(ctx, source, append(files, network.ConfigFile, network.TokenizerFile))
	if err != nil {
		return nil, err
	}
	checkpoint, err := read(dir)
	if err == nil {
		checkpoint.Tokenizer, err = framed(checkpoint.Tokenizer, checkpoint.Config)
	}
	if err != nil {
		return nil, fmt.Errorf("encoder %s: %w", source, err)
	}
	return checkpoint, nil
}

// encoderName credits the pretrained model, also when a model folder is trained further.
func encoderName(source string) string {
	if manifest, err := models.ReadManifest(os.DirFS(source)); err == nil && manifest.Encoder != nil {
		return manifest.Encoder.Name
	}
	if manifest, err := models.ReadNoteManifest(os.DirFS(source)); err == nil {
		return manifest.Pretrained
	}
	return filepath.Base(source)
}

// hadClassWeights reports whether a model folder's odds must be unbent again when it is calibrated anew.
func hadClassWeights(source string) bool {
	manifest, err := models.ReadManifest(os.DirFS(source))
	return err == nil && manifest.Encoder != nil && len(manifest.Encoder.Blend.Offsets) > 0
}

// edition tells a folder's weights from those that it held before. A name on Hugging Face has none.
func edition(ctx context.Context, source string) (string, error) {
	if _, err := loadOutline(ctx, source); err != nil {
		return "", err
	}
	for _, dir := range []string{source, filepath.Join(source, models.FloatDir)} {
		if info, err := os.Stat(filepath.Join(dir, network.WeightsFile)); err == nil {
			return fmt.Sprint(info.Size(), info.ModTime().Unix()), nil
		}
	}
	return "", nil
}

func isModelFolder(source string) bool {
	_, err := os.Stat(filepath.Join(source, models.ManifestFile))
	return source != "" && err == nil
}

func locate(ctx context.Context, source string, files []string) (dir string, err error) {
	if isModelFolder(source) {
		return filepath.Join(source, models.FloatDir), nil
	}
	if _, err := os.Stat(source); err == nil || !hubName.MatchString(source) {
		return source, nil
	}
	repo := hub.New(source).WithAuth(os.Getenv("HF_TOKEN"))
	repo.Verbosity = 0
	paths, err := repo.DownloadFilesCtx(ctx, files...)
	if err != nil {
		return "", fmt.Errorf("encoder %s is no folder here, and Hugging Face did not give its %s: %w", source, strings.Join(files, " and "), err)
	}
	return filepath.Dir(paths[0]), nil
}
