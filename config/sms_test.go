package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInRepliesAndGatewaysAreNamedAndNoSecretIsQuoted(t *testing.T) {
	c, err := Parse("k.yaml", []byte(`intents: {bleeding: emergency}
replies:
  danger: {sw: nenda, en: ""}
  intents: {bleding: go}
sms:
  gateways:
    - {name: a, provider: twillio, api_key: hunter2, rate: 0}
    - {name: A, provider: json, url: "https://me:hunter2@example.org"}
webhooks: {name: desk, url: "https://example.org", secret: $DESK, queues: nurses}`))
	require.NoError(t, err)
	mistakes := c.Check([]string{"bleeding"}).Error()
	for _, want := range []string{
		":3: a reply needs words", ":3: list under sensitive", `:4: the model has no intent "bleding"`, `:6: sms needs "region"`, ":7: unknown provider",
		":7: a secret does not belong", ":7: rate", ":8: url must hold no user name or password", ":8: another gateway", `:9: webhook desk: no route leads to queue "nurses"`,
	} {
		assert.Contains(t, mistakes, want)
	}
	assert.NotContains(t, mistakes, "hunter2")
	assert.ErrorContains(t, c.CheckStarterReplies(), "from_starter")
}

func TestOtherWordsMakeAnotherPolicy(t *testing.T) {
	ids := map[string]bool{}
	for _, replies := range []string{"", "{sensitive: [a]}", "{danger: go}", "{danger: run}"} {
		c, err := Parse("k.yaml", []byte(strings.TrimSpace("replies: "+replies)))
		require.NoError(t, err)
		ids[c.Policy().ID] = true
	}
	assert.Len(t, ids, 3)
}
