package dataset

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage"
	"kwanza/triage/prose"
)

const (
	bratText        = "Fièvre: 39°C.\nBasal or squamous cancers.\nNo biopsy of the arm.\n"
	bratAnnotations = `R1	Has_value Arg1:T1 Arg2:T2	
T1	Condition 0 6	Fièvre
T2	Value 8 12	39°C
T3	Condition 14 19;32 39	Basal cancers
T4	Condition 23 39	squamous cancers
T5	Procedure 44 50	biopsy
T6	Site 58 61	arm
T7	Negation 41 43	No
E1	Procedure:T5 Site2:T6
R2	Has_negation Arg2:T7 Arg1:E1
*	OR T4 T1 T3
A1	POLARITY E1 NEG
#1	AnnotatorNotes T1	unsure
`
)

// inFolder moves to a new folder with some files, given as names and contents in turn.
func inFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		require.NoError(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
}

func corpusOf(t *testing.T, files ...string) Corpus {
	inFolder(t, files...)
	corpus, err := Documents(".")
	require.NoError(t, err)
	return corpus
}

func told(document Document) (findings []string) {
	text := []rune(document.Text)
	for _, entity := range document.Entities {
		findings = append(findings, entity.ID+" "+entity.Type+" "+entity.In(text))
	}
	for _, relation := range document.Relations {
		findings = append(findings, relation.Head+" "+relation.Type+" "+relation.Tail)
	}
	for _, sentiment := range document.Sentiments {
		findings = append(findings, sentiment.Domain+" "+sentiment.Sentiment+" "+sentiment.In(text))
	}
	return findings
}

func reasons(corpus Corpus) (list []string) {
	for _, rejection := range corpus.Rejected {
		list = append(list, rejection.Error())
	}
	return list
}

func TestABratPairReadsTheSameHoweverItWasSaved(t *testing.T) {
	windows := strings.NewReplacer("\n", "\r\n").Replace
	for name, pair := range map[string][2]string{
		"plain":            {bratText, bratAnnotations},
		"byte order marks": {"\ufeff" + bratText, "\ufeff" + bratAnnotations},
		"CRLF added later": {windows(bratText), windows(bratAnnotations)},
	} {
		corpus := corpusOf(t, "a.txt", pair[0], "a.ann", pair[1])
		assert.Empty(t, corpus.Rejected, name)
		assert.Equal(t, []string{
			"T1 Condition Fièvre", "T2 Value 39°C", "T3 Condition Basal or squamous cancers", "T4 Condition squamous cancers",
			"T7 Negation No", "T5 Procedure biopsy", "T6 Site arm",
			"T1 Has_value T2", "T5 Site T6", "T5 Has_negation T7", "T1 OR T3", "T3 OR T4",
		}, told(corpus.Documents[0]), name)
	}
}

func TestBratOffsetsMayCountCarriageReturnsAndAByteOrderMark(t *testing.T) {
	for text, offsets := range map[string]string{"a\r\nb\r\nfever": "6 11", "a\nb\nfever": "6 11", "\ufeffa fever": "3 8"} {
		corpus := corpusOf(t, "a.txt", text, "a.ann", "T1\tSign "+offsets+"\tfever")
		assert.Equal(t, []string{"T1 Sign fever"}, told(corpus.Documents[0]))
	}
}

func TestEachBadBratLineIsRejectedWithItsCause(t *testing.T) {
	bad := "T8\tValue 9 14\t39°C\nR3\tAND Arg1:T1 Arg2:T8\nT1\tValue 8 12\t39°C\nT9 Value 8 12\nhello\n*\tAND T8 T7 T6\nT10\tValue 8 99\tC\n"
	corpus := corpusOf(t, "a.txt", bratText, "a.ann", bratAnnotations+bad, "b.txt", "fever", "c.ann", "")
	assert.Equal(t, []string{
		"a.ann:14: " + errMisquoted.Error(),
		"a.ann:15: it names an entity that is missing or was rejected",
		"a.ann:16: an earlier entity has the same id",
		"a.ann:17: it needs a tab after its id, and then its type",
		"a.ann:18: it is no brat annotation, which starts with T, E, R, A, M, N, # or *",
		"a.ann:19: it names an entity that is missing or was rejected",
		"a.ann:20: it ends at 99, but the text has 63 Unicode code points",
		"b.txt:1: it has no labels: no .ann file of the same name lies beside it",
		"c.ann:1: it has no .txt file of the same name beside it",
	}, reasons(corpus))
	assert.Contains(t, told(corpus.Documents[0]), "T7 AND T6")
}

func TestBratDocumentsLackRelationsOnlyWhereTheirFolderHasSome(t *testing.T) {
	corpus := corpusOf(t, "x/a.txt", bratText, "x/a.ann", bratAnnotations, "x/b.txt", "well", "x/b.ann", "", "y/z/c.txt", "well", "y/z/c.ann", "")
	related := map[string]bool{}
	for _, document := range corpus.Documents {
		related[document.ID] = document.HasRelations
		assert.True(t, document.HasEntities && !document.HasSentiments)
	}
	assert.Equal(t, map[string]bool{"a": true, "b": true, "c": false}, related)
}

func TestAFileCountsOnceHoweverOftenItIsNamed(t *testing.T) {
	inFolder(t, "a.txt", bratText, "a.ann", bratAnnotations, "annotation.conf", "[entities]", "._a.ann", "\x00")
	require.NoError(t, os.Symlink(".", "loop"))
	corpus, err := Documents("a.ann", "a.txt", ".")
	require.NoError(t, err)
	assert.Len(t, corpus.Documents, 1)
	assert.Empty(t, corpus.Rejected)
}

func TestKeysSayWhatADocumentWasLabelledFor(t *testing.T) {
	corpus := corpusOf(t, "a.jsonl", `{"text":"Sad. Works.","aspects":[{"domain":"Work","sentiment":"Positive","start":5,"end":11},{"domain":"Mood","sentiment":"Negative"}]}
{"id":7,"text":"é fever","entities":[{"type":"Sign","start":2.0,"end":"7"}],"aspects":null}
{"text":"well","entities":[],"relations":[],"aspects":[]}`)
	var has [][3]bool
	for _, document := range corpus.Documents {
		has = append(has, [3]bool{document.HasEntities, document.HasRelations, document.HasSentiments})
	}
	assert.Equal(t, [][3]bool{{false, false, true}, {true, false, false}, {true, true, true}}, has)
	assert.Equal(t, []string{"Mood Negative Sad. Works.", "Work Positive Works."}, told(corpus.Documents[0]))
	assert.Equal(t, []string{"#1 Sign fever"}, told(corpus.Documents[1]))
}

func TestAResultCanBeTrainedOn(t *testing.T) {
	result, err := (&triage.Enriched{Note: triage.Note{Text: "no fever"}, Urgency: triage.Normal, Findings: triage.Findings{
		Entities:   []triage.Entity{{ID: "e1", Type: "Cue", Span: prose.Span{End: 2}, Text: "no"}, {ID: "e2", Type: "Sign", Span: prose.Span{Start: 3, End: 8}, Text: "fever"}},
		Relations:  []triage.Relation{{Type: "Is_negated", Head: "e2", Tail: "e1"}},
		Sentiments: []triage.Sentiment{{Domain: "Mood", Sentiment: "Neutral", Span: prose.Span{End: 8}}},
	}}).Encode()
	require.NoError(t, err)
	corpus := corpusOf(t, "a.jsonl", string(result))
	assert.Equal(t, []string{"e1 Cue no", "e2 Sign fever", "e2 Is_negated e1", "Mood Neutral no fever"}, told(corpus.Documents[0]))
}

func TestEachBadRecordIsRejectedWithItsCause(t *testing.T) {
	corpus := corpusOf(t, "a.jsonl", `{"text":"é a b","entities":[{"id":1,"type":"X","start":2,"end":3},{"id":2,"type":"X","start":3,"end":4}],"relations":[{"type":"R","head":1,"tail":2}]}
{"text":"é a b","entities":[{"type":"X","start":3,"end":5,"text":"a"},{"type":"X","end":1},[0,1,"X"]]}
{"text":"well"}
{"text":" ","aspects":[]}
{"text":"well","aspects":"none"}
{"text":"well","entities":[],"unread":true}
{"text":"`+"\xe9"+`","entities":[]}`)
	assert.Equal(t, []string{
		"a.jsonl:1: entity 2: it marks only white space",
		"a.jsonl:1: relation 1: it names an entity that is missing or was rejected",
		"a.jsonl:2: entity 1: " + errMisquoted.Error(),
		`a.jsonl:2: entity 2: it needs a "start" and an "end", as whole numbers`,
		"a.jsonl:2: entity 3: not a JSON object",
		"a.jsonl:2: the whole document is left out, as most of its labels were rejected",
		`a.jsonl:3: it has no labels: no "entities", "relations" or "aspects"`,
		"a.jsonl:4: it has no text",
		`a.jsonl:5: "aspects" holds the wrong kind of value; write one {"text": "…", "entities": […]} object a line`,
		`a.jsonl:6: it is marked "unread", so its lack of findings means nothing`,
		"a.jsonl:7: it is not UTF-8; save the file as UTF-8",
	}, reasons(corpus))
	assert.Len(t, corpus.Documents, 1)
}

func TestAPathWithoutDocumentsIsAnError(t *testing.T) {
	inFolder(t, "a.txt", "fever", "empty/notes.docx", "")
	for path, cause := range map[string]string{"a.txt": "a.txt:1: it has no labels", "empty": "empty holds no documents", "b.jsonl": "b.jsonl"} {
		_, err := Documents(path)
		assert.ErrorContains(t, err, cause)
	}
}

func TestDocumentLabelsTakeTheirCommonestSpelling(t *testing.T) {
	const line = `{"text":"a","entities":[{"type":%q,"start":0,"end":1}],"aspects":[{"domain":"Mood","sentiment":%q}]}` + "\n"
	corpus := corpusOf(t, "a.jsonl", fmt.Sprintf(line+line+line, "sign", "Good", "Sign", "GOOD", "Sign", "Good"))
	for _, document := range corpus.Documents {
		assert.Equal(t, []string{"#1 Sign a", "Mood Good a"}, told(document))
	}
}

func TestSplitDocumentsLosesNothingAndKeepsRepeatsTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var documents []Document
		for _, text := range rapid.SliceOfN(rapid.StringMatching("[abAB]{1,4}"), 1, 30).Draw(t, "texts") {
			documents = append(documents, Document{Text: text})
		}
		kept, held := SplitDocuments(documents, 0.3, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		assert.ElementsMatch(t, documents, append(held, kept...))
		assert.NotEmpty(t, kept)
		for _, a := range held {
			for _, b := range kept {
				assert.False(t, strings.EqualFold(a.Text, b.Text))
			}
		}
	})
}

func TestSplitDocumentsHoldsOutItsShare(t *testing.T) {
	documents := make([]Document, 50)
	for i := range documents {
		documents[i].Text = fmt.Sprint(i)
	}
	_, held := SplitDocuments(documents, 0.2, rand.New(rand.NewPCG(1, 0)))
	assert.Len(t, held, 10)
}

func assertSound(t *testing.T, corpus Corpus) {
	for _, document := range corpus.Documents {
		text, ids := []rune(document.Text), map[string]bool{}
		for _, entity := range document.Entities {
			assert.NotEmpty(t, strings.TrimSpace(entity.In(text)))
			ids[entity.ID] = true
		}
		for _, relation := range document.Relations {
			assert.True(t, ids[relation.Head] && ids[relation.Tail])
		}
	}
}

func FuzzBratGivesOnlySoundDocuments(f *testing.F) {
	f.Add([]byte(bratText), []byte(bratAnnotations))
	f.Fuzz(func(t *testing.T, text, annotations []byte) {
		var corpus Corpus
		if corpus.addBrat("a.ann", text, annotations) == nil {
			assert.NotZero(t, len(corpus.Documents)+len(corpus.Rejected))
			assertSound(t, corpus)
		}
	})
}

func FuzzRecordsGiveOnlySoundDocuments(f *testing.F) {
	f.Add([]byte(`{"text":"a b","entities":[{"id":1,"type":"X","fragments":[[0,1],[2,3]]}],"relations":[{"type":"R","head":1,"tail":2}]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var corpus Corpus
		if corpus.readRecord(Place{}, line) == nil {
			assert.NotZero(t, len(corpus.Documents)+len(corpus.Rejected))
			assertSound(t, corpus)
		}
	})
}
