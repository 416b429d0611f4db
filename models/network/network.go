// Package network describes each encoder and head once, over a few coarse
// operations. Training runs that description in GoMLX and serving in ONNX, so
// the two cannot drift apart.
package network

import "fmt"

// Ops builds a network from values of type T, each shaped [batch, tokens, width].
// A name is that of a layer in [Weights].
type Ops[T comparable] interface {
	// Embed sums the embeddings of the input's tokens and, but for T5, of their positions and of the first segment.
	Embed() T
	Dense(x T, name string) T
	// Attention lets each token of queries attend to all of context, through name's query, key and value layers.
	// T5 does not scale the scores, and adds to them by the tokens' distance.
	Attention(queries, context T, name string) T
	// Norm is a layer norm; T5's neither centres nor shifts.
	Norm(x T, name string) T
	Add(a, b T) T
	Mul(a, b T) T
	// Gelu is exact, but for T5's, which is the approximation by tanh.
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
	DistanceEmbeddings = "embeddings.distance_embeddings"
	Pooler             = "pooler.dense"
	Classifier         = "classifier"
	// Featurer is the head of a model for notes.
	Featurer = Classifier + ".features"
	// Guesser is the head that guesses masked tokens.
	Guesser = "guesser"
)

// ByWord reports whether a tensor has a row for each token of the vocabulary.
func ByWord(name string) bool { return name == WordEmbeddings+".weight" || name == Guesser+".bias" }

// Outputs is the network that is served: Features for notes, and otherwise Intents.
func Outputs[T comparable](ops Ops[T], config Config) T {
	if config.Features > 0 {
		return Features(ops, config)
	}
	return Intents(ops, config)
}

// Features returns what the heads for notes read, shaped [batch, tokens, features].
func Features[T comparable](ops Ops[T], config Config) T {
	return ops.Dense(ops.Dropout(Tokens(ops, config)), Featurer)
}

// Intents returns the logits of a text, shaped [batch, 1, classes].
func Intents[T comparable](ops Ops[T], config Config) T {
	return ops.Dense(ops.Dropout(ops.Tanh(ops.Dense(Gist(ops, config), Pooler))), Classifier)
}

// Guess turns masked tokens' states into what is compared with the word embeddings.
func Guess[T comparable](ops Ops[T], states T) T {
	return ops.Norm(ops.Gelu(ops.Dense(states, Guesser+".dense")), Guesser+".LayerNorm")
}

// Gist returns the first token's last state, which stands for the text. The last layer need not work on the others.
func Gist[T comparable](ops Ops[T], config Config) T {
	return encode(ops, config, config.Layers-1-config.EarlyExit)
}

// Tokens returns each token's last state.
func Tokens[T comparable](ops Ops[T], config Config) T { return encode(ops, config, config.Layers) }

// encode runs the first whole layers on every token, and the rest on the first token alone.
func encode[T comparable](ops Ops[T], config Config, whole int) T {
	x, layer := ops.Embed(), t5Layer[T]
	if !config.IsT5() {
		x, layer = ops.Norm(x, embeddingsNorm), bertLayer[T]
	}
	x = ops.Dropout(x)
	var context T
	for i := range config.Layers {
		if i <= whole {
			context = x
		}
		if i == whole {
			x = ops.First(x)
		}
		x = layer(ops, x, context, LayerName(i))
	}
	if config.IsT5() {
		return ops.Dropout(ops.Norm(x, lastNorm))
	}
	return x
}

const embeddingsNorm, lastNorm = "embeddings.LayerNorm", "encoder.LayerNorm"

func bertLayer[T comparable](ops Ops[T], x, context T, name string) T {
	residual := func(x, branch T, block string) T {
		branch = ops.Dropout(ops.Dense(branch, block+".dense"))
		return ops.Norm(ops.Add(x, branch), block+".LayerNorm")
	}
	x = residual(x, ops.Attention(x, context, name+"attention.self"), name+"attention.output")
	return residual(x, ops.Gelu(ops.Dense(x, name+"intermediate.dense")), name+"output")
}

// t5Layer norms before each block, and gates its second.
func t5Layer[T comparable](ops Ops[T], x, context T, name string) T {
	residual := func(x, branch T, block string) T { return ops.Add(x, ops.Dropout(ops.Dense(branch, block+".dense"))) }
	normed := ops.Norm(context, name+"attention.LayerNorm")
	queries := normed
	if x != context {
		queries = ops.Norm(x, name+"attention.LayerNorm")
	}
	x = residual(x, ops.Attention(queries, normed, name+"attention.self"), name+"attention.output")
	normed = ops.Norm(x, name+"intermediate.LayerNorm")
	gated := ops.Mul(ops.Gelu(ops.Dense(normed, name+"gate.dense")), ops.Dense(normed, name+"intermediate.dense"))
	return residual(x, gated, name+"output")
}

// LayerName is what the names of a layer's weights begin with.
func LayerName(index int) string { return fmt.Sprintf("encoder.layer.%d.", index) }
