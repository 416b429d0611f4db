package heads

import (
	"cmp"
	"slices"
	"unicode"

	"kwanza/triage"
	"kwanza/triage/prose"
)

// Range is some tokens of a window's input. To is exclusive.
type Range struct {
	From, To int
}

func (r Range) length() int { return r.To - r.From }

func (r Range) holds(other Range) bool { return r.From <= other.From && other.To <= r.To }

func (r Range) overlaps(other Range) bool { return r.From < other.To && other.From < r.To }

// Window is as much of a sentence as the encoder reads at once: nearly always, all of it.
type Window struct {
	// Input is framed by two tokens that spell nothing.
	Input []int32
	// tokens follow Input.
	tokens []token
	// Own is the part of the sentence that no other window sees with more around it.
	Own prose.Span
}

type token struct {
	prose.Span
	// An entity begins and ends between words, or where letters meet anything else.
	opens, closes bool
}

// Windows cuts a sentence's tokens, which spell the given spans, into inputs of at most size.
func Windows(sentence []rune, ids []int32, spans []prose.Span, frame [2]int32, size int) (windows []Window) {
	edge := func(at int) bool {
		return at == 0 || at == len(sentence) || !unicode.IsLetter(sentence[at-1]) || !unicode.IsLetter(sentence[at]) || isUnspaced(sentence[at])
	}
	tokens := make([]token, len(spans))
	for i, span := range spans {
		for span.Start < span.End && unicode.IsSpace(sentence[span.Start]) {
			span.Start++
		}
		// Several tokens may spell one character between them.
		first, last := i == 0 || spans[i-1].End <= span.Start, i == len(spans)-1 || span.End <= spans[i+1].Start || spans[i+1].End > span.End
		tokens[i] = token{span, span.Start < span.End && first && edge(span.Start), span.Start < span.End && last && edge(span.End)}
	}
	previousEnd := 0
	for from, to := range triage.Windows(len(ids), size-2) {
		w := Window{
			Input:  slices.Concat(frame[:1], ids[from:to], frame[1:]),
			tokens: slices.Concat([]token{{}}, tokens[from:to], []token{{}}),
			Own:    prose.Span{End: len(sentence)},
		}
		if len(windows) > 0 {
			w.Own.Start = tokens[(from+previousEnd)/2].Start
			windows[len(windows)-1].Own.End = w.Own.Start
		}
		windows, previousEnd = append(windows, w), to
	}
	return windows
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Span returns the characters that some tokens spell.
func (w Window) Span(r Range) prose.Span {
	return prose.Span{Start: w.tokens[r.From].Start, End: w.tokens[r.To-1].End}
}

// Text returns the characters that the window spells.
func (w Window) Text() prose.Span { return w.Span(Range{1, len(w.tokens) - 1}) }

// Cover returns the tokens of the whole words that a span touches, if the window has them all.
func (w Window) Cover(span prose.Span) (r Range, ok bool) {
	for i, t := range w.tokens {
		if t.opens && t.Start <= span.Start {
			r.From = i
		}
		if t.closes && t.End >= span.End && r.To == 0 {
			r.To = i + 1
		}
	}
	return r, r.From > 0 && r.To > r.From
}

// Join makes one sentence's findings of those of its windows.
func Join(windows []Window, found []triage.Findings) (joined triage.Findings) {
	if len(found) == 1 {
		return found[0]
	}
	type mention struct {
		prose.Span
		kind string
	}
	for i, w := range windows {
		joined.Sentiments = append(joined.Sentiments, found[i].Sentiments...)
		for _, entity := range found[i].Entities {
			if middle := (entity.Start + entity.End) / 2; w.Own.Start <= middle && middle < w.Own.End {
				joined.Entities = append(joined.Entities, entity)
			}
		}
	}
	slices.SortStableFunc(joined.Entities, func(a, b triage.Entity) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	ids, related := map[mention]string{}, map[[2]string]bool{}
	for i, entity := range joined.Entities {
		joined.Entities[i].ID = triage.EntityID(i)
		ids[mention{entity.Span, entity.Type}] = triage.EntityID(i)
	}
	for _, f := range found {
		renamed := map[string]string{}
		for _, entity := range f.Entities {
			renamed[entity.ID] = ids[mention{entity.Span, entity.Type}]
		}
		for _, r := range f.Relations {
			r.Head, r.Tail = renamed[r.Head], renamed[r.Tail]
			if ends := [2]string{r.Head, r.Tail}; r.Head != "" && r.Tail != "" && !related[ends] {
				joined.Relations, related[ends] = append(joined.Relations, r), true
			}
		}
	}
	return joined
}
