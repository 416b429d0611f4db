package native

import (
	"errors"
	"fmt"
	"runtime"

	ort "github.com/yalue/onnxruntime_go"
)

// Device is where an encoder runs.
type Device string

// The devices.
const (
	CPU  Device = "cpu"
	CUDA Device = "cuda"
)

// backend is all that differs between devices.
type backend struct {
	// library is ONNX Runtime's name, and setup the command that installs it.
	library, setup string
	// workers is how many batches may run at once.
	workers   func() int
	configure func(*ort.SessionOptions) error
	plan      func(inputs [][]int32, workers int) []batch
}

var backends = map[Device]backend{
	// GOMAXPROCS follows the container's quota and the process's affinity, where the host's core count does not.
	CPU: {"libonnxruntime", "make setup", func() int { return runtime.GOMAXPROCS(0) }, configureCPU, exactBatches},
	// One batch's kernels are launched while another's run.
	CUDA: {"libonnxruntime-cuda", "make setup-cuda", func() int { return 3 }, configureCUDA, fixedBatches},
}

func configureCPU(options *ort.SessionOptions) error {
	// These fused operators are slower than their parts.
	return options.AddSessionConfigEntry("optimization.disable_specified_optimizers", "SkipLayerNormFusion;BiasGeluFusion;EmbedLayerNormFusion")
}

func configureCUDA(options *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err == nil {
		err = errors.Join(options.AppendExecutionProviderCUDA(cuda), cuda.Destroy())
	}
	if err != nil {
		return fmt.Errorf("device cuda needs an NVIDIA GPU, its driver and the CUDA 13 libraries: %w", err)
	}
	return nil
}
