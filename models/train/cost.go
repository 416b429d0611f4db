package train

import (
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/nn"

	"kwanza/models/network"
)

// flops measure any work, as the floating-point operations of a matrix product that takes as long.
// The factors in this file were fitted to timed runs.
type flops = float64

// costs prices the parts of a run, for one encoder on one set of messages.
type costs struct {
	// config is zero for a screen alone.
	config network.Config
	// tokens and letters are the mean of a message, and longest is the most tokens in an input.
	tokens, letters float64
	longest         int
	intents         int
}

// token is what it takes to learn from one. A narrow encoder spends more of its time outside the products.
func (c costs) token() flops {
	return 6 * float64(c.config.LayerWeights()) * (0.9 + 230/float64(max(c.config.Width, 1)))
}

// step includes the optimizer, which takes as long as some dozens of tokens.
func (c costs) step(tokens float64) flops { return c.token() * (tokens + 60) }

func (c costs) learn(messages, batch int) flops {
	const noiseAndPadding = 1.15
	return float64(messages) / float64(batch) * c.step(float64(batch)*c.tokens*noiseAndPadding)
}

func (c costs) forward(tokens float64) flops { return tokens * c.token() / 3 }

func (c costs) readInFloat(messages int) flops { return c.forward(float64(messages) * c.tokens) }

func (c costs) readInInt8(messages int) flops {
	return float64(messages) * (c.tokens*c.token()/8 + 1e5*float64(c.intents))
}

func (c costs) fitScreen(messages int) flops {
	return float64(messages) * c.letters * (1.6e5 + 3e3*float64(c.intents))
}

// move is what it takes to load, quantize or save the weights once.
func (c costs) move() flops { return 1500 * float64(c.weights()) }

func (c costs) weights() int { return c.config.LayerWeights() + c.config.Vocabulary*c.config.Width }

// memory is the peak, in bytes. Training holds each weight seven times, and each token's activations in every layer.
func (c costs) memory(batch, messages int) uint64 {
	const bytesPerActivation, bytesPerLetter, headroom, program = 110, 10, 1.3, 500 << 20
	activations := batch * c.longest * c.config.Layers * c.config.Width * bytesPerActivation
	held := float64(4*(c.weights()+6*c.config.LayerWeights())+activations) + bytesPerLetter*float64(messages)*c.letters
	return uint64(headroom*held) + program
}

// memoryAtHand is the container's limit, or else the machine's.
func memoryAtHand() (uint64, error) {
	system, err := memlimit.FromSystem()
	if container, err := memlimit.FromCgroup(); err == nil {
		system = min(system, container)
	}
	return system, err
}

// measurePace times a matrix product of an encoder's size, and returns the seconds that one flop takes.
func measurePace() (float64, error) {
	backend, err := gobackend.New(backendOptions)
	if err != nil {
		return 0, err
	}
	defer backend.Finalize()
	exec, err := graph.NewExec(backend, func(x, w node) node { return nn.Dense(x, w, nil, compute.DenseLayoutOutputsInput) })
	if err != nil {
		return 0, err
	}
	defer exec.Finalize()
	const rows, width, tries = 512, 768, 16
	x, w := tensors.FromScalarAndDimensions(float32(1), rows, width), tensors.FromScalarAndDimensions(float32(1), width, width)
	times := make([]float64, tries)
	for i := range times {
		start := time.Now()
		if _, err := exec.Call(x, w); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds()
	}
	return quantile(times, 0.5) / (2 * rows * width * width), nil
}
