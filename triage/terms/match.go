package terms

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"kwanza/triage"
)

// longestAbbreviation counts letters and digits. A longer run of capitals is taken for a word.
const longestAbbreviation = 5

// match finds a mention's concept. Its other number, singular or plural, is tried only if nothing has the name as written.
func (t *Terminology) match(mention string) (conceptID, bool) {
	if t == nil || len(mention) > longestName {
		return 0, false
	}
	for _, form := range numberForms(strings.TrimSpace(mention)) {
		if names := t.namesLike(form); len(names) > 0 {
			return t.choose(names)
		}
	}
	return 0, false
}

// namesLike returns the names that a mention may be, of any rank.
func (t *Terminology) namesLike(mention string) (names []name) {
	key, word := keyOf(mention), mayBeWord(mention)
	for at := range t.byKey.values(t.hashOf(key)) {
		if name := t.arena.name(at); keyOf(name.text) == key && (!word || !isAbbreviation(name.text)) {
			names = append(names, name)
		}
	}
	return names
}

func (t *Terminology) choose(names []name) (conceptID, bool) {
	order := func(a, b name) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(t.concepts[a.concept].file, t.concepts[b.concept].file))
	}
	best := slices.MinFunc(names, order)
	abbreviated := slices.ContainsFunc(names, func(n name) bool { return isAbbreviation(n.text) })
	for _, rival := range names {
		if rival.concept != best.concept && (order(rival, best) == 0 || abbreviated && !t.alike(rival.concept, best.concept)) {
			return 0, false
		}
	}
	return best.concept, best.rank != inexact
}

// alike reports whether two concepts go by one name, as the same disease does in two terminologies.
func (t *Terminology) alike(a, b conceptID) bool {
	first, _ := t.display(a)
	second, _ := t.display(b)
	return keyOf(first.text) == keyOf(second.text)
}

func (t *Terminology) hashOf(key string) uint32 { return uint32(maphash.String(t.seed, key)) }

// keyOf drops case, spaces and hyphens, but not where they carry meaning: "HER2-" is not "HER2", nor "T1-2" "T12".
func keyOf(text string) string {
	var key strings.Builder
	key.Grow(len(text))
	previous, gap, hyphen := rune(0), false, false
	for _, r := range triage.Normalize(text) {
		if r == ' ' || r == '-' || r == '−' || r > unicode.MaxASCII && unicode.Is(unicode.Pd, r) {
			gap, hyphen = true, hyphen || r != ' '
			continue
		}
		if hyphen && strings.ContainsRune("/,;)", r) || gap && unicode.IsDigit(previous) && unicode.IsDigit(r) {
			key.WriteByte('-')
		}
		key.WriteRune(r)
		previous, gap, hyphen = r, false, false
	}
	if hyphen {
		key.WriteByte('-')
	}
	return key.String()
}

// isAbbreviation is true of "ALL", "T2DM" and "HFrEF", and not of "All".
func isAbbreviation(text string) bool {
	length, capitals := 0, 0
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			length++
		}
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	return length <= longestAbbreviation && capitals >= min(2, length)
}

// mayBeWord is true of "all" and "Ms". It is false of "ALL", and of "chf" and "t2dm", which no word is spelt like.
func mayBeWord(mention string) bool {
	return !isAbbreviation(mention) && !strings.ContainsAny(mention, "0123456789") &&
		(len(mention) < 3 || strings.ContainsAny(strings.ToLower(mention), "aeiouy"))
}

// numberForms returns a mention, and then what it would be in the other number by English's plain rules.
func numberForms(mention string) []string {
	const shortestStem = 3
	forms := []string{mention}
	if isAbbreviation(mention) {
		// "UTIs" is a plural; "AIDS" is none.
		return append(forms, strings.TrimSuffix(mention, "s"))
	}
	lower := strings.ToLower(mention)
	swap := func(from, to string) {
		if stem, found := strings.CutSuffix(lower, from); found && len(stem+to) >= shortestStem && len(lower) >= shortestStem {
			forms = append(forms, stem+to)
		}
	}
	if stem, found := strings.CutSuffix(mention, "s"); found && isAbbreviation(stem) {
		forms = append(forms, stem)
	}
	if !strings.HasSuffix(lower, "s") {
		swap("", "s")
	} else if !strings.HasSuffix(lower, "ss") && !strings.HasSuffix(lower, "us") && !strings.HasSuffix(lower, "is") {
		swap("s", "")
	}
	for _, endings := range [][2]string{{"y", "ies"}, {"s", "ses"}, {"x", "xes"}, {"ch", "ches"}, {"sh", "shes"}} {
		swap(endings[0], endings[1])
		swap(endings[1], endings[0])
	}
	return forms
}
