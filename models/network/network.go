// Package network describes each encoder and head once, over a few coarse
// operations. Training runs that description in GoMLX and serving in ONNX, so
// the two cannot drift apart.
package network

import "fmt"

// Ops builds a network from values of type T, each shaped [batch, tokens, width].
// A name is that of a layer in [Weights].
type Ops[T any] interface {
	// Embed sums the embeddings of the input's tokens, of their positions and of the first segment.
	Embed() T
	Dense(x T, name string) T
	// Attention lets each token of queries attend to all of context, through name's query, key and value layers.
	Attention(queries, context T, name string) T
	Norm(x T, name string) T
	Add(a, b T) T
	Gelu(x T) T
	Tanh(x T) T
	// Dropout does nothing outside training.
	Dropout(x T) T
	// First keeps only the first token.
	First(x T) T
}

// Names of the layers that code outside the encoder needs.
const (
	WordEmbeddings     = "embeddings.word_embeddings"
	PositionEmbeddings = "embeddings.position_embeddings"
	SegmentEmbeddings  = "embeddings.token_type_embeddings"
	Pooler             = "pooler.dense"
	Classifier         = "classifier"
)

// Intents returns the logits of a text, shaped [batch, 1, classes].
func Intents[T any](ops Ops[T], config Config) T {
	x := ops.Dropout(ops.Norm(ops.Embed(), "embeddings.LayerNorm"))
	whole := config.Layers - 1 - config.EarlyExit
	for i := range whole {
		x = layer(ops, x, x, i)
	}
	// Only the first token is classified, so the last layer need not work on the others.
	context := x
	x = ops.First(x)
	for i := whole; i < config.Layers; i++ {
		x = layer(ops, x, context, i)
	}
	return ops.Dense(ops.Dropout(ops.Tanh(ops.Dense(x, Pooler))), Classifier)
}

func layer[T any](ops Ops[T], x, context T, index int) T {
	name := layerName(index)
	residual := func(x, branch T, block string) T {
		branch = ops.Dropout(ops.Dense(branch, block+".dense"))
		return ops.Norm(ops.Add(x, branch), block+".LayerNorm")
	}
	x = residual(x, ops.Attention(x, context, name+"attention.self"), name+"attention.output")
	return residual(x, ops.Gelu(ops.Dense(x, name+"intermediate.dense")), name+"output")
}

func layerName(index int) string { return fmt.Sprintf("encoder.layer.%d.", index) }
