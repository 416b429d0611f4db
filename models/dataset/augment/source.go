package augment

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"kwanza/models/dataset"
	"kwanza/triage"
	"kwanza/triage/prose"
)

// source is a document, cut into the pieces that may change. No piece has an end of an entity or a sentence inside it.
type source struct {
	dataset.Document
	text      []rune
	sentences []prose.Span
	segments  []segment
	mentions  []mention
}

// segment runs from one end of an entity or a sentence to the next.
type segment struct {
	// label has the types of the entities around it, the outermost first.
	label string
	// begins is true if an entity starts where it does.
	begins bool
	words  []prose.Span
}

// mention is an entity that can be replaced whole. One that has another inside it is none: that one would be lost.
type mention struct {
	prose.Span
	kind, label string
}

func newSource(document dataset.Document) *source {
	s := &source{Document: document, text: []rune(document.Text)}
	s.sentences = prose.Sentences(s.text)
	var cuts []int
	for _, sentence := range s.sentences {
		cuts = append(cuts, sentence.Start, sentence.End)
	}
	for _, entity := range s.Entities {
		cuts = append(cuts, entity.Start, entity.End)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)

	ahead := slices.SortedStableFunc(slices.Values(s.Entities), func(a, b triage.Entity) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, strings.Compare(a.Type, b.Type))
	})
	var around []triage.Entity
	for i := 1; i < len(cuts); i++ {
		span := prose.Span{Start: cuts[i-1], End: cuts[i]}
		for ; len(ahead) > 0 && ahead[0].Start <= span.Start; ahead = ahead[1:] {
			around = append(around, ahead[0])
		}
		around = slices.DeleteFunc(around, func(entity triage.Entity) bool { return entity.End <= span.Start })
		s.addSegment(span, around)
	}
	return s
}

func (s *source) addSegment(span prose.Span, around []triage.Entity) {
	var types []string
	for _, entity := range around {
		types = append(types, entity.Type)
	}
	label := strings.Join(types, "\n")
	if len(around) == 0 {
		s.segments = append(s.segments, segment{words: s.wordsIn(span)})
		return
	}
	outer, inner := types[:len(types)-1], around[len(around)-1]
	s.segments = append(s.segments, segment{label, inner.Start == span.Start, s.wordsIn(span)})

	// An entity within one of its own type mostly shares its noun, as in "basal or squamous cancers".
	if inner.Span != span || slices.Contains(outer, inner.Type) {
		return
	}
	span = s.trim(span, unicode.IsSpace)
	if s.standsAlone(span) && !strings.ContainsAny(span.In(s.text), "\r\n\v\f\u0085\u2028\u2029") {
		s.mentions = append(s.mentions, mention{span, inner.Type, label})
	}
}

// wordsIn leaves out the punctuation around each word, so that it stays in its place.
func (s *source) wordsIn(span prose.Span) (words []prose.Span) {
	for start := span.Start; start < span.End; {
		end := start
		for end < span.End && !unicode.IsSpace(s.text[end]) {
			end++
		}
		if word := s.trim(prose.Span{Start: start, End: end}, func(r rune) bool { return !inWord(r) }); s.standsAlone(word) {
			words = append(words, word)
		}
		start = end + 1
	}
	return words
}

func (s *source) trim(span prose.Span, unwanted func(rune) bool) prose.Span {
	for span.Start < span.End && unwanted(s.text[span.Start]) {
		span.Start++
	}
	for span.Start < span.End && unwanted(s.text[span.End-1]) {
		span.End--
	}
	return span
}

// standsAlone is false of nothing at all, and of the "5" in "5mg", whose replacement would run into its neighbour.
func (s *source) standsAlone(span prose.Span) bool {
	return span.Start < span.End && (span.Start == 0 || !inWord(s.text[span.Start-1])) && (span.End == len(s.text) || !inWord(s.text[span.End]))
}

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
