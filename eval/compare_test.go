package eval

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStatisticsMatchSciPy(t *testing.T) {
	a, b := Sample{0.78, 0.76, 0.79}, Sample{0.74, 0.75, 0.71, 0.73}
	assert.InDelta(t, 0.0379458, a.Margin(), 1e-6)
	assert.InDelta(t, 0.0085543, a.ChanceOfLead(b), 1e-6)
	assert.InDelta(t, 1-0.0085543, b.ChanceOfLead(a), 1e-6)
	assert.InDelta(t, 1, Sample{1, 1}.ChanceOfLead(Sample{1, 1}), 0)
}

func TestASettingIsPickedByItsMeanOnDevAlone(t *testing.T) {
	trial := func(setting string, dev, test float64) Trial {
		return Trial{Entry: "plain", Setting: setting, Dev: dev, Test: map[string]Measures{"served": {F1: test}}}
	}
	standings := Standings([]Trial{trial("lucky", 0.9, 1), trial("lucky", 0.3, 1), trial("steady", 0.7, 0.4), trial("steady", 0.7, 0.6)})
	assert.Len(t, standings, 1)
	assert.Equal(t, Sample{0.4, 0.6}, standings[0].Sample("served", F1))
}
