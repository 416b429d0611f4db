package prose_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage/prose"
)

// checkBreaks takes notes with "|" before each sentence but the first, and tries each kind of line end.
func checkBreaks(t *testing.T, notes ...string) {
	t.Helper()
	for _, note := range notes {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			marked := strings.ReplaceAll(note, "\n", end)
			var got, want []string
			for sentence := range strings.SplitSeq(marked, "|") {
				want = append(want, strings.TrimSpace(sentence))
			}
			text := []rune(strings.ReplaceAll(marked, "|", ""))
			for _, sentence := range prose.Sentences(text) {
				got = append(got, sentence.In(text))
			}
			assert.Equal(t, want, got)
		}
	}
}

func TestSentencesEndAtTheirPunctuation(t *testing.T) {
	checkBreaks(t,
		"No fever. |Has cough! |Any rash? |None.",
		"no fever. |has cough",
		"no fever.|Has cough",
		`She said "it hurts." |Then she left.`,
		"No MR. |Mild TR.",
		"Has hepatitis B. |No fever.",
		"Takes it b.i.d. |She is well.",
		"Temp 39°C. |Pulse 90.",
		"• fever |• cough",
	)
}

func TestAbbreviationsAndNumbersEndNothing(t *testing.T) {
	checkBreaks(t,
		"Seen by Dr. J. Okoth for a 3.5 cm mass.",
		"Pt. Denies pain, e.g. Headache.",
		"Gout vs. Lyme disease.",
		"Take 1 tab b.i.d. with food.",
		"Grew E. coli and c. diff today.",
		"GREW E. COLI TODAY.",
		"Impression: 1. Gout. |2. Asthma.",
		"cough, ? pneumonia",
	)
}

func TestLinesAndItemsAreSentences(t *testing.T) {
	checkBreaks(t,
		"D&C done\n|no fever\n|grade 4 weakness",
		"Blood Transfusion: No\n|no chest pain but has fever\n|Mother had breast cancer.",
		"Negative for\n|- fever\n|- cough",
		"1. Gout\n|2. Asthma\n|a) mild",
		"no evidence of\n\n|malignancy",
		"THE PATIENT WAS SEEN IN THE CLINIC TODAY AND DENIES ANY FEVER\n|PLAN: REST.",
		"she was seen in the clinic this morning and denies any fever\n|cough since monday",
	)
}

func TestWrappedSentenceStaysWhole(t *testing.T) {
	checkBreaks(t,
		"no evidence of\nmalignancy",
		"Denies fever,\nchills\nor cough.",
		"The margins of the specimen are clear, and there is no residual\ncarcinoma. |Nodes are benign.",
		"THE MARGINS OF THE SPECIMEN ARE CLEAR, AND THERE IS NO RESIDUAL\nCARCINOMA.\n|NODES ARE BENIGN.",
		"Seen by Dr.\nOkoth, who grew E.\ncoli.",
	)
}

func checkSentencesCover(t require.TestingT, note string) {
	text, at := []rune(note), 0
	for _, sentence := range prose.Sentences(text) {
		require.LessOrEqual(t, at, sentence.Start)
		require.Less(t, sentence.Start, sentence.End)
		require.Empty(t, strings.TrimSpace(string(text[at:sentence.Start])))
		require.Equal(t, strings.TrimSpace(sentence.In(text)), sentence.In(text))
		at = sentence.End
	}
	require.Empty(t, strings.TrimSpace(string(text[at:])))
}

func TestSentencesCoverAllButWhiteSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkSentencesCover(t, rapid.OneOf(notes(), rapid.String()).Draw(t, "note")) })
}
