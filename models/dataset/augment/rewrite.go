package augment

import (
	"slices"
	"unicode"

	"kwanza/models/dataset"
	"kwanza/triage"
	"kwanza/triage/prose"
)

// edit puts new text in the place of a span.
type edit struct {
	prose.Span
	text string
}

// rewrite makes a copy with some edits, which are in order and have no end of an entity inside them.
//
// A new word can move a sentence's end, as "vs" does before a full stop, and a relation would then
// cross sentences that are read apart. Such a sentence goes back to what it was.
func (s *source) rewrite(edits []edit) dataset.Document {
	const attempts = 4
	for range attempts {
		text, move := s.apply(edits)
		found := map[prose.Span]bool{}
		for _, sentence := range prose.Sentences(text) {
			found[sentence] = true
		}
		broken := slices.DeleteFunc(slices.Clone(s.sentences), func(sentence prose.Span) bool { return found[move(sentence)] })
		if len(broken) == 0 {
			return s.moved(text, move)
		}
		edits = slices.DeleteFunc(edits, func(e edit) bool {
			next, _ := slices.BinarySearchFunc(broken, e.End, func(sentence prose.Span, end int) int { return sentence.End - end })
			return next < len(broken) && broken[next].Holds(e.Span)
		})
	}
	return s.moved(s.apply(nil))
}

// apply returns the edited text, and a function that tells where a span of the old text lies in it.
func (s *source) apply(edits []edit) (text []rune, move func(prose.Span) prose.Span) {
	// shifts[n] is how far text moves that has n edits before it.
	done, shifts := 0, []int{0}
	for _, e := range edits {
		text = append(append(text, s.text[done:e.Start]...), s.fit(e)...)
		done, shifts = e.End, append(shifts, len(text)-e.End)
	}
	place := func(at int) int {
		before, _ := slices.BinarySearchFunc(edits, at, func(e edit, at int) int { return e.Start - at })
		return at + shifts[before]
	}
	return append(text, s.text[done:]...), func(span prose.Span) prose.Span { return prose.Span{Start: place(span.Start), End: place(span.End)} }
}

// fit returns an edit's text, with the capital that began its sentence: that is often all that tells a new line from a wrapped one.
func (s *source) fit(e edit) []rune {
	text := []rune(e.text)
	_, opens := slices.BinarySearchFunc(s.sentences, e.Start, func(sentence prose.Span, at int) int { return sentence.Start - at })
	if opens && unicode.IsUpper(s.text[e.Start]) {
		text[0] = unicode.ToUpper(text[0])
	}
	return text
}

func (s *source) moved(text []rune, move func(prose.Span) prose.Span) dataset.Document {
	document := dataset.Document{ID: s.ID, Text: string(text), HasEntities: true, HasRelations: s.HasRelations}
	document.Relations = slices.Clone(s.Relations)
	for _, entity := range s.Entities {
		document.Entities = append(document.Entities, triage.Entity{ID: entity.ID, Type: entity.Type, Span: move(entity.Span)})
	}
	return document
}
