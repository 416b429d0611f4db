package network

import (
	"encoding/json/v2"
	"fmt"
	"math"
)

// t5Config is what a T5's config.json says, under its own keys.
type t5Config struct {
	Layout       string         `json:"model_type"`
	Layers       int            `json:"num_layers"`
	Heads        int            `json:"num_heads"`
	Width        int            `json:"d_model"`
	Intermediate int            `json:"d_ff"`
	Vocabulary   int            `json:"vocab_size"`
	Epsilon      float64        `json:"layer_norm_epsilon"`
	Activation   string         `json:"feed_forward_proj"`
	Classes      map[int]string `json:"id2label,omitzero"`
	Features     int            `json:"token_features,omitzero"`
	Distances
}

// Distances describes T5's attention, which knows how far apart two tokens are and not where.
type Distances struct {
	HeadWidth int `json:"d_kv"`
	Buckets   int `json:"relative_attention_num_buckets"`
	Farthest  int `json:"relative_attention_max_distance"`
}

// t5Tokens is the length that T5 was pretrained on.
const t5Tokens = 512

func parseT5(data []byte) (Config, error) {
	t := t5Config{Epsilon: 1e-6, Activation: "relu", Distances: Distances{Buckets: 32, Farthest: 128}}
	if err := json.Unmarshal(data, &t); err != nil {
		return Config{}, err
	}
	if t.Activation != "gated-gelu" {
		return Config{}, fmt.Errorf("feed_forward_proj %q is not supported, only the gated-gelu of mT5 and Flan-T5", t.Activation)
	}
	if min(t.Layers, t.Heads, t.HeadWidth, t.Width, t.Intermediate, t.Vocabulary) < 1 || t.Buckets < 4 || t.Farthest <= t.Buckets/4 {
		return Config{}, errSizes
	}
	return Config{
		Layout: t.Layout, Layers: t.Layers, Heads: t.Heads, Width: t.Width, Intermediate: t.Intermediate, Vocabulary: t.Vocabulary,
		Positions: t5Tokens, Epsilon: t.Epsilon, Activation: t.Activation, Classes: t.Classes, Features: t.Features, Distances: t.Distances,
	}, nil
}

func (c Config) asT5() t5Config {
	return t5Config{c.Layout, c.Layers, c.Heads, c.Width, c.Intermediate, c.Vocabulary, c.Epsilon, c.Activation, c.Classes, c.Features, c.Distances}
}

// DistanceBuckets returns, for each query and then each key, its row of the distance embeddings.
// Each direction has half of the rows: one for each near distance, and the rest for ever wider spans.
func (d Distances) DistanceBuckets(queries, keys int) (rows []int32) {
	half, near := d.Buckets/2, d.Buckets/4
	for query := range queries {
		for key := range keys {
			row := max(key-query, query-key)
			if row >= near {
				share := math.Log(float64(row)/float64(near)) / math.Log(float64(d.Farthest)/float64(near))
				row = min(near+int(share*float64(half-near)+1e-9), half-1)
			}
			if key > query {
				row += half
			}
			rows = append(rows, int32(row))
		}
	}
	return rows
}
