package network

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Config is the part of a Hugging Face config.json that shapes an encoder.
type Config struct {
	Layout       string  `json:"model_type"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Width        int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Vocabulary   int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	Segments     int     `json:"type_vocab_size"`
	Epsilon      float64 `json:"layer_norm_eps"`
	Activation   string  `json:"hidden_act"`
	PositionKind string  `json:"position_embedding_type,omitzero"`
	PadToken     int     `json:"pad_token_id"`
	// Classes names the classifier's outputs by their index, if there is a classifier.
	Classes map[int]string `json:"id2label,omitzero"`
	// EarlyExit is how many layers before the last every token but the first stops changing. Zero is the network as trained.
	EarlyExit int `json:"-"`
}

// layout is what differs between the encoder families.
type layout struct {
	// prefix, pooler and classifier are how Hugging Face names a classifier's tensors.
	prefix, pooler, classifier string
	// positionsAfterPad: RoBERTa numbers positions from one past its padding token.
	positionsAfterPad bool
}

var roberta = layout{"roberta.", "classifier.dense", "classifier.out_proj", true}

var layouts = map[string]layout{
	"bert":        {"bert.", "bert.pooler.dense", "classifier", false},
	"roberta":     roberta,
	"xlm-roberta": roberta,
}

// FirstPosition is the row of the position embeddings that a text's first token takes.
func (c Config) FirstPosition() int {
	if layouts[c.Layout].positionsAfterPad {
		return c.PadToken + 1
	}
	return 0
}

// MaxTokens is the longest input that the encoder has positions for.
func (c Config) MaxTokens() int { return c.Positions - c.FirstPosition() }

func parseConfig(data []byte) (Config, error) {
	c := Config{Epsilon: 1e-12, Activation: "gelu", Segments: 2}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, err
	}
	if _, known := layouts[c.Layout]; !known {
		return c, fmt.Errorf("model_type %q is not supported; use one of %s", c.Layout, strings.Join(slices.Sorted(maps.Keys(layouts)), ", "))
	}
	switch {
	case c.Activation != "gelu":
		return c, fmt.Errorf("hidden_act %q is not supported, only gelu", c.Activation)
	case cmp.Or(c.PositionKind, "absolute") != "absolute":
		return c, fmt.Errorf("position_embedding_type %q is not supported, only absolute", c.PositionKind)
	case min(c.Layers, c.Heads, c.Width, c.Intermediate, c.Vocabulary, c.Segments, c.MaxTokens()) < 1 || c.PadToken < 0 || c.Width%c.Heads != 0:
		return c, errors.New("its sizes do not describe an encoder")
	}
	return c, nil
}

// encoderShapes lists the tensors that an encoder of this size must have.
func (c Config) encoderShapes() map[string][]int {
	shapes := map[string][]int{
		WordEmbeddings + ".weight":     {c.Vocabulary, c.Width},
		PositionEmbeddings + ".weight": {c.Positions, c.Width},
		SegmentEmbeddings + ".weight":  {c.Segments, c.Width},
	}
	add := func(name string, shape ...int) { shapes[name+".weight"], shapes[name+".bias"] = shape, shape[:1] }
	add("embeddings.LayerNorm", c.Width)
	for i := range c.Layers {
		name := layerName(i)
		for _, square := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			add(name+"attention."+square, c.Width, c.Width)
		}
		add(name+"attention.output.LayerNorm", c.Width)
		add(name+"intermediate.dense", c.Intermediate, c.Width)
		add(name+"output.dense", c.Width, c.Intermediate)
		add(name+"output.LayerNorm", c.Width)
	}
	return shapes
}
