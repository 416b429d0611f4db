package findings

import (
	"strings"

	"kwanza/desk/store"
	"kwanza/triage"
	"kwanza/triage/prose"
)

// A term is something that a result can be found by. Indexing, selecting and
// picking evidence all spell terms here, so the three cannot disagree.
//
//	present name chest pain
//	absent type other disease
//	historical code doid:1612
//	sentiment mood=negative
//	unread
const (
	sentimentPrefix = "sentiment "
	unreadTerm      = "unread"
)

func termsOf(result *triage.Enriched) store.Set {
	all := store.Set{}
	if result.Unread {
		all[unreadTerm] = true
	}
	for _, entity := range result.Entities {
		for _, term := range entityTerms(entity) {
			all[term] = true
		}
	}
	for _, sentiment := range result.Sentiments {
		all[sentimentTerm(sentiment.Domain, sentiment.Sentiment)] = true
	}
	return all
}

// entityTerms has none for a finding of someone other than the patient.
func entityTerms(entity triage.Entity) []string {
	if entity.Subject != prose.Patient {
		return nil
	}
	concepts := []string{byName(entity.Text), byType(entity.Type)}
	if entity.Code.Code != "" {
		concepts = append(concepts, byCode(entity.Code.Code), byCode(spellCode(entity.Code)))
	}
	return asserted(concepts, entity.Assertion)
}

func asserted(concepts []string, assertion prose.Assertion) []string {
	all := make([]string, len(concepts))
	for i, concept := range concepts {
		all[i] = store.Label(string(assertion) + " " + concept)
	}
	return all
}

func byName(name string) string { return "name " + triage.Normalize(name) }
func byType(name string) string { return "type " + foldLabel(name) }
func byCode(code string) string { return "code " + triage.Normalize(code) }

func spellCode(code triage.Code) string { return code.System + "|" + code.Code }

func sentimentTerm(domain, sentiment string) string {
	return store.Label(sentimentPrefix + foldLabel(domain) + "=" + foldLabel(sentiment))
}

// foldLabel lets "other disease" stand for the model's label Other_disease.
func foldLabel(label string) string { return triage.Normalize(strings.ReplaceAll(label, "_", " ")) }
