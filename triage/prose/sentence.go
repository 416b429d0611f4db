package prose

import (
	"slices"
	"strings"
	"unicode"
)

// Sentences returns the units that an encoder reads one at a time. They are
// trimmed and in order, and cover every character that is not white space. A
// line is a sentence of its own, unless it was wrapped to fit a page.
func Sentences(text []rune) []Span {
	var sentences []Span
	lines := linesOf(text)
	start, open := 0, false
	for n, line := range lines {
		if !open {
			start = line.Start
		}
		for at := line.Start + 1; at < line.End; at++ {
			if next, ok := stopsAt(text, start, at, line.End); ok {
				sentences = append(sentences, Span{start, at})
				start, at = next, next
			}
		}
		open = n+1 < len(lines) && wraps(text, lines, n) && !stops(text[start:line.End], lines[n+1].of(text))
		if !open {
			sentences = append(sentences, Span{start, line.End})
		}
	}
	return sentences
}

// stopsAt reports whether the sentence that began at start ends just before
// at, within a line that runs to end, and where the next one begins.
func stopsAt(text []rune, start, at, end int) (next int, ok bool) {
	if !unicode.IsSpace(text[at]) {
		// A typist's slip: "no fever.Has cough".
		glued := text[at-1] == '.' && at-start > 2 && unicode.IsLower(text[at-2]) && isCapitalized(text[at:end])
		return at, glued && stops(text[start:at], text[at:end])
	}
	if unicode.IsSpace(text[at-1]) {
		return at, false
	}
	next = at
	for unicode.IsSpace(text[next]) {
		next++
	}
	return next, text[next] == '•' || stops(text[start:at], text[next:end])
}

// stops reports whether punctuation ends the sentence before, given what comes after.
func stops(before, after []rune) bool {
	for len(before) > 1 && isCloser(before[len(before)-1]) {
		before = before[:len(before)-1]
	}
	body := before[:len(before)-1]
	switch before[len(body)] {
	case '!', '。', '！', '？':
		return true
	case '?':
		// One that follows no word doubts what comes next: "cough, ? pneumonia".
		word := lastWord(body)
		return len(word) > 0 && word[0] != '?' && body[len(body)-1] != ',' && body[len(body)-1] != ':'
	case '.':
		return !numbersAnItem(body) && !abbreviates(body, after)
	}
	return false
}

// numbersAnItem reports whether a full stop after body belongs to a list's "1." or "b.".
func numbersAnItem(body []rune) bool {
	word := lastWord(body)
	if len(word) == len(body) {
		return isOrdinal(word)
	}
	lead := trimEnd(body[:len(body)-len(word)])
	return string(word) == "1" && len(lead) > 0 && listHeadings[lower(lastWord(lead))]
}

// abbreviates reports whether a full stop after body only shortens its last word.
func abbreviates(body, after []rune) bool {
	written := lastWord(body)
	word := lower(written)
	switch {
	case neverLast[word], titles[string(written)]:
		return true
	case len(written) == 1 && unicode.IsLetter(written[0]):
		lead := trimEnd(body[:len(body)-1])
		return species[lower(firstWord(after))] ||
			unicode.IsUpper(written[0]) && unicode.IsLower(after[0]) && !clauseOpeners[lower(firstWord(after))] ||
			titles[strings.TrimSuffix(string(lastWord(lead)), ".")]
	case abbreviations[word] || isDotted(written):
		return len(written) == len(body) || !isCapitalized(after)
	}
	return false
}

var (
	neverLast = setOf("dr drs mrs prof vs e.g eg i.e ie cf approx fig figs incl esp viz")
	// Case tells these from findings: "No MR. Mild TR."
	titles        = setOf("Dr Mr Ms Mx St Pt")
	abbreviations = setOf(`pt pts mr st jr sr etc al inc ltd dept hosp hx dx tx rx sx fx wt ht yr yrs mo mos wk wks hr
		min max tab tabs cap caps inj susp soln abd bilat lt rt ant sup inf lat temp resp prev poss prob spp sp subsp
		jan feb mar apr jun jul aug sep sept oct nov dec`)
	species = setOf(`coli diff difficile pylori aureus epidermidis pneumoniae pneumo pyogenes agalactiae viridans
		influenzae aeruginosa albicans glabrata auris faecalis faecium falciparum vivax malariae ovale tuberculosis
		avium jirovecii carinii mirabilis trachomatis gonorrhoeae meningitidis vaginalis typhi histolytica fragilis`)
	clauseOpeners = setOf("no has had denies reports he she patient pt")
	listHeadings  = setOf("impression: impressions: plan: assessment: diagnosis: diagnoses: findings: history: problems: medications:")
)

// isDotted reports whether a word has the shape of "b.i.d" or "Ph.D".
func isDotted(word []rune) bool {
	n := len(word)
	return n >= 3 && word[n-2] == '.' && unicode.IsLetter(word[n-1]) && unicode.IsLetter(word[n-3])
}

// isOrdinal reports whether a word could number a list's item.
func isOrdinal(word []rune) bool {
	if len(word) == 0 || len(word) > 3 {
		return false
	}
	return len(word) == 1 && unicode.IsLetter(word[0]) ||
		!slices.ContainsFunc(word, func(r rune) bool { return !strings.ContainsRune("#0123456789ivxIVX", r) })
}

func isCloser(r rune) bool {
	return r == ')' || r == ']' || r == '"' || r == '\'' || r == '”' || r == '’'
}
