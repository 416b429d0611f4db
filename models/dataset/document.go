package dataset

import "kwanza/triage"

// Document is a labelled note, or a part of one.
type Document struct {
	ID   string
	Text string
	// Of an entity only ID, Type and Span count, and a discontinuous one spans all of its fragments.
	// A sentiment that its file gives no span spans the whole text.
	triage.Findings
	// HasEntities, HasRelations and HasSentiments say what the document was labelled for. Only then does a lack mean "none".
	HasEntities, HasRelations, HasSentiments bool
}
