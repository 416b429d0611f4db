package train

import (
	"fmt"
	"slices"
	"strings"
)

// Recipe says which methods a run adds to plain fine-tuning.
type Recipe struct {
	// Adapt first has the encoder guess masked tokens of the unlabelled messages.
	Adapt bool
	// Contrast draws each intent's messages together, and then fits only a head on the frozen encoder.
	Contrast bool
	// Weights counts each message by the inverse of its intent's frequency.
	Weights bool
	// Self has the model label the unlabelled messages, and learn from those that it is surest of.
	Self bool
}

// usualRecipe is the best of the comparisons in docs/performance.md.
func usualRecipe(unlabelled bool) Recipe { return Recipe{Self: unlabelled} }

// recipesToCompare are the four experiments of Mwongela et al. (2023) and self-training, or what is left of them without unlabelled messages.
func recipesToCompare(unlabelled bool) []Recipe {
	if unlabelled {
		return []Recipe{{}, {Contrast: true}, {Adapt: true}, {Adapt: true, Weights: true}, {Self: true}}
	}
	return []Recipe{{}, {Contrast: true}, {Weights: true}}
}

const plain = "plain"

type method struct {
	name string
	used *bool
}

func (r *Recipe) methods() []method {
	return []method{{"adapt", &r.Adapt}, {"contrast", &r.Contrast}, {"weights", &r.Weights}, {"self", &r.Self}}
}

func (r Recipe) String() string {
	var names []string
	for _, m := range r.methods() {
		if *m.used {
			names = append(names, m.name)
		}
	}
	if len(names) == 0 {
		return plain
	}
	return strings.Join(names, "+")
}

// UnmarshalText reads what String writes.
func (r *Recipe) UnmarshalText(text []byte) error {
	*r = Recipe{}
	for name := range strings.SplitSeq(strings.ToLower(string(text)), "+") {
		methods := r.methods()
		if i := slices.IndexFunc(methods, func(m method) bool { return m.name == name }); i >= 0 {
			*methods[i].used = true
		} else if name != plain {
			return fmt.Errorf("unknown method %q; a recipe is plain, or any of adapt, contrast, weights and self joined by +", name)
		}
	}
	if r.Contrast && r.Self {
		return fmt.Errorf("recipe %s: contrast freezes the encoder, which self must go on training", text)
	}
	return nil
}

func (r Recipe) needsUnlabelled() bool { return r.Adapt || r.Self }

func (r Recipe) needsEncoder() bool { return r.Adapt || r.Contrast || r.Weights }
