package prose

// markBackward gives each term the marks of the cues to its right.
func markBackward(terms []term) {
	var r reach
	for i := len(terms) - 1; i >= 0; i-- {
		t := &terms[i]
		r.pass(t)
		if r.fresh || !r.touching {
			t.behind = r.open
		}
		if t.role == test {
			t.behind &^= denied
		}
		if t.gives == 0 || t.faces == forward {
			continue
		}
		if t.faces == itself || t.faces == attached {
			t.behind |= t.gives & denied
		}
		if t.faces != itself {
			// Whose finding it is outlasts a nearer cue, and so does a field's "no".
			given := t.gives | r.open&others
			if r.fresh || t.gives&(denied|doubted|confirmed) == 0 {
				given |= r.open & denied
			}
			r = reach{open: given, fresh: true, touching: t.faces == attached, single: t.faces == bothWays}
		}
	}
	// A question mark that nothing answers doubts the word that it follows.
	if n := len(terms); n > 1 && terms[n-1].word == "?" {
		for i := n - 2; i >= 0 && (terms[i].role == plain || terms[i].role == or); i-- {
			terms[i].behind |= doubted
		}
	}
}

// reach is the state of a reading from right to left.
type reach struct {
	open mark
	// fresh lasts up to the last word of an item, which leaves it spent.
	fresh, spent bool
	// touching keeps the marks to the last word of each item, and single to one item.
	touching, single bool
	// listed is whether the cue is known to speak of a list.
	listed bool
	words  int
}

func (r *reach) pass(t *term) {
	if r.spent {
		r.fresh, r.spent = false, false
	}
	// After a verb, what comes before "and" may be another clause: "had fever and cultures were negative".
	whole := !t.predicated || r.open == kin
	switch adjacent := r.fresh && r.words == 0; {
	case r.open == 0, t.role == filler, t.role == test, t.role == opening, t.role == closing:
	case adjacent && (t.role.isVerb() || t.role == subject || t.role == comma || t.role == separator || t.word == "in" || t.word == "on"):
		r.listed = r.listed || t.word == "are" || t.word == "were" || t.word == ":" && !t.labelled
	case t.gives == past && t.faces == forward && r.open == kin:
		r.open = 0
	case t.role == or, t.role == and && whole && !r.single, t.role == comma && r.listed && (whole || t.orAhead):
		r.fresh, r.listed, r.words = true, true, 1
	case t.role.isVerb(), t.role == comma, t.role == and, t.role == stop, t.role == separator, t.role == with, t.role == relative,
		t.role == subject, r.words > longestItem:
		r.open = 0
	case t.role != marker && t.role != article && t.role != possessive:
		r.spent = true
		r.words++
	}
}
