package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwanza/triage/prose"
)

// NoteQueue takes the notes that no review asks for.
const NoteQueue = "notes"

// reviewReason starts the reason of a note that a review matched.
const reviewReason = "review "

// NotePolicy says which findings call for a person to read a note.
type NotePolicy struct {
	// ID names the policy in results.
	ID      string
	Reviews []Review
}

// Review matches a note with a sentiment in one of its Domains or, if it has none, with an entity that is the
// patient's own. A condition lists the values that meet it; an empty one is met by anything.
type Review struct {
	Name    string
	Queue   string
	Urgency Urgency

	Domains, Sentiments []string

	Types []string
	// Concepts holds codes without their display, the narrower ones too.
	Concepts   map[Code]bool
	Assertions []prose.Assertion
}

// review gives a note the most urgent review that it matches, and the first among equals.
func (p NotePolicy) review(note *Enriched) {
	var chosen Review
	reason := "nothing calls for review"
	if note.Status == Withdrawn {
		reason = "the note is withdrawn"
	}
	for _, review := range p.Reviews {
		if review.Urgency <= chosen.Urgency {
			continue
		}
		if finding, found := review.find(note.Findings); found {
			chosen, reason = review, fmt.Sprintf(reviewReason+"%q matched %s", review.Name, finding)
		}
	}
	note.Queue, note.Urgency, note.Reason = cmp.Or(chosen.Queue, NoteQueue), cmp.Or(chosen.Urgency, Low), reason
}

// CallsForReview reports whether a review or a failure routed a note to a person. A review
// may name the very queue and urgency that all other notes get, and then only the reason tells.
func (e *Enriched) CallsForReview() bool {
	return e.Urgency > Low || e.Unread || strings.HasPrefix(e.Reason, reviewReason)
}

// find quotes nothing from the note, since a masked export keeps the reason.
func (r Review) find(f Findings) (description string, found bool) {
	if len(r.Domains) > 0 {
		for _, s := range f.Sentiments {
			if Allows(r.Domains, s.Domain) && Allows(r.Sentiments, s.Sentiment) {
				return fmt.Sprintf("a %s sentence on %s, at character %d", strings.ToLower(s.Sentiment), s.Domain, s.Start), true
			}
		}
		return "", false
	}
	for _, e := range f.Entities {
		coded := r.Concepts == nil || r.Concepts[Code{System: e.Code.System, Code: e.Code.Code}]
		if coded && e.Subject == prose.Patient && Allows(r.Types, e.Type) && Allows(r.Assertions, e.Assertion) {
			return fmt.Sprintf("%s (%s), at character %d", cmp.Or(e.Code.Display, e.Type), e.Assertion, e.Start), true
		}
	}
	return "", false
}

// Allows reports whether a value meets a policy's condition.
func Allows[T comparable](values []T, value T) bool {
	return len(values) == 0 || slices.Contains(values, value)
}
