package dataset

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func labelled(t *testing.T, name, content string) ([]Example, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return Labelled(name)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = `{"text":"habari","label":"greeting"}` + "\n" + `{"text":"é","label":"7"}` + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":                clean,
		"Windows":              "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":               utf16,
		"old Mac":              strings.ReplaceAll(clean, "\n", "\r"),
		"empty rows":           "\n" + strings.ReplaceAll(clean, "\n", "\n  \n"),
		"capitals and numbers": `{"Text":"habari","LABEL":" greeting "}` + "\n" + `{"text":"é","label":7,"id":2}`,
	} {
		examples, err := labelled(t, "a.jsonl", content)
		require.NoError(t, err, name)
		assert.Equal(t, []Example{{"habari", "greeting"}, {"é", "7"}}, examples, name)
	}
}

func TestABadLineIsNamed(t *testing.T) {
	const good = `{"text":"a","label":"b"}` + "\n\n"
	for line, want := range map[string]string{
		`text,label`:                `a.jsonl:3: not valid JSON`,
		`{"text":"a"}`:              `a.jsonl:3: "label" is missing`,
		`{"label":"a"}`:             `a.jsonl:3: "text" is missing`,
		strings.Repeat("x", 70_000): `a.jsonl:3: the line is longer than the limit`,
	} {
		_, err := labelled(t, "a.jsonl", good+line)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFolderIsReadWhole(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.jsonl", "b.JSONL", "README.md"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, `{"text":"x","label":%q}`, name), 0o600))
	}
	examples, err := Labelled(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.jsonl", "b.JSONL"}, Labels(examples))
}

func TestSplitLosesNothingAndKeepsNearDuplicatesTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var examples []Example
		for range rapid.IntRange(1, 20).Draw(t, "messages") {
			text, label := draw(rng, "abcdefghijklmnop", 60), draw(rng, "abc", 1)
			examples = append(examples, Example{text, label}, Example{strings.ToUpper(text) + "?", label})
		}
		train, dev := Split(examples, 0.4, rng)
		assert.ElementsMatch(t, examples, append(dev, train...))
		assert.Equal(t, Labels(examples), Labels(train))
		for _, held := range dev {
			assert.NotContains(t, Texts(train), strings.ToUpper(held.Text)+"?")
			assert.NotContains(t, Texts(train), strings.ToLower(strings.TrimSuffix(held.Text, "?")))
		}
	})
}

func TestSplitHoldsOutItsShareOfEachLabel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var examples []Example
	for i := range 110 {
		examples = append(examples, Example{draw(rng, "abcdefghijklmnop", 30), fmt.Sprint(i < 10)})
	}
	_, dev := Split(examples, 0.2, rng)
	held := map[string]int{}
	for _, example := range dev {
		held[example.Label]++
	}
	assert.Equal(t, map[string]int{"true": 2, "false": 20}, held)
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("\uFEFF{\"text\":\"a\",\"label\":1}\r\n\n{\"TEXT\":null}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		previous := 0
		line, _ := scan(bytes.NewReader(data), parseJSON, func(row Row) bool {
			assert.Greater(t, row.Line, previous)
			previous = row.Line
			return true
		})
		assert.Greater(t, line, previous)
	})
}
