// Package augment makes more labelled notes out of few. The same documents and seed give the same result.
package augment

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"kwanza/models/dataset"
	"kwanza/triage/terms"
)

// chance is how likely the three methods of Dai and Adel (2020) are to change each word, segment or mention.
const chance = 0.5

// method proposes edits to a document, in the order of its text.
type method struct {
	name  string
	edits func(*source) []edit
}

// Entities returns altered copies of the documents that were labelled for entities, after Zhu et al. Each document
// gives one by token replacement, one by shuffling within segments and one by mention replacement. A terminology adds
// nine: synonyms, narrower and broader concepts at chances of 0.5, 0.6 and 0.7, for entities of the given types or, if
// there are none, of any. A copy that repeats its document or an earlier copy is dropped.
//
// Every entity and relation is kept, and so are line ends and sentence ends. Sentiments are not: new words may say otherwise.
func Entities(documents []dataset.Document, terminology *terms.Terminology, types []string, rng *rand.Rand) []dataset.Document {
	var sources []*source
	for _, document := range documents {
		if document.HasEntities {
			sources = append(sources, newSource(document))
		}
	}
	methods := []method{replaceTokens(sources, rng), shuffleSegments(rng), replaceMentions(sources, rng)}
	if terminology != nil {
		for _, p := range []float64{0.5, 0.6, 0.7} {
			for _, kind := range []terms.Kind{terms.Synonyms, terms.Narrower, terms.Broader} {
				methods = append(methods, replaceConcepts(terminology, kind, types, p, rng))
			}
		}
	}
	var copies []dataset.Document
	for _, s := range sources {
		seen := map[string]bool{s.Text: true}
		for _, method := range methods {
			if altered := s.rewrite(method.edits(s)); !seen[altered.Text] {
				altered.ID += "+" + method.name
				seen[altered.Text], copies = true, append(copies, altered)
			}
		}
	}
	return copies
}

// replaceTokens swaps words for others with the same label, which are drawn as often as the documents have them.
func replaceTokens(sources []*source, rng *rand.Rand) method {
	type tag struct {
		label  string
		begins bool
	}
	tagOf := func(in segment, word int) tag { return tag{in.label, in.begins && word == 0} }
	pool := map[tag][]string{}
	for _, s := range sources {
		for _, segment := range s.segments {
			for i, word := range segment.words {
				pool[tagOf(segment, i)] = append(pool[tagOf(segment, i)], word.In(s.text))
			}
		}
	}
	return method{"tokens", func(s *source) (edits []edit) {
		for _, segment := range s.segments {
			for i, word := range segment.words {
				if rng.Float64() < chance {
					edits = append(edits, edit{word, pick(rng, pool[tagOf(segment, i)])})
				}
			}
		}
		return edits
	}}
}

// shuffleSegments reorders the words of a mention, or of the text between two mentions.
func shuffleSegments(rng *rand.Rand) method {
	return method{"shuffled", func(s *source) (edits []edit) {
		for _, segment := range s.segments {
			if rng.Float64() < chance {
				for to, from := range rng.Perm(len(segment.words)) {
					edits = append(edits, edit{segment.words[to], segment.words[from].In(s.text)})
				}
			}
		}
		return edits
	}}
}

// replaceMentions swaps mentions for others with the same label.
func replaceMentions(sources []*source, rng *rand.Rand) method {
	pool := map[string][]string{}
	for _, s := range sources {
		for _, mention := range s.mentions {
			pool[mention.label] = append(pool[mention.label], mention.In(s.text))
		}
	}
	return method{"mentions", func(s *source) (edits []edit) {
		for _, mention := range s.mentions {
			if rng.Float64() < chance {
				edits = append(edits, edit{mention.Span, pick(rng, pool[mention.label])})
			}
		}
		return edits
	}}
}

var kindNames = map[terms.Kind]string{terms.Synonyms: "synonyms", terms.Narrower: "narrower", terms.Broader: "broader"}

// replaceConcepts swaps mentions for related names. One that has none stays.
func replaceConcepts(terminology *terms.Terminology, kind terms.Kind, types []string, p float64, rng *rand.Rand) method {
	return method{fmt.Sprint(kindNames[kind], "-", p), func(s *source) (edits []edit) {
		for _, mention := range s.mentions {
			if len(types) > 0 && !slices.Contains(types, mention.kind) || rng.Float64() >= p {
				continue
			}
			if names := terminology.Related(mention.In(s.text), kind); len(names) > 0 {
				edits = append(edits, edit{mention.Span, pick(rng, names)})
			}
		}
		return edits
	}}
}

func pick[T any](rng *rand.Rand, choices []T) T { return choices[rng.IntN(len(choices))] }
