package prose

import (
	"strings"
	"sync"
)

// lexicon holds every cue. Its rows list patterns apart by commas, as [phrases.add]
// reads them. A hyphen joins the words of one alternative, and an empty alternative
// makes a word optional. Where two rows spell the same phrase, the later one wins.
var lexicon = sync.OnceValue(func() *phrases {
	root := &phrases{}
	for _, rows := range [][]row{grammar, denials, doubts, times, people, falseCues} {
		for _, r := range rows {
			for pattern := range strings.SplitSeq(r.patterns, ",") {
				root.add(strings.Fields(pattern), &r.cue)
			}
		}
	}
	// No pattern in a row can spell these.
	root.add([]string{","}, &cue{role: comma})
	root.next["?"] = &phrases{cue: &cue{role: separator}}
	root.add([]string{",", "however|though", ","}, &cue{role: filler})
	return root
})

type row struct {
	cue      cue
	patterns string
}

const (
	not   = "not|don't|doesn't|didn't|isn't|wasn't|aren't|weren't|hasn't|haven't|hadn't|dont|doesnt|didnt"
	seen  = "seen|noted|found|observed|detected|identified|present|evident|appreciated|palpable|palpated|visualized|visualised|visible|heard|elicited|demonstrated|reported|documented|apparent|recorded"
	is    = "is|are|was|were|has-been|have-been|had-been"
	leave = "ruled-out|excluded"
)

var grammar = []row{
	{cue{role: filler}, `any, ever, yet, been, be, also, all, both, other, further, really, actually, specifically, completely, entirely, fully,
		definitely, clearly, subsequently, therefore, thus, again, most, highly, strongly, very, does, do, did, known, use, evidence,
		appear|appears|seem|seems to, the| following symptoms|conditions|signs|problems, the following, of the following, at this|that time|point,
		at present, at all, patient's, pt's, maternal, paternal, older, younger, elder, biological, late, twin, great, half, identical,
		first|second degree, two, three, already, spontaneously, gradually`},
	{cue{role: and}, "and, as well as"},
	{cue{role: or}, "or, nor, and/or"},
	{cue{role: separator}, ":, -, ="},
	{cue{role: opening}, "("},
	{cue{role: closing}, ")"},
	{cue{role: stop}, `which, whereas, while, except, apart|aside from, other than, besides, save for, with the exception of,
		because, so, then, instead, yes, and yet, leading to, resulting in, prompting, until, hence`},
	{cue{role: stop, ends: lineage}, "who"},
	{cue{role: stop, ends: warned}, "but, however, although, though, nevertheless, nonetheless, positive|pos for, +, " + plusPrefix},
	{cue{role: stop, ends: warned | others}, ";, •"},
	{cue{role: aside}, `after, since, during, when, despite, in spite of, due|secondary|owing to, 2/2, for|from|about his|her|their|the,
		prior to, before, given, in the setting of`},
	{cue{role: with}, "with, w/"},
	{cue{role: subordinator}, "that, think, thinks, believe, believes"},
	{cue{role: cause}, "cause|etiology|aetiology|explanation of|for"},
	{cue{role: subject}, "he, she, they, we, i, it, there, you"},
	{cue{role: possessive}, "his, her, their, my, your"},
	{cue{role: article}, "a, an, the"},
	{cue{role: affirmer}, `mild, mildly, slight, slightly, moderate, minimal, trace, some, only, just, normal, stable, good, intact, regular,
		occasional, several, multiple, preserved, persistent, ongoing, 1+, 2+, 3+, 4+`},
	{cue{role: test}, `test, tests, testing, screen, panel, serology, serologies, culture, cultures, swab, pcr, workup, work up, results, result,
		biopsy, biopsies, scan, ct, mri, x ray|rays, ultrasound, mammogram, imaging, ecg, ekg, urinalysis, exam, examination, status`},
	{cue{role: having}, `has, have, had, having, show, shows, showed, showing, reveal, reveals, revealed, revealing, demonstrate, demonstrates,
		demonstrated, develop, develops, developed, experience, experiences, experienced, exhibit, exhibits, exhibited, feel, feels, felt,
		underwent, received, takes, continues, suffers, suffered, diagnosed, noted|found|known|reported to have, significant|notable|remarkable for`},
	{cue{role: saying}, `report, reports, reported, reporting, state, states, stated, says, said, notes, noticed, notice, notices, endorse,
		endorses, endorsed, admits, describes, described, mentions, recall, recalls, remember, remembers, tells, told, brought, brings, called, calls, witnessed, found him|her,
		is|was|are|were| worried|concerned, at| the| bedside, noted that|he|she|a`},
	{cue{role: being}, `is, are, was, were, remains, remained, persists, persisted, became, began, started, improved, worsened, present,
		has|have improved|worsened|persisted|started`},
	{cue{role: observed}, is + " " + seen},
}

var denials = []row{
	{cue{role: marker, gives: denied}, `without, w/o, negative|neg|-ve|unremarkable for, free|clear of, free from, with out, no longer,
		no|without sign|signs|evidence|symptoms|features|findings of|for, fail|fails|failed to show|reveal|demonstrate|identify|detect|find,
		cannot|could-not|couldn't find|see|detect|identify|palpate|appreciate, ` + not + ` associated|accompanied with|by,
		ruled|rules out for, pertinent negatives, rather than, instead of, nothing to suggest`},
	{cue{role: marker, gives: denied, brief: true}, not + ", absence|lack of, lacks, lacked"},
	{cue{role: subordinator, gives: denied}, "neither, none of, no one, nobody"},
	{cue{role: subordinator, gives: denied | kin}, "nobody|no-one|none else| in|of the|his|her family"},
	{cue{role: marker, gives: denied, faces: eitherWay}, "no, never, none, nil, ruled|rules out, excluded, excludes"},
	{cue{role: saying, gives: denied, faces: eitherWay}, "denies, denied, deny, denying"},
	{cue{role: marker, gives: denied, faces: eitherWay}, not + " been| " + seen},
	{cue{role: marker, gives: denied, faces: backward}, is + " not|no-longer|never " + seen + ", could|can not be " + seen + ", " +
		is + " all|also| " + leave + ", " + not + " occur|recur"},
	{cue{role: marker, gives: denied}, is + " not|never " + seen + " to have|be, thereby|thus ruling out"},
	{cue{role: marker, gives: denied, faces: backward}, "[]|☐ yes [x]|☒|☑ no"},
	{cue{role: stop}, "[x]|☒|☑ yes []|☐ no"},
	{cue{role: marker, gives: denied, faces: adjective, brief: true}, "negative, neg, absent, nonreactive, non reactive"},
	{cue{role: marker, gives: denied, faces: attached}, "free"},
	{cue{role: marker, gives: denied, faces: sign}, "(-), [], ☐, " + minusPrefix},
	{cue{role: stop, gives: confirmed, faces: sign}, "(+), [x], ☒, ☑"},
	{cue{role: marker, gives: denied, faces: backward}, ": 0|n|false"},
	{cue{gives: denied, faces: itself}, `afebrile, apyrexial, anicteric, asymptomatic, atraumatic, painless, nontender, nondistended, nonsmoker,
		non tender|distended|smoker|diabetic, nkda, nka,
		without|w/o aura|complication|complications|contrast|iv-contrast|intravenous-contrast|difficulty|incident|esophagitis|sciatica`},
}

var doubts = []row{
	{cue{role: marker, gives: doubted}, `rule out, r/o, to exclude, fear|afraid|scared of, suspicious|concerning|worrisome for|of, suspicion|concern|concerns for|of,
		concerned for, suggestive of, suggest, suggests, suggesting, suggested, question|possibility|likelihood of, differential diagnosis|diagnoses, ddx,
		differential includes|include|of|is, may|might|could be|have|represent|indicate|reflect|suggest, is|was| thought|felt|believed|considered|suspected to be|have|represent,
		cannot|can't|can-not|could-not|unable-to|` + not + ` completely|entirely|fully|definitively| rule-out|exclude, consider, is|are|am considering,
		evaluate|evaluated|evaluation|eval|assess|assessed|check|checked|look|looking|workup|work-up|worked-up|test|tests|tested|testing for,
		likely|probably|possibly in-the-setting-of|because, equivocal|indeterminate for`},
	{cue{role: saying, gives: doubted}, "is|was|are|were| worried|concerned about"},
	{cue{role: saying}, "is|was|are|were| worried|concerned about his|her|their|the|this"},
	{cue{role: subordinator, gives: doubted}, "suspect, suspects, whether, unclear|unsure|uncertain|not-sure if, doubt"},
	{cue{role: marker, gives: doubted, brief: true}, "possibly, probably, perhaps, maybe, presumably, presumptive, query, potential, poss"},
	{cue{role: marker, gives: doubted, faces: eitherWay, brief: true}, `possible, probable, likely, unlikely, less|not likely, suspected, presumed,
		questionable, doubtful, (?), ` + queryPrefix},
	{cue{role: marker, gives: doubted, faces: backward}, `cannot|can't|can-not|could-not|` + not + ` yet| be|been| completely|entirely|fully|definitively| ` + leave + `,
		to|should|must be ` + leave + `|considered, ` + is + ` being| considered|suspected|suggested, is|remains a possibility|concern|consideration,
		in|on the differential`},
	{cue{role: marker, gives: doubted, faces: bothWays, brief: true}, "vs, versus"},
	{cue{role: marker, gives: confirmed, faces: adjective, brief: true}, "positive, confirmed"},
	{cue{role: marker, gives: warned}, `if, unless, in case|the-event of|that|, should he|she|they|you|the-patient|symptoms|any,
		risk|risks of|for|include|includes|including, screening|screen|screened for, monitor|monitored|monitoring|watch|watching|watch-out|observe for,
		return|call|go-to-the-ed|go-to-the-er|return-to-the-ed|return-to-the-er|return-to-clinic|seek-care|seek-medical-attention|precautions for|with, warned, warning signs,
		may|might|can|could cause|develop|experience|lead-to|result-in, side effects include|including, including but not limited to`},
	{cue{role: marker, gives: warned, brief: true}, `prevent, prevention of, prophylaxis|vaccine|vaccinated|vaccination|immunized for|against, to avoid,
		as-needed|prn for, prn, exposure|exposed to`},
	{cue{gives: warned, faces: attached}, "risk, screening, prophylaxis, prevention, precautions, vaccine, vaccination, exposure"},
}

var times = []row{
	{cue{role: marker, gives: past}, `past| medical|surgical|psychiatric|prior|previous| history|hx of, h/o, hx,
		past| medical|surgical|psychiatric| history is|was| significant|notable|remarkable|positive for, history includes|included, previously had|diagnosed|treated|underwent, used to have,
		resolution|disappearance|cessation of`},
	{cue{gives: past}, "pmh, pmhx, psh, past| medical|surgical|psychiatric history, past|prior|previous history"},
	{cue{role: marker, gives: past, brief: true}, "s/p, status post, prior, previous, former, remote, ex, recovered from"},
	{cue{role: marker, gives: past, faces: adjective, brief: true}, "resolved"},
	{cue{gives: past, faces: attached}, "history"},
	{cue{role: marker, gives: past, faces: backward}, `in the past, as a child|teenager, in childhood|infancy, years ago, in remission,
		disappeared, subsided, ceased, has|have|had now|since|completely|fully| resolved`},
	{cue{role: marker, gives: current, ends: past}, "now, currently, current, today, still"},
	{cue{role: having, gives: current, ends: past | lineage}, `presents, presented, presenting, p/w, c/o, complains, complained, complaining,
		admitted, referred, comes|came in, here for|with`},
}

var people = []row{
	{cue{role: relative, gives: kin, pronoun: "he"}, withPossessives("mother|mom|mum|sister|daughter|wife|aunt|niece|grandmother|grandma|granddaughter|girlfriend|mgm|pgm")},
	{cue{role: relative, gives: kin, pronoun: "she"}, withPossessives("father|dad|brother|son|husband|uncle|nephew|grandfather|grandpa|grandson|boyfriend|mgf|pgf")},
	{cue{role: relative, gives: kin}, withPossessives("parent|sibling|cousin|grandparent|spouse|partner|friend|roommate|coworker|classmate|donor|family-member") +
		", relatives, a|degree|close relative, sick contact|contacts, his|her|the family, his|her children|kids"},
	{cue{role: marker, gives: lineage}, "family|familial|fam medical|psychiatric|cancer| history|hx|h/o of|, fhx|fh|famhx|fmh of|"},
	{cue{role: marker, gives: kin, faces: backward}, "run|runs|ran in the|his|her|my| family, in family, on his|her|the maternal|paternal side"},
	{cue{role: subject, ends: kin}, "patient, pt, himself, herself"},
	{cue{role: having, gives: own, ends: others}, "patient|pt himself|herself|now|also| has|had|is|was|presents|presented|complains|developed, he|she presents|complains"},
	{cue{role: marker, gives: own | past, ends: others}, "personal history|hx of|"},
}

func withPossessives(nouns string) string {
	return nouns + ", " + strings.ReplaceAll(nouns+"|", "|", "s,") + strings.ReplaceAll(nouns, "|", "'s|") + "'s"
}

// falseCues hold a cue's words, and are none.
var falseCues = []row{
	{cue{ends: denied}, `no|without significant|interval|significant-interval|much|further|obvious|any| change|changes|improvement|relief|increase|decrease|worsening|response|progression,
		` + not + ` only|just|necessarily|sure|certain|able|know, no doubt|better|worse, without doubt|delay|fail|success,
		` + not + `|never been| yet|well|fully|completely|significantly|adequately|
			improve|improved|improving|resolve|resolved|respond|responded|responding|help|helped|helping|relieve|relieved|control|controlled|change|changed|tolerate|tolerated|better|subside|subsided,
		cannot, can|could not, ` + not + ` deny`},
	{cue{}, `gram|triple|false|coagulase|culture|rh|receptor negative, negative t|pressure|symptoms|thoughts|inspiratory|predictive,
		free air|fluid|t4|t3|flap|wall|thyroxine|light, whether or not, or not, not otherwise specified, with and|or without, do not resuscitate|intubate, no show,
		partially|nearly|almost|mostly|largely resolved, as possible, if|when possible|needed|necessary|tolerated, as if,
		hour|hours|day|days|week|weeks|month|months|year|years|yr|wk|mo|recent|short|brief history|hx of|, history|hx of the| present|presenting illness|complaint,
		history and physical|exam|examination, social|natural|clinical history, mother|father of, sister mary, vs stable|normal, present illness`},
	{cue{role: relative, gives: kin}, "mother|father of the patient|baby|child"},
	{cue{role: marker, gives: denied}, "no|without change|changes in vision|appetite|weight|bowel|bladder|mental|hearing"},
}
