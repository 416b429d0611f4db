package server

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/models"
	"kwanza/models/dataset"
	"kwanza/models/starter"
	"kwanza/triage"
)

func TestTheStarterIsSmallAndFitsItsData(t *testing.T) {
	entries, err := fs.ReadDir(starter.Model(), ".")
	require.NoError(t, err)
	var size int64
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		size += info.Size()
	}
	assert.LessOrEqual(t, size, int64(30e6))

	folder, err := models.ReadFolder(starter.Model())
	require.NoError(t, err)
	set, err := dataset.Labelled(dataset.Columns{}, "../models/starter/data")
	require.NoError(t, err)
	assert.Equal(t, dataset.Labels(set.Examples), folder.Intents)
	assert.Contains(t, folder.Notice, "starter")
}

func TestNoTextIsRepeatedInTheStartersDataOrSamples(t *testing.T) {
	set, err := dataset.Labelled(dataset.Columns{}, "../models/starter/data")
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, text := range slices.Concat(dataset.Texts(set.Examples), starter.Samples()) {
		assert.False(t, seen[triage.Normalize(text)], text)
		seen[triage.Normalize(text)] = true
	}
}
