package augment

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"kwanza/models/dataset"
	"kwanza/triage"
	"kwanza/triage/prose"
)

// sentence is a text with what it says of each domain. Its sentiments' spans no longer count.
type sentence struct {
	id, text   string
	sentiments []triage.Sentiment
}

// Concatenate returns len(documents)/2 texts of two labelled sentences with no domain in common, or fewer if such
// pairs run out, after Ding, Hall and Miller (2020). All sentiments span the whole text, so that a model must learn
// which part speaks of which domain. Where a document's sentiments have spans of their own, each span is a sentence.
func Concatenate(documents []dataset.Document, rng *rand.Rand) []dataset.Document {
	// With few sentences most draws repeat an earlier pair.
	const drawsPerText = 20
	groups := groupByDomains(documents)
	var firsts []sentence
	for _, group := range groups {
		if _, found := drawPartner(group[0], groups, rng); found {
			firsts = append(firsts, group...)
		}
	}
	var joined []dataset.Document
	wanted, seen := len(documents)/2, map[string]bool{}
	for draws := 0; len(firsts) > 0 && len(joined) < wanted && draws < drawsPerText*wanted; draws++ {
		first := pick(rng, firsts)
		second, _ := drawPartner(first, groups, rng)
		// Or a rare domain would nearly always come second.
		if rng.IntN(2) == 0 {
			first, second = second, first
		}
		if document := join(first, second); !seen[document.Text] {
			seen[document.Text], joined = true, append(joined, document)
		}
	}
	return joined
}

// groupByDomains puts together the sentences that speak of the same domains.
func groupByDomains(documents []dataset.Document) (groups [][]sentence) {
	places := map[string]int{}
	for _, document := range documents {
		for _, s := range sentencesOf(document) {
			var domains []string
			for _, sentiment := range s.sentiments {
				domains = append(domains, sentiment.Domain)
			}
			slices.Sort(domains)
			key := strings.Join(domains, "\n")
			if _, found := places[key]; !found {
				places[key], groups = len(groups), append(groups, nil)
			}
			groups[places[key]] = append(groups[places[key]], s)
		}
	}
	return groups
}

// sentencesOf joins spans that overlap, so that no sentence speaks of a domain that it has no label for.
func sentencesOf(document dataset.Document) (sentences []sentence) {
	text := []rune(document.Text)
	rest := slices.SortedStableFunc(slices.Values(document.Sentiments), func(a, b triage.Sentiment) int { return a.Start - b.Start })
	for len(rest) > 0 {
		span, count := rest[0].Span, 1
		for ; count < len(rest) && rest[count].Overlaps(span); count++ {
			span.End = max(span.End, rest[count].End)
		}
		sentences, rest = append(sentences, sentence{document.ID, strings.TrimSpace(span.In(text)), rest[:count]}), rest[count:]
	}
	return sentences
}

// drawPartner gives each sentence that shares no domain with s the same chance.
func drawPartner(s sentence, groups [][]sentence, rng *rand.Rand) (partner sentence, found bool) {
	candidates := 0
	for _, group := range groups {
		if slices.ContainsFunc(group[0].sentiments, s.speaksOfSameDomain) {
			continue
		}
		candidates += len(group)
		if i := rng.IntN(candidates); i < len(group) {
			partner = group[i]
		}
	}
	return partner, candidates > 0
}

func (s sentence) speaksOfSameDomain(other triage.Sentiment) bool {
	return slices.ContainsFunc(s.sentiments, func(own triage.Sentiment) bool { return own.Domain == other.Domain })
}

func join(first, second sentence) dataset.Document {
	text := first.text
	if last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, `)]"'”’`)); !strings.ContainsRune(".!?…。", last) {
		text += "."
	}
	document := dataset.Document{ID: first.id + "+" + second.id, Text: text + " " + second.text, HasSentiments: true}
	document.Sentiments = slices.Concat(first.sentiments, second.sentiments)
	for i := range document.Sentiments {
		document.Sentiments[i].Span = prose.Span{End: utf8.RuneCountInString(document.Text)}
	}
	return document
}
