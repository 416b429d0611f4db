package triage_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage"
)

func TestEventsAreReadAsGatewaysWriteThem(t *testing.T) {
	for event, want := range map[string]triage.Message{
		`{"from":"a","text":""}`:                          {From: "a"},
		`{"id":17,"from":254700000001,"text":5}`:          {ID: "17", From: "254700000001", Text: "5"},
		`{"id":null,"from":"a","text":"x","new":[1]}`:     {From: "a", Text: "x"},
		"{\"from\":\"a\",\"text\":\"x\xffy\\ud800\"}":     {From: "a", Text: "x\uFFFDy\uFFFD"},
		`{"from":"a","text":"x","meta":{"n":1.10}}`:       {From: "a", Text: "x", Meta: jsontext.Value(`{"n":1.10}`)},
		`{"from":"a","text":"x","received_at":"3/5 9am"}`: {From: "a", Text: "x", ReceivedAt: jsontext.Value(`"3/5 9am"`)},
	} {
		got, err := triage.DecodeMessage([]byte(event))
		require.NoError(t, err, event)
		assert.Equal(t, want, got)
	}
}

func TestAnUndecodableEventsErrorNamesTheFaultAndQuotesNothing(t *testing.T) {
	for event, want := range map[string]string{
		`secret`:                                 "not valid JSON, at byte 0",
		`["secret"]`:                             "not a JSON object",
		`{"from":"secret"}`:                      `"text" is missing`,
		`{"text":"secret"}`:                      `"from" is missing`,
		`{"from":"a","text":{"secret":1}}`:       `"text" must be a string`,
		`{"meta":` + strings.Repeat("[", 10_000): "the JSON nests deeper than the limit of 10000 levels",
		strings.Repeat("secret", 11_000):         "the event is 66000 bytes; the limit is 65536",
	} {
		_, err := triage.DecodeMessage([]byte(event))
		assert.EqualError(t, err, want)
	}
}

func TestKeyIsSharedOnlyByARetry(t *testing.T) {
	sent := triage.Message{ID: "1", From: "a", Text: "habari"}
	retry := sent
	retry.ReceivedAt = jsontext.Value(`"later"`)
	// Stored results are found by their keys, so the hash can never change.
	assert.Equal(t, "30f9a78bffc2e4f0adca412790b6f3ff", sent.Key("stream-1"))
	assert.Equal(t, sent.Key("stream-1"), retry.Key("stream-2"))

	keys := map[string]bool{sent.Key(""): true}
	for origin, other := range map[string]triage.Message{
		"other sender":   {ID: "1", From: "b", Text: "habari"},
		"reused id":      {ID: "1", From: "a", Text: "damu"},
		"fresh run":      {ID: "1", From: "a", Text: "habari", Run: "2"},
		"shifted fields": {ID: "1h", From: "a", Text: "abari"},
		"no id":          {From: "a", Text: "habari"},
		"no id, again":   {From: "a", Text: "habari"},
	} {
		assert.NotContains(t, keys, other.Key(origin), origin)
		keys[other.Key(origin)] = true
	}
}

func TestNormalizeIgnoresHowATextWasTyped(t *testing.T) {
	for _, typed := range []string{"NINA Homa", " nina\t\r\nhoma ", "nina\x00homa", "nina\xffhoma", "ni\u200bna homa", "ｎｉｎａ\u00a0homa"} {
		assert.Equal(t, "nina homa", triage.Normalize(typed), "%q", typed)
	}
}

func TestAnyTextComesBackInItsResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := triage.Message{From: "a", Text: rapid.String().Draw(t, "text")}
		data, err := (&triage.Result{Message: sent}).Encode()
		require.NoError(t, err)
		got, err := triage.DecodeMessage(data)
		require.NoError(t, err)
		assert.Equal(t, sent, got)
	})
}

func FuzzADecodedEventHasAValidResult(f *testing.F) {
	f.Add([]byte(`{"id":1,"from":"a","text":"x\u0000","meta":{"county":"Kilifi","a":1,"a":2}}`))
	f.Add([]byte("{\"from\":\"a\",\"text\":\"\xff\",\"meta\":\n[\"\xff\"]}"))
	f.Fuzz(func(t *testing.T, event []byte) {
		message, err := triage.DecodeMessage(event)
		if err != nil {
			return
		}
		data, err := (&triage.Result{Message: message}).Encode()
		require.NoError(t, err)
		assert.True(t, jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)), "%q", data)
		assert.NotContains(t, string(data), "\n")
	})
}

func FuzzFeedbackSaysTheSameWhenPublishedAgain(f *testing.F) {
	f.Add([]byte(`{"Key":"30F9A78BFFC2E4F0ADCA412790B6F3FF","intent":" fever ","urgency":"High","by":7}`))
	f.Fuzz(func(t *testing.T, event []byte) {
		feedback, err := triage.DecodeFeedback(event)
		if err != nil {
			return
		}
		event, err = json.Marshal(feedback)
		require.NoError(t, err)
		again, err := triage.DecodeFeedback(event)
		require.NoError(t, err)
		assert.Equal(t, feedback, again)
	})
}

func TestAFieldOfMetaIsFoundInAnyCaseAndBestInItsOwn(t *testing.T) {
	m := triage.Message{Meta: []byte(`{"County":"Kilifi","TIER":"gold","tier":"silver"}`)}
	assert.Equal(t, []string{"Kilifi", "silver", ""}, []string{m.MetaField("county"), m.MetaField("tier"), m.MetaField("ward")})
}
