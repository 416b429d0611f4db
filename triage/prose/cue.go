package prose

// mark is a set of things that cues say of the words in their scope.
type mark uint16

const (
	denied mark = 1 << iota
	doubted
	// warned is for conditions and risks. Unlike doubt, it lasts through verbs: "if he has a fever".
	warned
	past
	// kin follows a relative, and lineage "family history", which ends sooner.
	kin
	lineage
	// own and current overrule a section, and confirmed overrules doubt.
	own
	current
	confirmed

	// claims end with their clause.
	claims = denied | doubted | past
	others = kin | lineage
)

// cue is what a word or phrase does to its neighbours. The zero cue is any other word.
type cue struct {
	role role
	// gives is put on the words that it faces, and ends is taken off those that follow.
	gives, ends mark
	faces       facing
	// brief keeps it to one item of a list, unless the list has an "or".
	brief bool
	// pronoun is the one that cannot mean this relative.
	pronoun string
}

// facing is where a cue's scope lies.
type facing uint8

const (
	forward facing = iota
	backward
	// attached reaches back to the word that it touches: "HIV negative".
	attached
	// itself is for words that hold their own finding: "afebrile".
	itself
	bothWays
	// These are settled by the cue's neighbours, in [orient].
	eitherWay
	adjective
	sign
)

// role is a term's part in the grammar of a sentence.
type role uint8

const (
	plain role = iota
	// filler may stand between a cue and its finding, and changes nothing.
	filler
	// marker only gives its mark.
	marker
	comma
	and
	or
	// separator parts a field from its value.
	separator
	opening
	closing
	// stop ends a clause.
	stop
	// aside interrupts a list: "no pain after meals, fever or cough".
	aside
	with
	// subordinator brings a clause into the scope of the cue before it: "no sign that it is cancer".
	subordinator
	// cause names a finding that is not in question: "the likely cause of the pain".
	cause
	subject
	possessive
	article
	// affirmer opens an item that is seldom denied: "no fever, mild cough".
	affirmer
	relative
	// test names an examination, whose being negative denies only what it looked for.
	test
	// The verbs: "has" and "says" come before their finding, "is" and "was seen" after.
	having
	saying
	being
	observed
)

func (r role) isVerb() bool { return r >= having }
