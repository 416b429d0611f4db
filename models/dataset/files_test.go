package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"kwanza/triage"
)

func labelled(t *testing.T, columns Columns, name, content string) (Set, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return Labelled(columns, name)
}

// workbook takes each sheet as its name and its rows, whose cells are split at commas.
func workbook(t *testing.T, sheets ...[]string) string {
	book := excelize.NewFile()
	for _, rows := range sheets {
		_, err := book.NewSheet(rows[0])
		require.NoError(t, err)
		for i, row := range rows[1:] {
			require.NoError(t, book.SetSheetRow(rows[0], fmt.Sprint("B", i+1), new(strings.Split(row, ","))))
		}
	}
	file, err := book.WriteToBuffer()
	require.NoError(t, err)
	return file.String()
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const lines, table = `{"text":"habari","label":"greeting"}` + "\n" + `{"text":"é","label":"7"}` + "\n", "text,label\nhabari,greeting\né,7\n"
	files := map[string]string{
		"capitals.jsonl":   `{"Text":"habari","LABEL":" greeting "}` + "\n" + `{"text":"é","label":7,"id":2}`,
		"other keys.jsonl": `{"message":"habari","intent":"greeting"}` + "\n" + `{"sms":"é","category":7}`,
		"semicolons.CSV":   "sep=;\n" + strings.ReplaceAll(table, ",", ";"),
		"tabs.tsv":         strings.ReplaceAll(table, ",", "\t"),
		"title.csv":        "Messages\nExported 1 May, 2026\n,,\nNo., Intent ,Message Text\n1,greeting, \"habari\" \n,,\n2,7,é,,\n",
		"sheets.xlsx":      workbook(t, []string{"notes", "Read me"}, []string{"May", "Helpdesk", "", "Label,Text", "greeting,habari,ask Amina", "7,é"}),
	}
	for ending, clean := range map[string]string{".jsonl": lines, ".csv": table} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		files["clean"+ending], files["UTF-16"+ending] = clean, utf16
		files["Windows"+ending] = "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")
		files["old Mac"+ending] = strings.ReplaceAll(clean, "\n", "\r")
		files["empty rows"+ending] = "\n" + strings.ReplaceAll(clean, "\n", "\n  \n")
	}
	for name, content := range files {
		set, err := labelled(t, Columns{}, name, content)
		require.NoError(t, err, name)
		assert.Equal(t, []Example{{"habari", "greeting"}, {"é", "7"}}, set.Examples, name)
		assert.Empty(t, set.Rejected, name)
	}
}

func TestEachRowIsUsedOrRejectedWithItsLineAndReason(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	for name, c := range map[string]struct {
		content  string
		texts    []string
		rejected []string
	}{
		"a.csv": {
			"text,label\n\"two\nlines, \"\"quoted\"\"\",a\n\"unclosed,a\nno label,\n,a\ntext,label\none, two,a\ncaf\xe9,a\n" + long + ",a\n\"last\",a",
			[]string{"two\nlines, \"quoted\"", `"unclosed`, "last"},
			[]string{"5: it has no label", "6: it has no text", "7: it repeats the header", "8: it has more cells", "9: it is not UTF-8", "10: it is longer"},
		},
		"a.jsonl": {
			strings.Join([]string{`text,label`, ``, `{"text":"a"}`, `{"label":"a"}`, long, `{"text":"last","label":"a"}`}, "\n"),
			[]string{"last"},
			[]string{"1: not valid JSON", `3: "label" is missing`, `4: "text" is missing`, "5: it is longer"},
		},
	} {
		set, err := labelled(t, Columns{}, name, c.content)
		require.NoError(t, err)
		assert.Equal(t, c.texts, Texts(set.Examples))
		require.Len(t, set.Rejected, len(c.rejected))
		for i, want := range c.rejected {
			assert.ErrorContains(t, &set.Rejected[i], name+":"+want)
		}
	}
}

func TestFlagsSettleWhatAHeaderLeavesOpen(t *testing.T) {
	two := workbook(t, []string{"May", "text,label", "old,b"}, []string{"June", "text,label", "habari,a"})
	for _, c := range []struct {
		name, content, refusal string
		columns                Columns
	}{
		{"a.csv", "maneno,aina\nhabari,a", "give --text-column and --label-column", Columns{Text: "Maneno", Label: "aina"}},
		{"a.csv", "text,intent,topic\nhabari,a,b", `both "intent" and "topic" could be the column for --label-column`, Columns{Label: "intent"}},
		{"a.csv", "text,old,new\nhabari,b,a", "give --text-column", Columns{Label: "3"}},
		{"a.csv", "a;habari", "their numbers", Columns{Text: "2", Label: "1"}},
		{"a.jsonl", `{"maneno":"habari","aina":"a"}`, "--text-column names another key", Columns{Text: "maneno", Label: "aina"}},
		{"a.xlsx", two, "name one with --sheet", Columns{Sheet: "june"}},
	} {
		_, err := labelled(t, Columns{}, c.name, c.content)
		require.ErrorContains(t, err, c.refusal)
		set, err := labelled(t, c.columns, c.name, c.content)
		require.NoError(t, err)
		assert.Equal(t, []Example{{"habari", "a"}}, set.Examples)
	}
}

func TestAMisspeltColumnIsRefusedUnlessAnotherFileHasIt(t *testing.T) {
	_, err := labelled(t, Columns{Text: "text_eng"}, "a.csv", "text,text_en,label\nhabari,hello,a")
	require.ErrorContains(t, err, `a column "text_eng"`)
	set, err := Labelled(Columns{Text: "text_eng", IfThere: true}, "a.csv")
	require.NoError(t, err)
	assert.Equal(t, []string{"habari"}, Texts(set.Examples))
}

func TestATablesOtherColumnsBecomeMeta(t *testing.T) {
	table := saved(t, "sms.csv", "Text;From;To;Received at;County;gateway\nhabari;a;20880;2027-01-04;Kilifi;main\nasante;b;;;;\n")
	got, _, err := gather(Messages(table, Columns{}))
	require.NoError(t, err)
	require.Len(t, got, 2)
	// A gateway would have old messages answered.
	assert.Equal(t, triage.Message{
		From: "a", Text: "habari", To: quote("20880"), ReceivedAt: quote("2027-01-04"), Meta: []byte(`{"County":"Kilifi","gateway":"main"}`),
	}, got[0].Message)
	assert.Equal(t, triage.Message{From: "b", Text: "asante"}, got[1].Message)
}

func TestANoteIsNotTakenForAMessage(t *testing.T) {
	got, rejected, err := gather(Messages(saved(t, "a.jsonl", `{"patient":7,"text":"Has fever."}`+"\n"+`{"patient":7,"from":"a","text":"homa"}`), Columns{}))
	require.NoError(t, err)
	assert.Equal(t, []int{1}, rejected)
	assert.Len(t, got, 1)
}

func TestAMessageIsNotTakenForTheHeader(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, columns := range map[string]Columns{
		"sms\nhabari\nSwali, naweza kula mayai?\nasante":                         {},
		"habari\tgreeting\nSwali, naweza kula mayai?\tquestion\nasante\tthanks":  {Text: "1"},
		"Messages\nno,text\n1,habari\n2,\"Swali, naweza kula mayai?\"\n3,asante": {},
	} {
		require.NoError(t, os.WriteFile("a.csv", []byte(content), 0o600))
		set, err := Unlabelled(columns, "a.csv")
		require.NoError(t, err)
		assert.Equal(t, []string{"habari", "Swali, naweza kula mayai?", "asante"}, Texts(set.Examples), content)
	}
}

func TestLabelsTakeTheirCommonestSpelling(t *testing.T) {
	set, err := labelled(t, Columns{}, "a.csv", "text,label\na,Heavy Bleeding\nb,heavy_bleeding\nc,heavy_bleeding\nd,-1\ne,1")
	require.NoError(t, err)
	assert.Equal(t, []string{"-1", "1", "heavy_bleeding"}, Labels(set.Examples))
}

func TestAFolderIsReadWhole(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.jsonl", "b.JSONL", "README.md", "notes.txt", "~$lock.xlsx"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, `{"text":"x","label":%q}`, name), 0o600))
	}
	set, err := Labelled(Columns{}, dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.jsonl", "b.JSONL"}, Labels(set.Examples))
}

func TestASheetReadsBackAndHoldsNoFormula(t *testing.T) {
	t.Chdir(t.TempDir())
	texts := []string{"=1+1", "-5 kg", "@daktari", "a, \"b\"\nc", "é"}
	sheet := Sheet{Rows: [][]string{QuestionColumns}, Labels: []string{"a"}}
	for _, text := range texts {
		sheet.Rows = append(sheet.Rows, []string{text, "a"})
	}
	for _, name := range []string{"a.csv", "a.tsv", "a.xlsx"} {
		require.NoError(t, sheet.Write(name))
		require.ErrorContains(t, sheet.Write(name), "already there")
		set, err := Labelled(Columns{Text: "2", Label: "1", Sheet: "June"}, name)
		require.NoError(t, err)
		assert.Equal(t, texts, Texts(set.Examples))
	}
	written, err := os.ReadFile("a.csv")
	require.NoError(t, err)
	assert.NotRegexp(t, `(?m)^"?[=+@-]`, string(written))
}

func cellsOf(t require.TestingT, data []byte, slowly bool) (rows [][]string) {
	table, readErr := separated(bytes.NewReader(data), ',')
	if slowly {
		table, readErr = separated(iotest.OneByteReader(bytes.NewReader(data)), ',')
	}
	previous := 0
	for line, cells := range table {
		require.Greater(t, line, previous)
		previous, rows = line, append(rows, cells)
	}
	require.NoError(t, readErr())
	return rows
}

func TestWhatEncodingCSVWritesReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOf(rapid.SliceOfN(rapid.StringMatching(`[a", \n]{0,5}`), 1, 3)).Draw(t, "rows")
		var file bytes.Buffer
		require.NoError(t, csv.NewWriter(&file).WriteAll(rows))
		rows = slices.DeleteFunc(rows, func(cells []string) bool { return !tidy(cells) })
		assert.Equal(t, fmt.Sprintf("%q", rows), fmt.Sprintf("%q", cellsOf(t, file.Bytes(), false)))
	})
}

func FuzzCellsDoNotDependOnHowTheBytesArrive(f *testing.F) {
	f.Add([]byte("a,\"b\"\"\r\n\" ,c\r\n \"d\"e,\"f\r"))
	f.Fuzz(func(t *testing.T, data []byte) { assert.Equal(t, cellsOf(t, data, false), cellsOf(t, data, true)) })
}

func FuzzRowsComeInOrder(f *testing.F) {
	f.Add([]byte("\uFEFF{\"text\":\"a\",\"label\":1}\r\n\n{\"TEXT\":null}"))
	f.Add([]byte("title\ntext;label\n\"a\nb\";c\nd;e;f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, read := range []format{readJSON, readSeparated} {
			previous := 0
			_ = read(bytes.NewReader(data), Columns{kind: ofExamples}, func(line int, _ entry, _ error) bool {
				assert.Greater(t, line, previous)
				previous = line
				return true
			})
		}
	})
}
