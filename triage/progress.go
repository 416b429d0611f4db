package triage

import "time"

// State is how far a reply has come.
//
//	waiting ──> sending ──> sent ──> delivered or undelivered
//	  │  ^       │  │
//	  │  └───────┘  └─> doubtful ──> any of those above, if the provider reports on it
//	  └─────────────┴─> failed
type State string

// The states.
const (
	// Waiting is before the first try, and after one that the provider surely did not take.
	Waiting State = "waiting"
	Sending State = "sending"
	// Doubtful means that the provider may or may not have taken it. It is never tried again.
	Doubtful State = "doubtful"
	// Failed means that it was not sent, and will not be.
	Failed      State = "failed"
	Sent        State = "sent"
	Delivered   State = "delivered"
	Undelivered State = "undelivered"
)

// Progress is the event on kwanza.sent.<key>: the latest word on a reply. It holds no number and no text.
type Progress struct {
	Key   string `json:"key"`
	State State  `json:"state"`
	// Cause says why it waits, failed or is doubtful.
	Cause      string `json:"cause,omitzero"`
	ID         Scalar `json:"id,omitzero"`
	InReplyTo  Scalar `json:"in_reply_to,omitzero"`
	Gateway    string `json:"gateway,omitzero"`
	ProviderID string `json:"provider_id,omitzero"`
	// ResentAs is the key of the reply that a person has sent in its place.
	ResentAs  string    `json:"resent_as,omitzero"`
	Tries     int       `json:"tries"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}
