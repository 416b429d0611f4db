package network

import "strings"

// family is how Hugging Face stores the encoders of one kind.
type family struct {
	// prefix goes before the encoder's tensors in a checkpoint that also has a head.
	prefix string
	// heads and body pair parts of our names with theirs.
	heads, body [][2]string
	// positionsAfterPad: RoBERTa numbers positions from one past its padding token.
	positionsAfterPad bool
}

var (
	bert = family{prefix: "bert.", heads: [][2]string{
		{Pooler + ".", "bert.pooler.dense."}, {Classifier + ".", "classifier."},
		{Guesser + ".bias", "cls.predictions.bias"}, {Guesser + ".", "cls.predictions.transform."},
	}}
	roberta = family{prefix: "roberta.", positionsAfterPad: true, heads: [][2]string{
		{Pooler + ".", "classifier.dense."}, {Classifier + ".", "classifier.out_proj."},
		{Guesser + ".LayerNorm.", "lm_head.layer_norm."}, {Guesser + ".", "lm_head."},
	}}
	t5 = family{body: [][2]string{
		{WordEmbeddings + ".", "shared."},
		{DistanceEmbeddings + ".", "encoder.block.0.layer.0.SelfAttention.relative_attention_bias."},
		{lastNorm + ".", "encoder.final_layer_norm."},
		{"encoder.layer.", "encoder.block."},
		{".attention.LayerNorm.", ".layer.0.layer_norm."},
		{".attention.self.query.", ".layer.0.SelfAttention.q."},
		{".attention.self.key.", ".layer.0.SelfAttention.k."},
		{".attention.self.value.", ".layer.0.SelfAttention.v."},
		{".attention.output.dense.", ".layer.0.SelfAttention.o."},
		{".intermediate.LayerNorm.", ".layer.1.layer_norm."},
		{".gate.dense.", ".layer.1.DenseReluDense.wi_0."},
		{".intermediate.dense.", ".layer.1.DenseReluDense.wi_1."},
		{".output.dense.", ".layer.1.DenseReluDense.wo."},
	}}
)

var layouts = map[string]*family{"bert": &bert, "roberta": &roberta, "xlm-roberta": &roberta, "t5": &t5, "mt5": &t5}

// OurNames returns what turns Hugging Face's name for a tensor into ours.
func (c Config) OurNames() func(string) string {
	f := c.family()
	pairs := []string{".gamma", ".weight", ".beta", ".bias"} // the first BERT checkpoints
	for _, pair := range f.body {
		pairs = append(pairs, pair[1], pair[0])
	}
	body := strings.NewReplacer(pairs...)
	return func(name string) string {
		for _, head := range f.heads {
			if part, is := strings.CutPrefix(name, head[1]); is {
				return body.Replace(head[0] + part)
			}
		}
		return body.Replace(strings.TrimPrefix(name, f.prefix))
	}
}

// theirNames undoes OurNames.
func (c Config) theirNames() func(string) string {
	f := c.family()
	var pairs []string
	for _, pair := range f.body {
		pairs = append(pairs, pair[:]...)
	}
	body := strings.NewReplacer(pairs...)
	return func(name string) string {
		for _, head := range f.heads {
			if part, is := strings.CutPrefix(name, head[0]); is {
				return head[1] + part
			}
		}
		return f.prefix + body.Replace(name)
	}
}
