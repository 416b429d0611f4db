package models

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// bank is a folder of format 1. Later releases must open it as it is.
var bank = os.DirFS("testdata/bank")

func open(t *testing.T) *Model {
	model, err := Open(t.Context(), bank)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, model.Close()) })
	return model
}

func TestAFormat1FolderGivesItsAnswers(t *testing.T) {
	model := open(t)
	predictions, err := model.Classify(t.Context(), []string{"My card was STOLEN", " \x00 ", strings.Repeat("what is my balance ", 100)})
	require.NoError(t, err)
	assert.Greater(t, predictions[0][0].Probabilities[slices.Index(model.Intents, "stolen_card")], 0.8)
	assert.Empty(t, predictions[1])
	assert.Greater(t, len(predictions[2]), 5)
}

func TestAPredictionDoesNotDependOnItsBatch(t *testing.T) {
	model := open(t)
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`((card|open|balance|[a-z]{1,3}) ){0,4}`), 1, 60).Draw(t, "texts")
		together, err := model.Classify(t.Context(), texts)
		require.NoError(t, err)
		i := rapid.IntRange(0, len(texts)-1).Draw(t, "index")
		alone, err := model.Classify(t.Context(), texts[i:i+1])
		require.NoError(t, err)
		assert.Equal(t, alone[0], together[i])
	})
}

func TestADamagedFolderIsRefusedAtLoad(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{"encoder.onnx", `Gelu`, `Relu`, "encoder.onnx is damaged"},
		{"tokenizer.json", `##a`, `##A`, "tokenizer.json is damaged"},
		{"calibration.json", `0\.`, `1.`, "calibration.json is damaged"},
		{"model.json", `"format": 1`, `"format": 2`, "the folder has format 2, and this kwanza reads up to 1"},
		{"model.json", `"balance",`, ``, "model.json lists 2 intents"},
		{"model.json", `\}\s*$`, ``, "model.json is damaged"},
		{"model.json", `("logits": \[\s*)[^,]+`, `${1}99`, "past the tolerance"},
	} {
		folder := fstest.MapFS{}
		names, err := fs.Glob(bank, "*.*")
		require.NoError(t, err)
		for _, name := range names {
			data, err := fs.ReadFile(bank, name)
			require.NoError(t, err)
			folder[name] = &fstest.MapFile{Data: data}
		}
		folder[c.file].Data = regexp.MustCompile(c.from).ReplaceAll(folder[c.file].Data, []byte(c.to))
		_, err = Open(t.Context(), folder)
		assert.ErrorContains(t, err, c.want)
	}
}
