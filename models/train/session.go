package train

import (
	"errors"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"kwanza/models/network"
)

var (
	withoutSIMD          bool
	errTokenizerTooLarge = errors.New("the encoder's tokenizer has more tokens than its word embeddings")
)

// session holds a network's weights in GoMLX.
//
// Of the word embeddings it holds only the rows that its inputs use. That
// makes them cheap enough to train, even where the table has 250,000.
type session struct {
	backend compute.Backend
	store   *model.Store
	config  network.Config
	// weights follow names, and are the very arrays that computations read.
	names   []string
	weights []*tensors.Tensor
	// tokens lists the rows held, and row finds a token's place among them.
	tokens []int32
	row    map[int32]int32
	// usualGC is the collector's setting to go back to.
	usualGC int
}

const (
	wordTable = network.WordEmbeddings + ".weight"
	// By default GoMLX keeps an arena for every batch shape that it has met, which
	// outgrows 24 GB. Without them a step is no slower.
	backendOptions = "ops_sequential,activation_arena=false"
	// The heap is a few large arrays without pointers: cheap to collect, dear to double. Collecting
	// often also frees the buffers that GoMLX keeps from batches of other shapes.
	gcPercent = 10
	// gcSlack keeps a small heap from being collected at every step.
	gcSlack = 200 << 20
)

func newSession(checkpoint *network.Checkpoint, inputs [][]int32) (*session, error) {
	backend, err := gobackend.New(backendOptions)
	if err != nil {
		return nil, err
	}
	s := &session{
		backend: backend, store: model.NewStore().WithRNGAlgorithm(randomAlgorithm), config: checkpoint.Config,
		names: slices.Sorted(maps.Keys(checkpoint.Weights)), row: map[int32]int32{},
	}
	for _, input := range inputs {
		for _, token := range input {
			if int(token) >= checkpoint.Config.Vocabulary {
				return nil, errTokenizerTooLarge
			}
			if _, held := s.row[token]; !held {
				s.row[token], s.tokens = int32(len(s.tokens)), append(s.tokens, token)
			}
		}
	}
	for _, name := range s.names {
		tensor := checkpoint.Weights[name]
		if network.ByWord(name) {
			tensor = tensor.Rows(s.tokens)
		}
		weight := tensors.FromFlatDataAndDimensions(tensor.Data, tensor.Shape...)
		if _, err := s.store.RootScope().CreateVariable(name, weight); err != nil {
			return nil, err
		}
		if err := weight.ToDevice(backend, 0); err != nil {
			return nil, err
		}
		s.weights = append(s.weights, weight)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	s.usualGC = debug.SetGCPercent(max(gcPercent, int(100*gcSlack/max(2*memory.HeapAlloc, gcSlack))))
	return s, nil
}

// compile prepares a computation on a padded batch, followed by any further arguments.
func (s *session) compile(build func(o ops, arguments []node) []node) (*model.Exec, error) {
	exec, err := model.NewExec(s.backend, s.store, func(scope *model.Scope, inputs []node) []node {
		return build(ops{scope: scope, config: s.config, tokens: inputs[0], mask: inputs[1]}, inputs[2:])
	})
	if err != nil {
		return nil, err
	}
	return exec.SetMaxCache(-1), nil // pad keeps the shapes few
}

// run lends the outputs of a compiled computation to use.
func (s *session) run(exec *model.Exec, inputs [][]int32, rows int, arguments []any, use func([]*tensors.Tensor) error) error {
	tokens, mask := s.pad(inputs, rows)
	results, err := exec.Call(append([]any{tokens, mask}, arguments...)...)
	if err != nil {
		return err
	}
	err = use(results)
	for _, result := range results {
		err = errors.Join(err, result.FinalizeAll())
	}
	return err
}

// call returns copies of a compiled computation's float outputs.
func (s *session) call(exec *model.Exec, inputs [][]int32, rows int, arguments ...any) (outputs [][]float32, err error) {
	err = s.run(exec, inputs, rows, arguments, func(results []*tensors.Tensor) error {
		for _, result := range results {
			output, err := tensors.CopyFlatData[float32](result)
			if err != nil {
				return err
			}
			outputs = append(outputs, output)
		}
		return nil
	})
	return outputs, err
}

// pad fills a batch to the given rows by repeating its inputs, and to one of a
// few lengths: each new shape is compiled anew.
func (s *session) pad(inputs [][]int32, rows int) (tokens, mask *tensors.Tensor) {
	length := s.length(inputs)
	ids, present := make([]int32, rows*length), make([]bool, rows*length)
	for r := range rows {
		for i, token := range inputs[r%len(inputs)] {
			ids[r*length+i], present[r*length+i] = s.row[token], true
		}
	}
	return tensors.FromFlatDataAndDimensions(ids, rows, length), tensors.FromFlatDataAndDimensions(present, rows, length)
}

func (s *session) length(inputs [][]int32) int {
	return min(paddedLength(inputs), s.config.MaxTokens())
}

// paddedLength rounds the longest input up by less than an eighth.
func paddedLength(inputs [][]int32) int {
	length, step := slices.Max(column(inputs, func(input []int32) int { return len(input) })), 1
	for step*16 < length {
		step *= 2
	}
	return (length + step - 1) / step * step
}

// weight returns a copy of one weight, or nil if there is none of that name.
func (s *session) weight(name string) []float32 {
	if i, found := slices.BinarySearch(s.names, name); found {
		return tensors.MustCopyFlatData[float32](s.weights[i])
	}
	return nil
}

func (s *session) copyWeights() (weights [][]float32, err error) {
	// Two collections empty GoMLX's pools of buffers, so that the copy takes their place.
	runtime.GC()
	runtime.GC()
	weights = make([][]float32, len(s.weights))
	for i := 0; i < len(weights) && err == nil; i++ {
		weights[i], err = tensors.CopyFlatData[float32](s.weights[i])
	}
	return weights, err
}

// putBack writes a copy of the session's weights into the checkpoint that it began from.
func (s *session) putBack(weights [][]float32, checkpoint *network.Checkpoint) {
	for i, name := range s.names {
		into := checkpoint.Weights[name]
		if !network.ByWord(name) {
			copy(into.Data, weights[i])
			continue
		}
		for row, token := range s.tokens {
			copy(into.Row(int(token)), weights[i][row*len(into.Row(0)):])
		}
	}
}

func (s *session) close() {
	s.store.Finalize()
	s.backend.Finalize()
	debug.SetGCPercent(s.usualGC)
}
