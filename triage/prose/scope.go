package prose

// longestItem is how many plain words a cue reaches over without a comma or a
// conjunction. It bounds the harm of a note that has no punctuation.
const longestItem = 12

// scope is the state of a reading from left to right.
type scope struct {
	// open are the marks in force. Of those, brief end with the item.
	open, brief mark
	// paused come back when a list goes on, held at the next verb, and outer after a bracket.
	paused, held, outer mark
	// lapsed is a denial that a verb ended, and "any" revives: "not going to feel any pain".
	lapsed mark
	// fresh is whether the last cue still waits for its finding.
	fresh bool
	// awaitsVerb is whether the next verb belongs to the last cue's own clause.
	awaitsVerb bool
	// leading is whether that cue opened its clause, and quoted whether it is a verb such as "denies".
	leading, quoted      bool
	predicated, labelled bool
	bracketed            bool
	// words counts those of this item, and items those before it in this clause.
	words, items int
	// stranger is the pronoun that cannot mean the last relative.
	stranger string
	// speaker is the one that cannot mean the patient: "his wife says that she has".
	speaker string
}

// speakers has the pronoun of a relative whose possessive shows the patient to have the other.
var speakers = map[[2]string]string{{"his", "he"}: "she", {"her", "she"}: "he"}

// markForward gives each term the marks of the cues to its left, beginning with carried.
func markForward(terms []term, carried mark) scope {
	s := scope{open: carried}
	for i := range terms {
		t := &terms[i]
		s.open &^= t.ends
		t.predicated, t.labelled = s.predicated, s.labelled
		s.follow(terms, i)
		t.before = s.open | t.gives&others
		if t.gives != 0 && (t.faces == forward || t.faces == bothWays) {
			s.begin(t)
		}
		if t.role == relative && i > 0 {
			s.speaker = speakers[[2]string{terms[i-1].word, t.pronoun}]
		}
		t.after = s.open
		if t.word == "not" {
			// A mention that takes in its "not" is a complaint: "not sleeping".
			t.after = t.before
		}
	}
	return s
}

func (s *scope) begin(t *term) {
	s.brief &^= t.gives
	if t.brief {
		s.brief |= t.gives &^ s.open
	}
	s.open |= t.gives
	if t.role == relative {
		s.stranger = t.pronoun
	}
	if t.gives&(claims|lineage) != 0 {
		// "Medical history" is itself what "no" denies, where "history of" waits for more.
		s.fresh = t.role != plain || s.open&denied == 0
		s.leading, s.quoted = s.words+s.items == 0, t.role == saying
		s.awaitsVerb = t.role == subordinator
		s.words = 0
	}
}

// follow ends whatever scopes term i ends by its role.
func (s *scope) follow(terms []term, i int) {
	switch t := &terms[i]; t.role {
	case marker, article:
	case filler:
		if t.word == "any" {
			s.open |= s.lapsed
		}
	case cause:
		s.held, s.open, s.awaitsVerb = s.open&doubted, s.open&^claims, true
	case comma, and, or:
		s.nextItem(terms, i)
	case stop:
		*s = scope{open: s.open &^ claims, outer: s.outer, bracketed: s.bracketed, labelled: s.labelled, stranger: s.stranger}
	case separator:
		s.labelled = true
		if !s.fresh && (t.word == ":" || !t.orAhead) && i > 0 && i+1 < len(terms) {
			s.open &^= claims
		}
	case opening:
		s.outer, s.bracketed = s.open, true
	case closing:
		if s.bracketed {
			s.open, s.bracketed = s.outer, false
		}
	case aside:
		s.pause(denied | past)
	case with:
		s.pause(past)
	case subordinator:
		s.awaitsVerb = s.fresh
	case possessive:
		// What is "her pain" is not in doubt: "I do not think that her pain is angina".
		if s.awaitsVerb && s.fresh && t.verbAhead != plain {
			s.held, s.open = s.open&claims, s.open&^claims
		}
	case subject:
		if !s.fresh && !s.awaitsVerb {
			s.open &^= claims | lineage
		}
		switch t.word {
		case s.stranger:
			s.open &^= kin
		case s.speaker:
			s.open |= kin
		}
	case having, saying, being, observed:
		s.verb(t, i > 0 && terms[i-1].role == or)
	default:
		s.fresh = false
		if s.words++; s.words > longestItem {
			s.open &^= claims
		}
	}
}

func (s *scope) pause(marks mark) {
	if !s.fresh {
		s.paused |= s.open & marks
		s.open &^= marks
	}
}

func (s *scope) verb(t *term, alternative bool) {
	switch {
	case s.fresh, s.awaitsVerb:
		// "Not" reaches as far as any cue once it has a verb: "does not have fever, chills".
		s.open |= s.held
		s.fresh, s.awaitsVerb, s.held = true, false, 0
		if t.role != being {
			s.brief = 0
		}
	case !alternative:
		s.lapsed |= s.open & denied
		s.open &^= claims
		s.paused = 0
		if t.role == having || t.role == saying {
			s.open &^= lineage
		}
	}
	if t.role == saying {
		// The relative was only the informant.
		s.open &^= kin
	}
	s.predicated = true
}

// nextItem decides whether the open scopes go on past a comma or a conjunction.
func (s *scope) nextItem(terms []term, i int) {
	t, next := &terms[i], &term{}
	if i+1 < len(terms) {
		next = &terms[i+1]
	}
	if s.fresh && s.quoted {
		return
	}
	s.words, s.lapsed = 0, 0
	s.items++
	listed := t.role == or || t.orAhead
	if t.role == comma {
		s.open |= s.paused & past
	}
	if listed {
		s.open |= s.paused
		s.paused = 0
		return
	}
	s.open &^= s.brief & denied
	if t.role == comma {
		s.open &^= s.brief
		s.paused, s.brief = 0, 0
	}
	switch {
	case t.verbAhead == being && (s.predicated || s.leading), t.verbAhead == observed && s.predicated:
		s.open &^= claims
	case next.role == with, next.gives == current, next.gives == confirmed, next.word == "that" && !s.quoted:
		s.open &^= claims
	case next.role == affirmer, next.gives&(doubted|past) != 0 && !s.quoted,
		(next.role == article || next.role == possessive) && !s.quoted:
		s.open &^= denied
	}
}
