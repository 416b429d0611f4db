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
	"kwanza/models/dataset"
	"kwanza/models/native"
	"kwanza/models/network"
)

var hubName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)?$`)

// loadEncoder gives the run its checkpoint, cut down as the plan and the options say.
func (r *run) loadEncoder(ctx context.Context) (err error) {
	r.Progress.Stage("Loading " + r.plan.Encoder)
	if err := native.StartRuntime(native.CPU); err != nil {
		return err
	}
	if r.checkpoint, err = LoadEncoder(ctx, r.plan.Encoder); err != nil {
		return err
	}
	longest := r.checkpoint.Config.MaxTokens()
	if r.Window = cmp.Or(r.Window, min(usualWindow, longest)); r.Window > longest {
		return fmt.Errorf("--window %d is more than the %d tokens that this encoder can read", r.Window, longest)
	}
	if r.plan.Layers != 0 {
		if err := r.checkpoint.KeepLayers(r.plan.Layers); err != nil {
			return err
		}
	}
	r.Rate = cmp.Or(r.Rate, usualRate(r.checkpoint.Config))
	if r.Vocabulary != 0 && r.Vocabulary < r.checkpoint.Config.Vocabulary {
		if err := prune(r.checkpoint, dataset.Texts(r.Train), r.Unlabelled[:min(len(r.Unlabelled), mostGuessed)], r.Vocabulary); err != nil {
			return err
		}
	}
	r.tokenizer, err = native.NewTokenizer(r.checkpoint.Tokenizer)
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
