package triage

import (
	"encoding/json/v2"
	"strconv"
	"time"

	"kwanza/triage/prose"
)

// Entity is a mention of something in a text. Entities may lie within each other.
type Entity struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	prose.Span
	Text  string  `json:"text"`
	Score float64 `json:"score"`
	prose.Context
	Code Code `json:"code,omitzero"`
}

// EntityID names the entity at an index of [Findings.Entities], as brat would.
func EntityID(index int) string { return "T" + strconv.Itoa(index+1) }

// Code is a concept of a terminology, as FHIR's Coding spells it.
type Code struct {
	System  string `json:"system"`
	Code    string `json:"code"`
	Display string `json:"display"`
}

// Relation leads from the entity with the ID Head to that with the ID Tail.
type Relation struct {
	Type  string  `json:"type"`
	Head  string  `json:"head"`
	Tail  string  `json:"tail"`
	Score float64 `json:"score"`
}

// Sentiment is what a sentence says of one risk domain.
type Sentiment struct {
	Domain    string `json:"domain"`
	Sentiment string `json:"sentiment"`
	prose.Span
	Score float64 `json:"score"`
}

// Findings are what a text holds, each kind in the order of the text.
type Findings struct {
	Entities   []Entity    `json:"entities"`
	Relations  []Relation  `json:"relations"`
	Sentiments []Sentiment `json:"sentiments"`
}

// Enriched is the event on kwanza.enriched.<queue>.<urgency>.<key>.
type Enriched struct {
	Note
	Key     string  `json:"key"`
	Queue   string  `json:"queue"`
	Urgency Urgency `json:"urgency"`
	Reason  string  `json:"reason"`
	// Unread marks a note that the model failed on. Its lack of findings means nothing.
	Unread bool `json:"unread,omitzero"`
	Findings
	Model  string `json:"model"`
	Policy string `json:"policy"`
	// AcceptedAt is when the stream took the note. It orders events that nothing else does.
	AcceptedAt  time.Time `json:"accepted_at,omitzero"`
	ProcessedAt time.Time `json:"processed_at"`
	// Part and Parts are set on the last part of a result that is stored in several.
	Part  int `json:"part,omitzero"`
	Parts int `json:"parts,omitzero"`
}

// Encode returns the result as one line of JSON.
func (e *Enriched) Encode() ([]byte, error) { return json.Marshal(e, Lenient) }
