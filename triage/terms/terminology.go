// Package terms knows the concepts of UMLS and of OBO ontologies: their codes, their names, and which are narrower than which.
package terms

import (
	"hash/maphash"
	"slices"
	"strings"

	"kwanza/triage"
)

// Terminology is the concepts of some files. It is safe for concurrent use, and a nil one knows nothing.
type Terminology struct {
	id       string
	arena    arena
	concepts []concept
	// systems has the FHIR system of each file's codes, for those whose prefix names none.
	systems []string
	seed    maphash.Seed
	// byCode has each concept under the hash of its code or, if that was taken, under the next free number.
	byCode map[uint32]conceptID
	// byKey leads from the hash of a key to names, namesOf from a concept to names, and the others to concepts.
	byKey, namesOf, narrower, broader index
}

// conceptID is a place in Terminology.concepts.
type conceptID = uint32

// concept has no names if it is only the end of a link, as an obsolete one may be. It is then never shown.
type concept struct {
	code ref
	file uint32
}

// Kind is how a name relates to a mention.
type Kind int

// The kinds.
const (
	Synonyms Kind = iota
	Narrower
	Broader
)

// ID is a short hash of the concepts, names and links, wherever their files lay.
func (t *Terminology) ID() string {
	if t == nil {
		return ""
	}
	return t.id
}

// Code returns the concept that a mention names, whatever its case, spacing, hyphens or plain plural.
// A preferred name wins over an exact synonym, and then an earlier file over a later one. A tie gives no code.
// "ALL" never codes "all", and an abbreviation that could stand for two things codes neither.
func (t *Terminology) Code(mention string) (triage.Code, bool) {
	id, found := t.match(mention)
	if !found {
		return triage.Code{}, false
	}
	return t.codeOf(id)
}

// Related returns, sorted, the other exact names of a mention's concept, or the preferred names of the concepts one step from it.
func (t *Terminology) Related(mention string, kind Kind) []string {
	id, found := t.match(mention)
	if !found {
		return nil
	}
	var names []name
	switch kind {
	case Synonyms:
		names = t.names(id)
	case Narrower:
		names = t.displays(t.narrower, id)
	case Broader:
		names = t.displays(t.broader, id)
	}
	var related []string
	seen := map[string]bool{keyOf(mention): true}
	for _, name := range names {
		if key := keyOf(name.text); !seen[key] {
			seen[key], related = true, append(related, name.text)
		}
	}
	slices.Sort(related)
	return related
}

// Resolve returns the concept that a person asks for: by its code, by "system|code", or by a name.
// Unlike a note, someone who asks for "copd" or "all" means the abbreviation.
func (t *Terminology) Resolve(nameOrCode string) (triage.Code, bool) {
	for _, asked := range []string{nameOrCode, strings.ToUpper(nameOrCode)} {
		code := triage.Code{Code: strings.TrimSpace(asked)}
		if system, value, cut := strings.Cut(code.Code, "|"); cut {
			code = triage.Code{System: system, Code: value}
		}
		if id, found := t.identify(code); found {
			return t.codeOf(id)
		}
		if code, found := t.Code(asked); found {
			return code, true
		}
	}
	return triage.Code{}, false
}

// Within returns a concept and then everything narrower, nearest first. Of a code that it does not know, that is the code alone.
func (t *Terminology) Within(code triage.Code) []triage.Code {
	root, found := t.identify(code)
	if !found {
		return []triage.Code{code}
	}
	var codes []triage.Code
	queue, seen := []conceptID{root}, map[conceptID]bool{root: true}
	for ; len(queue) > 0; queue = queue[1:] {
		if code, named := t.codeOf(queue[0]); named {
			codes = append(codes, code)
		}
		for child := range t.narrower.values(queue[0]) {
			if !seen[child] {
				seen[child], queue = true, append(queue, child)
			}
		}
	}
	return codes
}

// identify finds a concept that has a name. A code without a system may be of any.
func (t *Terminology) identify(code triage.Code) (conceptID, bool) {
	if t == nil {
		return 0, false
	}
	id, found := t.byCode[t.slotOf([]byte(code.Code))]
	if !found {
		return 0, false
	}
	known, named := t.codeOf(id)
	return id, named && (code.System == "" || code.System == known.System)
}

// slotOf returns where in byCode a code is, or else would go.
func (t *Terminology) slotOf(code []byte) uint32 {
	for slot := uint32(maphash.Bytes(t.seed, code)); ; slot++ {
		if id, taken := t.byCode[slot]; !taken || string(t.arena.text(t.concepts[id].code)) == string(code) {
			return slot
		}
	}
}

func (t *Terminology) codeOf(id conceptID) (triage.Code, bool) {
	display, named := t.display(id)
	if !named {
		return triage.Code{}, false
	}
	code := triage.Code{System: t.systems[t.concepts[id].file], Code: string(t.arena.text(t.concepts[id].code)), Display: display.text}
	if prefix, local, cut := strings.Cut(code.Code, ":"); cut && !strings.HasPrefix(local, "//") {
		code.System = oboSystem(prefix)
	}
	return code, true
}

// names returns a concept's exact names, the preferred first.
func (t *Terminology) names(id conceptID) (names []name) {
	for at := range t.namesOf.values(id) {
		names = append(names, t.arena.name(at))
	}
	slices.SortStableFunc(names, func(a, b name) int { return int(a.rank) - int(b.rank) })
	return names
}

func (t *Terminology) display(id conceptID) (name, bool) {
	names := t.names(id)
	if len(names) == 0 {
		return name{}, false
	}
	return names[0], true
}

func (t *Terminology) displays(links index, from conceptID) (names []name) {
	for id := range links.values(from) {
		if display, named := t.display(id); named {
			names = append(names, display)
		}
	}
	return names
}
