package prose

import "slices"

// outlook is what lies to the right of a term.
type outlook struct {
	// closes is whether its phrase ends with it, fillers apart.
	closes bool
	// orAhead is whether the list that it is in goes on to an "or".
	orAhead bool
	// verbAhead is the verb that the next item is the subject of, or plain.
	verbAhead role
}

var (
	phraseEnders = setOf("in on at by with after during since throughout until upon following within per")
	onsets       = setOf("began begun started starting developed onset noticed appeared since")
	prepositions = setOf("with by per to for from of")
)

// orient gives each term its outlook, and settles which way each cue faces.
func orient(terms []term) {
	view := outlook{closes: true}
	signsTrail, signSeen := false, false
	// What began years ago may well go on.
	onset := slices.ContainsFunc(terms, func(t term) bool { return onsets[t.word] })
	for i := len(terms) - 1; i >= 0; i-- {
		t := &terms[i]
		t.outlook = view
		lead := leadOf(terms, i)
		switch {
		case t.role == relative:
			orientRelative(terms, i, lead)
		case t.faces == sign:
			// The last sign tells "fever (-) cough (+)" from "(-) fever (+) cough".
			if !signSeen {
				signsTrail, signSeen = t.closes, true
			}
			t.faces = forward
			if signsTrail {
				t.faces = attached
			}
		case t.faces == adjective && lead != nil && (lead.role == plain || lead.role == test):
			t.faces = attached
		case t.faces == adjective && lead != nil && lead.role == being:
			t.faces = backward
		case t.faces == adjective, t.faces == eitherWay:
			t.faces = forward
			switch inField := lead != nil && lead.role == separator; {
			case t.closes && (inField || t.role != saying || i+1 == len(terms) || terms[i+1].role != comma):
				t.faces = backward
			case inField:
				t.faces = facingInField(terms[i+1:])
			}
		case t.word == "years" && onset:
			t.gives = 0
		}
		view = view.behind(t)
	}
}

// behind returns the outlook of the term to the left of t, whose own is o.
func (o outlook) behind(t *term) outlook {
	switch {
	case t.role == filler, t.gives == past && (t.faces == forward || t.faces == attached):
		return o
	case t.role == stop:
		return outlook{closes: true}
	case t.role == or:
		return outlook{orAhead: true}
	case t.role == comma, t.role == and:
		return outlook{closes: true, orAhead: o.orAhead}
	case t.role == being, t.role == observed:
		return outlook{closes: t.role == observed && t.closes, verbAhead: t.role}
	case t.role.isVerb(), t.role == subject, t.role == subordinator, t.gives == denied && t.faces == forward:
		return outlook{}
	}
	o.closes = t.role == closing || t.word == "." || t.word == "!" || phraseEnders[t.word]
	return o
}

// leadOf returns the term before a cue, passing over the few that say nothing, or nil.
func leadOf(terms []term, i int) *term {
	for j := i - 1; j >= max(0, i-4); j-- {
		if r := terms[j].role; r != filler && r != possessive && (r != article && r != affirmer || terms[i].role != relative) {
			return &terms[j]
		}
	}
	return nil
}

// facingInField settles a cue that opens a field's value, by the terms after it. The next
// label may follow at once ("Fever: no Cough: yes"), or a finding ("Lungs: no rales Heart: ...").
func facingInField(after []term) facing {
	n := slices.IndexFunc(after[:min(len(after), 4)], func(t term) bool { return t.role != plain })
	switch {
	case n < 1 || after[n].word != ":":
		return forward
	case n == 1 || after[0].capitalized:
		return backward
	case after[n-1].capitalized:
		return forward
	}
	return bothWays
}

// orientRelative tells a relative who has a finding from one who only comes along.
func orientRelative(terms []term, i int, lead *term) {
	t, next := &terms[i], ""
	if i+1 < len(terms) {
		next = terms[i+1].word
	}
	if next == "," && i+2 < len(terms) && terms[i+2].word == "who" {
		next = "who"
	}
	switch {
	case lead == nil, next == "who", next == "whose":
	case lead.word == "in", lead.word == "on" && next == "side":
		t.faces = backward
		if next == "with" || !t.closes {
			t.faces = bothWays
		}
	case (lead.role == separator || lead.role == opening) && t.closes && next != "with":
		t.faces = bothWays
	case prepositions[lead.word] && lead.gives == 0 && t.closes && (next != "with" || lead.word == "by"),
		lead.word == "by", lead.word == "per":
		t.gives = 0
	}
}
