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

func sizeOf(t *testing.T, folder fs.FS) (size int64) {
	entries, err := fs.ReadDir(folder, ".")
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		size += info.Size()
	}
	return size
}

func TestTheStarterIsSmallAndFitsItsData(t *testing.T) {
	assert.LessOrEqual(t, sizeOf(t, starter.Model()), int64(30e6))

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
