package prose_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage/prose"
)

// read returns the contexts of the mentions that a note has in braces, and what each is
// meant to be: "{-x}" absent, "{?x}" possible, "{<x}" historical, "{@x}" another's.
func read(marked string) (got, want []prose.Context) {
	assertions := map[rune]prose.Assertion{'-': prose.Absent, '?': prose.Possible, '<': prose.Historical}
	var text []rune
	var mentions []prose.Span
	opened := false
	for _, r := range marked {
		switch last := len(want) - 1; {
		case r == '{':
			mentions = append(mentions, prose.Span{Start: len(text)})
			want, opened = append(want, prose.Context{Assertion: prose.Present, Subject: prose.Patient}), true
		case r == '}':
			mentions[last].End = len(text)
		case opened && r == '@':
			want[last].Subject = prose.Other
		case opened && assertions[r] != "":
			want[last].Assertion = assertions[r]
		default:
			text, opened = append(text, r), false
		}
	}
	return prose.Contexts(text, prose.Sentences(text), mentions), want
}

func check(t *testing.T, notes ...string) {
	t.Helper()
	for _, note := range notes {
		got, want := read(note)
		require.Len(t, got, len(want), note)
		for i := range got {
			got[i].Section = ""
			assert.Equal(t, want[i], got[i], "mention %d of %q", i+1, note)
		}
	}
}

func TestOnlyFeverIsThePatientsAndPresent(t *testing.T) {
	lines := []string{
		"The patient is negative for {-stroke}.",
		"{-Blood Transfusion}: No",
		"no {-chest pain} but has {fever}",
		"Mother had {@breast cancer}.",
		"Family History:\n{@Breast cancer}",
	}
	check(t, lines...)
	note := strings.Join(lines, "\n")
	check(t, note, strings.ToUpper(note), strings.ToLower(note), strings.ReplaceAll(note, "\n", "\r\n"), strings.ReplaceAll(note, "\n", "\r"))
}

func TestDeniedFindingsAreAbsent(t *testing.T) {
	check(t,
		"Denies {-fever}, {-chills}, {-severe headache} or {-vomiting}.",
		"She doesn’t have {-fever}, {-chills}, {-cough}.",
		"He has not had {-seizures} or had {-falls}.",
		"She denies, {-nausea}, {-vomiting}.",
		"He is not going to feel any {-pain}.",
		"He denies that he has {-chest pain}.",
		"She denies, however, any {-bleeding}.",
		"No {-pain} after {meals}, {-nausea} or {-vomiting}.",
		"No {-masses}, {-tenderness}, or {-adenopathy} is palpable.",
		"No {-rash}, {-bruising} and {-swelling} were noted.",
		"A man with no history of {-diabetes}, {-gout} and {-asthma} presented with {cough}.",
		"None of the biopsies showed {-malignancy}.",
		"There is no evidence that the mass is {-cancer}.",
		"I do not think her {pain} is {-angina}.",
		"No findings suspicious for {-malignancy}.",
		"{-Pneumonia} was ruled out.",
		"{-Fever}, {-chills}, and {-rash} were absent.",
		"{-Metastases} are not seen.",
		"Serology for {-HIV}, {-hepatitis B} and {-syphilis} was negative.",
		"{-HIV} negative man with {cough}.",
		"The {biopsy} was negative.",
		"She is {-pain}-free and {-afebrile}, abdomen non-{-tender}.",
		"{-No acute distress}.",
		"There is no evidence of\n{-malignancy}.",
		"THE SECTIONS SHOW BENIGN TISSUE WITH NO EVIDENCE OF RESIDUAL\n{-CARCINOMA}.",
	)
}

func TestDenialEndsWithItsClause(t *testing.T) {
	check(t,
		"No {-fever}; {cough} since Monday.",
		"no {-fever}. has {cough}",
		"no {-fever} has {cough}",
		"Denies {-fever} and has {cough}.",
		"Denies {-fever}, reports {cough}.",
		"No {-fever}, mild {cough}, no {-rash} or {-itch}.",
		"No {-fever}, {cough} is worse.",
		"No {-wheezes}, 2+ {edema}.",
		"No complaints other than {headache}.",
		"{Cough} (no {-blood}) and {wheeze}.",
		"He had {fever} and cultures were negative.",
		"Has {cough}, {-flu} negative.",
		"{Breast cancer} {-HER2} negative.",
		"She did not get {-chemotherapy} due to {neutropenia}.",
		"Takes nothing, and no drug for his {diabetes}.",
		"{Migraine} without {-aura}, {asthma}.",
		"CT without contrast showed a {mass}.",
		"Lungs: no {-wheezes} Heart: {murmur}",
		"no {-fever}\n{cough}",
	)
}

func TestFalseCuesDenyNothing(t *testing.T) {
	check(t,
		"No change in the {tumor}.",
		"Not only {fever} but also {rash}.",
		"Gram-negative {sepsis}.",
		"Triple negative {breast cancer}.",
		"Rest did not relieve the {pain}.",
		"The {rash} has not resolved.",
		"{Non-small cell lung cancer}.",
		"She is {not sleeping}.",
		"{Pain}: no change",
		"{Lungs}: no {-wheezes}",
	)
}

func TestFormsAndListsAreRead(t *testing.T) {
	check(t,
		"{-Tobacco}: denies\n{Alcohol}: yes\n{-Drugs} - none",
		"{-Tobacco}: No prior history.",
		"{-Suicidal ideation}: patient denies",
		"{-Lymphovascular invasion}: Not identified",
		"{-Rash}, {-itch} or {-hives}: No.",
		"{-Fever}: no, {cough}: yes, {-rash}: no",
		"{-Stroke}: [ ] yes [x] no\n{Asthma}: [x] yes [ ] no",
		"{-Fever}: no {Cough}: yes",
		"{-Chest pain}? No. {Cough}? Yes.",
		"{-Blood transfusion}:\nNo",
		"(-) {-fever} (+) {cough} (-) {-rash}",
		"{-fever} (-) {cough} (+) {-rash} (-)",
		"+{cough} -{-fever}",
		"-{cough}\n-{fever}",
		"Denies: {-fever}, {-chills}",
		"Denies:\n- {-fever}\n- {-chills}\n{Cough} since Monday.",
		"Negative for:\n{-Fever}\n{-Chills}\nPositive for:\n{Cough}",
		"Denies the following symptoms:\n\n1. {-Fever}\n2. {-Chills}\n\n{Cough} since Monday.",
		"Denies:\n{-fever}\nShe has {cough}.\n{Rash} too.",
		"Return if you have:\n- {?fever}\n- {?bleeding}",
	)
}

func TestConsideredFindingsArePossible(t *testing.T) {
	check(t,
		"{Chest pain}, r/o {?MI}.",
		"{Mass} suspicious for {?carcinoma}.",
		"{?Pneumonia} cannot be ruled out.",
		"{?Embolism} has not been excluded.",
		"Cannot rule out {?abscess}.",
		"{Cough}, ?{?pneumonia}",
		"{Cough}, ? {?pneumonia}",
		"{Cough}, {?pneumonia}?",
		"{?Gout} vs. {?cellulitis}",
		"{Chest pain} is likely due to {?reflux}.",
		"No {-fever}, possible {?bronchitis}.",
		"I suspect that her {pain} is {?angina}.",
		"Return if {?fever} develops or he has {?vomiting}.",
		"Discussed the risk of {?bleeding}, {?infection} and {?stroke}.",
		"The likely cause of the {pain} is {?constipation}.",
		"She is worried about {?cancer}.",
		"Screening for {?colon cancer}.",
		"{Heparin} for {?DVT} prophylaxis.",
		"Tests for {HIV} were positive.",
		"Differential diagnosis:\n{?Lymphoma}\n{?Sarcoid}\nPlan: treat {pain}",
	)
}

func TestPastFindingsAreHistorical(t *testing.T) {
	check(t,
		"h/o {<stroke}, {<gout} and {<asthma}, now with {cough}",
		"A woman with a history of {<melanoma} who presents with {headache}.",
		"s/p {<appendectomy}, {fever} since Monday",
		"Had {<asthma} as a child.",
		"Had a {<stroke} 3 years ago.",
		"The {pain} began 3 years ago.",
		"Started having {pain} 3 years ago.",
		"The {<rash} has resolved.",
		"A 3-day history of {fever}.",
		"History of present illness: {fever}",
		"No history of {-stroke}.",
		"PMH: {<asthma}, no {-diabetes}. Currently has {cough}.",
		"PAST SURGICAL HISTORY\n\n{<Appendectomy}\n\nEXAM\n\n{Rash}",
	)
}

func TestRelativesFindingsAreNotThePatients(t *testing.T) {
	check(t,
		"FHx {@diabetes}, {@stroke}",
		"No family history of {@-cancer}.",
		"Family history is significant for {@gout} and {@asthma}.",
		"A man with a family history of {@stroke} presents with {headache}.",
		"{@Breast cancer} in her sister and {@gout} in her maternal uncle.",
		"She has {asthma}, and there is {@diabetes} in the family.",
		"{@Diabetes} (father), {asthma}",
		"The patient's mother had no {@-cancer} but had {@lupus}.",
		"His mother had {@lupus} and he has a {rash}.",
		"Her father had {@gout}. He died of a {@stroke}. She has {asthma}.",
		"Nobody in the family was diagnosed with {@-cancer}.",
		"She describes {@cancer}, {@gout}, and {@depression} in her family.",
		"Has {chest pain} and a history of {@<stroke} in her father.",
		"His wife reports that she has {@cancer}.",
		"Mom is worried about his {cough}.",
		"The mother is {@bleeding}.",
		"Lives with her husband, who has {@dementia}.",
		"Mother reports that he has {fever}.",
		"Mom denies {-vomiting}, says she has {fever}.",
		"Per mother, {fever} since Monday.",
		"Brought in by his father with {fever}.",
		"Lives with her husband and has {diabetes}.",
		"A mother of two with {chest pain}.",
	)
}

func TestFamilyHistoryLastsUntilTheNextHeading(t *testing.T) {
	check(t,
		"Family History: {@breast cancer}. {@Gout}.\nAssessment: {cough}",
		"family hx\n{@gout}\nsocial history\n{smoker}",
		"Family History:\nMother:\n{@Gout}\n\nCardiac:\n{@MI}\nCOPD: {@emphysema}\nPlan:\n{Cough}",
		"FAMILY HISTORY\n\n{@BREAST CANCER}\n\n{@COLON POLYPS}\n\nIMPRESSION\n\n{COUGH}",
		"Family History:\n  Diagnosis: {@gout}\n\nWound care:\n{Ulcer}",
		"## Family Medical History\n- {@Gout}\n## Anything Else\n- {Cough}",
		"**Family History:** {@gout}\n**Plan:** {cough}",
		"FAMILY HISTORY {@Gout} and {@asthma}.",
		"PMH: {<asthma} FH: {@gout} HPI: {cough}",
		"Family History: {@gout}\n\nHe presents with {cough}.",
		"Family History:\n{@Gout}\nThe patient has {fever}.",
	)
}

func TestSectionIsTheHeadingInLowerCase(t *testing.T) {
	for note, want := range map[string]string{
		"{cough}":                                   "",
		"History of Present Illness\n{cough}":       "history of present illness",
		"2. ASSESSMENT & PLAN: {cough}":             "assessment & plan",
		"Wound Care:\n{ulcer}":                      "wound care",
		"Plan: rest.\n\nNURSING REMARKS\n\n{cough}": "nursing remarks",
		"ROS:\nRespiratory:\n{cough}":               "ros",
		"ROS:\nDenies:\n{cough}":                    "ros",
		"Exam\nBlood pressure: {high}":              "exam",
	} {
		got, _ := read(note)
		assert.Equal(t, want, got[0].Section, note)
	}
}

func TestOneHugeSentenceIsReadToItsEnd(t *testing.T) {
	for _, item := range []string{"{-fever}, ", "no {-fever} ", "{-fever}: no ", "(-) {-fever} ", "Plan: no {-fever} "} {
		got, want := read("no " + strings.Repeat(item, 100_000))
		require.Len(t, got, len(want))
		assert.Equal(t, prose.Absent, got[len(got)-1].Assertion, item)
	}
}

// notes draws text that is dense in cues, headings and punctuation.
func notes() *rapid.Generator[string] {
	pieces := strings.Split("no|not|denies|fever|Cough|mother|in|has|was|negative|but|or|and|if|h/o|r/o|Dr.|E.|1.|3.5|Family History|PLAN|é|"+
		" | | | |,|.|:|;|?|-|+|(|)|(-)|#|*|•|\n|\r\n|\r|\n\n", "|")
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(drawn []string) string {
		return strings.ReplaceAll(strings.Join(drawn, " "), " :", ":")
	})
}

// checkMentionsAreIndependent takes every character and every sentence for a mention.
func checkMentionsAreIndependent(t require.TestingT, note string) {
	text := []rune(note)
	sentences := prose.Sentences(text)
	var mentions []prose.Span
	for _, sentence := range sentences {
		mentions = append(mentions, sentence)
		for at := sentence.Start; at < sentence.End; at++ {
			mentions = append(mentions, prose.Span{Start: at, End: at + 1})
		}
	}
	contexts := prose.Contexts(text, sentences, mentions)
	require.Len(t, contexts, len(mentions))
	for i := 0; i < len(mentions); i += 1 + len(mentions)/8 {
		require.Equal(t, contexts[i:i+1], prose.Contexts(text, sentences, mentions[i:i+1]))
	}
}

func TestContextDoesNotDependOnOtherMentions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkMentionsAreIndependent(t, notes().Draw(t, "note")) })
}

func TestNothingEarlierUndoesADenial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got, _ := read(notes().Draw(t, "note") + "\n\nShe denies {chest pain}.")
		require.Equal(t, prose.Absent, got[0].Assertion)
	})
}

func FuzzContexts(f *testing.F) {
	f.Add("Family History:\n- Mother: no cancer (-)\n\nPLAN r/o MI? No.")
	f.Add("1.\n#\n**:\n(a) -x +y")
	f.Fuzz(func(t *testing.T, note string) {
		checkSentencesCover(t, note)
		checkMentionsAreIndependent(t, note)
	})
}

func TestFormsAndPronounsDoNotPassForThePatientsOwn(t *testing.T) {
	check(t,
		"{-No} {-fever}, {?possible} {?stroke}.", "{-Transfusion}: {-No}",
		"{-Fever}: 0", "{-Diabetes}: N\n{Asthma}: Y", "{Pain}: 0.5",
		"{-Fever} [ ]  {Cough} [x]", "☐ {-Fever} ☒ {Cough}",
		"Her father is 70. He has {@gout}. He also has {@diabetes}. She has {asthma}.",
		"Go to the ER for any {?shortness of breath}.",
	)
}
