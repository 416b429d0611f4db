package prose

import (
	"slices"
	"strings"
	"unicode"
)

// section is the text under a heading.
type section struct {
	name string
	// gives is put on every finding in it.
	gives mark
	// depth is how far its heading is set in.
	depth int
	// filled is whether anything has come under the heading yet.
	filled bool
}

// headings are known wherever they stand. Their words are spelt as [nameOf] does.
var headings = func() map[string]mark {
	known := map[string]mark{}
	for gives, names := range map[mark]string{
		kin: `fh, fhx, f hx, f h, famhx, fmh, fmhx, family, familial history`,
		past: `pmh, pmhx, psh, pshx, past history, medical history, surgical history, past medical history, past surgical history, past medical hx,
			past surgical hx, medical hx, surgical hx, past medical and surgical history, past medical surgical history, past psychiatric history,
			previous medical history, previous surgeries, prior surgeries, past surgeries, past illnesses, resolved problems`,
		doubted: `differential, differentials, differential diagnosis, differential diagnoses, ddx`,
		warned:  `return precautions, warning signs`,
		0: `cc, chief complaint, presenting complaint, reason for visit, reason for consultation, reason for admission, reason for referral,
			hpi, history of present illness, history of the present illness, history of presenting complaint, interval history, clinical history,
			subjective, objective, ros, review of systems, social history, social hx, social, sh, shx, habits, medications, meds, current medications,
			allergies, immunizations, vitals, vital signs, vitals reviewed, exam, examination, physical exam, physical examination, mental status exam,
			mental status examination, mse, labs, laboratory data, imaging, results, findings, pathology, assessment, impression, plan, a p, a and p,
			assessment and plan, assessment plan, impression and plan, recommendations, instructions, hospital course, discharge diagnosis,
			discharge diagnoses, final diagnosis, problem list, active problems, disposition, follow up, procedure, procedures, indication,
			indications, technique, comparison, conclusion, specimen, gross description, microscopic description, addendum`,
	} {
		for name := range strings.SplitSeq(names, ",") {
			known[strings.TrimSpace(name)] = gives
		}
	}
	return known
}()

var (
	// familyHeadingWords make up all the ways to head a family history.
	familyHeadingWords = setOf("family fam history hx past medical surgical social personal psychiatric psych cancer oncologic health and significant pertinent relevant")
	// headingNouns end the name of a section, whatever comes before.
	headingNouns = setOf(`history exam examination plan assessment impression medications allergies results data studies course complaint
		complaints concern diagnosis diagnoses instructions findings summary problems symptoms note visit`)
	// subheadings divide a section, and never begin one.
	subheadings = setOf(`general constitutional cardiac cardiovascular cv heart respiratory pulmonary lungs chest gastrointestinal gi abdomen
		genitourinary gu renal neurologic neurological neuro psychiatric psych endocrine musculoskeletal msk extremities skin integumentary heent
		ent eyes head neck hematologic lymphatic oncologic oncology cancer cancers diabetes hypertension medical surgical other others comments
		children child`)
)

const longestHeading = 7 // words

// nameOf spells a label with its words alone.
func nameOf(label []term) string {
	var words []string
	for _, t := range label {
		if isWord(t) {
			words = append(words, t.word)
		}
	}
	return strings.Join(words, " ")
}

func isWord(t term) bool { return strings.ContainsFunc(t.word, isWordy) }

// knownHeading reports whether a label is a known heading, and what it gives.
func knownHeading(label []term) (gives mark, ok bool) {
	if len(label) == 0 || !isWord(label[0]) {
		return 0, false
	}
	name := nameOf(label)
	if gives, ok = headings[name]; ok || !strings.Contains(name, "fam") {
		return gives, ok
	}
	return kin, !slices.ContainsFunc(label, func(t term) bool { return isWord(t) && !familyHeadingWords[t.word] })
}

// placed is a sentence's words, and where it stands on the page.
type placed struct {
	words []term
	// line is the one that it begins on.
	line line
	// first and last are whether it opens that line, and closes it.
	first, last bool
	// bulleted is whether it opens an item, and body is its first word after the bullet or number.
	bulleted bool
	body     int
}

func (p placed) depth() int {
	if p.bulleted && p.words[0].word != "#" {
		return p.line.indent + 1
	}
	return p.line.indent
}

// opener returns the heading that opens a sentence, if any, and the word after it.
func (s section) opener(text []rune, p placed) (next section, rest int, ok bool) {
	words := p.words[p.body:]
	end := slices.IndexFunc(words, func(t term) bool { return t.word == ":" || t.word == "-" || t.word == "(" })
	alone := p.first && p.last && (end < 0 || end == len(words)-1)
	if end < 0 && alone {
		end = len(words)
	}
	if end > 0 && end <= longestHeading {
		label, colon := words[:end], end < len(words) && words[end].word == ":"
		rest = p.body + end
		if end < len(words) && words[end].word != "(" {
			rest++
		}
		if gives, known := knownHeading(label); known && (colon || p.first) {
			return sectionOf(text, label, gives, p.depth()), rest, true
		}
		if p.first && (colon || alone) && s.yieldsTo(text, p, label, colon, alone) {
			return sectionOf(text, label, 0, p.depth()), rest, true
		}
	}
	// Case alone may part a heading from its text: "FAMILY HISTORY Breast cancer".
	end = slices.IndexFunc(words, func(t term) bool { return !isUpper(t.of(text)) })
	if end > 0 && end <= longestHeading && isCapitalized(words[end].of(text)) {
		if gives, known := knownHeading(words[:end]); known {
			return sectionOf(text, words[:end], gives, p.depth()), p.body + end, true
		}
	}
	return s, 0, false
}

// yieldsTo reports whether a label that is no known heading has the shape of one.
// It errs towards staying in a family history, whose lines often look like headings.
func (s section) yieldsTo(text []rune, p placed, label []term, colon, alone bool) bool {
	written := text[label[0].Start:label[len(label)-1].End]
	noun := headingNouns[label[len(label)-1].word]
	switch {
	case s.name != "" && p.depth() > s.depth, s.gives != 0 && !s.filled:
		return false
	case !unicode.IsLetter(written[0]), label[len(label)-1].word == ".", subheadings[nameOf(label)], speaks(label):
		return false
	case s.gives == kin && (label[0].word == "cancer" || speaksOfKin(p.words)):
		return false
	case p.words[0].word == "#" && alone && text[p.words[0].End] != written[0], noun && colon:
		return true
	case p.bulleted:
		return false
	case !colon:
		return p.line.apart && len(written) > 4 && !slices.ContainsFunc(written, unicode.IsDigit) && (noun && isTitle(text, label) || isUpper(written) && (noun || s.gives == 0))
	case alone:
		return s.gives == 0 || p.line.apart
	}
	value := p.words[p.body+len(label)+1:]
	return isUpper(written) && len(written) > 5 && len(value) > 0 && !answers[value[0].word] && (s.gives != kin || p.line.apart)
}

// speaks reports whether a label says something of what follows it, as "Denies" and "Mother" do.
func speaks(label []term) bool {
	return slices.ContainsFunc(lexicon().join(slices.Clone(label)), func(t term) bool {
		return t.role.isVerb() || t.role == stop || t.role == possessive || t.word == "maternal" || t.word == "paternal" ||
			t.gives&^current != 0 && t.faces != attached && t.word != "previous" && t.word != "prior"
	})
}

func speaksOfKin(words []term) bool {
	return slices.ContainsFunc(lexicon().join(slices.Clone(words)), func(t term) bool { return t.role == relative })
}

// inlineHeading finds the first known heading with a colon among words, as in
// a note whose line breaks were lost. The heading is words[start:colon].
func inlineHeading(words []term) (start, colon int, gives mark, ok bool) {
	for colon, t := range words {
		if t.word != ":" {
			continue
		}
		for start := max(0, colon-longestHeading); start < colon; start++ {
			// "No family history: ..." is a statement.
			if gives, ok := knownHeading(words[start:colon]); ok && words[start].word != "and" && (start == 0 || !modifiers[words[start-1].word]) {
				return start, colon, gives, true
			}
		}
	}
	return 0, 0, 0, false
}

var modifiers = setOf("no denies negative of the his her their in mother's father's maternal paternal family")

func sectionOf(text []rune, label []term, gives mark, depth int) section {
	written := lower(text[label[0].Start:label[len(label)-1].End])
	return section{name: strings.TrimRight(strings.Join(strings.Fields(written), " "), "."), gives: gives, depth: depth}
}

func isUpper(text []rune) bool { return !slices.ContainsFunc(text, unicode.IsLower) }

func isTitle(text []rune, label []term) bool {
	return !slices.ContainsFunc(label, func(t term) bool { return len(t.word) > 3 && unicode.IsLower(text[t.Start]) })
}
