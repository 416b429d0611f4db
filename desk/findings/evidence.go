package findings

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"kwanza/triage"
	"kwanza/triage/prose"
)

// Member is a patient in a cohort.
type Member struct {
	Patient string `json:"patient"`
	// Unsure marks a patient with an unread note, which may hold what the query says they lack.
	Unsure bool `json:"unsure"`
	// Evidence is in the order of the notes' dates. A lack needs none.
	Evidence []Evidence `json:"evidence"`
}

// Evidence is a place in a note that bears on a criterion.
type Evidence struct {
	// Criterion is such as "has stroke", "lacks fever" or "Mood=Negative".
	Criterion string `json:"criterion"`
	NoteID    string `json:"note_id,omitzero"`
	Key       string `json:"key"`
	// Date is such as 2024-03-31.
	Date string `json:"date"`
	// Finding is an entity's text, a sentiment such as "Mood=Negative", or [UnreadNote].
	Finding   string          `json:"finding"`
	Assertion prose.Assertion `json:"assertion,omitzero"`
	Code      triage.Code     `json:"code,omitzero"`
	Sentence  string          `json:"sentence,omitzero"`
}

// UnreadNote is the finding of a note that leaves a member unsure.
const UnreadNote = "unknown: this note is unread"

// Columns heads the table of [Member.Rows].
var Columns = []string{"patient", "unsure", "criterion", "date", "note", "finding", "assertion", "code", "sentence", "key"}

// Rows returns a row for each piece of evidence, or a single one for a member who has none.
func (m Member) Rows() [][]string {
	unsure := "no"
	if m.Unsure {
		unsure = "yes"
	}
	evidence := m.Evidence
	if len(evidence) == 0 {
		evidence = []Evidence{{}}
	}
	rows := make([][]string, len(evidence))
	for i, e := range evidence {
		rows[i] = []string{m.Patient, unsure, e.Criterion, e.Date, e.NoteID, e.Finding, string(e.Assertion), e.Code.Code, e.Sentence, e.Key}
	}
	return rows
}

func (x *Index) memberOf(ctx context.Context, patient selected) (Member, error) {
	member := Member{Patient: patient.patient}
	for _, key := range patient.keys {
		result, err := x.load(ctx, key)
		if err != nil {
			return Member{}, err
		}
		member.addEvidence(result, patient.criteria)
	}
	slices.SortStableFunc(member.Evidence, func(a, b Evidence) int { return strings.Compare(a.Date, b.Date) })
	return member, nil
}

func (m *Member) addEvidence(result *triage.Enriched, criteria []criterion) {
	text := []rune(result.Text)
	sentences := prose.Sentences(text)
	date := writtenAt(result).Format(time.DateOnly)
	add := func(c criterion, e Evidence) {
		e.Criterion, e.NoteID, e.Key, e.Date = c.name, string(result.ID), result.Key, date
		m.Evidence = append(m.Evidence, e)
	}
	for _, entity := range result.Entities {
		terms := entityTerms(entity)
		for _, c := range criteria {
			if slices.ContainsFunc(terms, func(term string) bool { return c.shown[term] }) {
				add(c, Evidence{Finding: entity.Text, Assertion: entity.Assertion, Code: entity.Code, Sentence: quote(text, sentences, entity.Span)})
			}
		}
	}
	for _, c := range criteria {
		for _, s := range result.Sentiments {
			if c.shown[sentimentTerm(s.Domain, s.Sentiment)] {
				add(c, Evidence{Finding: s.Domain + "=" + s.Sentiment, Sentence: quote(text, sentences, s.Span)})
			}
		}
		if c.isLack() && result.Unread {
			m.Unsure = true
			add(c, Evidence{Finding: UnreadNote})
		}
	}
}

// quoteReach bounds a quote on each side of its finding's start. Without it, a
// long note that is all one sentence would be repeated for every finding in it.
const quoteReach = 500

// quote returns, on one line, the sentences that a finding lies in.
func quote(text []rune, sentences []prose.Span, finding prose.Span) string {
	within := func(at int) int { return min(max(at, 0), len(text)) }
	whole := prose.Span{Start: within(finding.Start), End: within(max(finding.Start, finding.End))}
	from, to := whole.Start-quoteReach, whole.Start+quoteReach
	first := sort.Search(len(sentences), func(i int) bool { return sentences[i].End > whole.Start })
	after := sort.Search(len(sentences), func(i int) bool { return sentences[i].Start >= whole.End })
	if first < after {
		whole = prose.Span{Start: min(whole.Start, sentences[first].Start), End: max(whole.End, sentences[after-1].End)}
	}
	words := strings.Fields(prose.Span{Start: max(whole.Start, from), End: min(whole.End, to)}.In(text))
	if whole.Start < from {
		words = slices.Insert(words, 0, "…")
	}
	if whole.End > to {
		words = append(words, "…")
	}
	return strings.Join(words, " ")
}
