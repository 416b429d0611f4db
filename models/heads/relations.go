package heads

import (
	"math/bits"

	"kwanza/triage"
)

// The cues of a pair, by the first row of each kind.
const (
	// gaps doubles with each row. Those for a head after its tail follow, and then two for overlaps.
	gaps        = 7
	crowds      = 4
	gapCue      = 0
	overlapCue  = gapCue + 2*gaps
	crowdCue    = overlapCue + 2
	rivalCue    = crowdCue + crowds
	headTypeCue = rivalCue + 4
)

// PairCues counts the cues that a pair of entities can have.
func (l Labels) PairCues() int { return headTypeCue + 2*len(l.Entities) }

// Pairs returns a candidate for each two mentions, in each direction, and which two those are.
func (l Labels) Pairs(mentions []Mention) (candidates []Candidate, ends [][2]int) {
	for i := range mentions {
		for j := range mentions {
			if i != j {
				candidates, ends = append(candidates, l.pair(mentions[i], mentions[j], mentions)), append(ends, [2]int{i, j})
			}
		}
	}
	return candidates, ends
}

func (l Labels) pair(head, tail Mention, all []Mention) Candidate {
	between := Range{min(head.To, tail.To), max(head.From, tail.From)}
	place := gapCue + min(bits.Len(uint(between.length())), gaps-1)
	switch {
	case head.holds(tail.Range):
		between, place = Range{}, overlapCue
	case head.overlaps(tail.Range):
		between, place = Range{}, overlapCue+1
	case head.From > tail.From:
		place += gaps
	}
	// A rival lies between the two, and has the type of one of them.
	crowd, rivals := 0, 0
	for _, other := range all {
		if !between.holds(other.Range) {
			continue
		}
		if crowd++; other.Type == head.Type {
			rivals |= 1
		}
		if other.Type == tail.Type {
			rivals |= 2
		}
	}
	return Candidate{
		[Slots]Range{head.Range, tail.Range, between},
		[]int{place, crowdCue + min(crowd, crowds-1), rivalCue + rivals, headTypeCue + head.Type, headTypeCue + len(l.Entities) + tail.Type},
	}
}

// findRelations scores a relation by the chance that it and both of its entities are right.
func (h *Heads) findRelations(mentions []Mention, running sums) (relations []triage.Relation) {
	pairs, ends := h.Labels.Pairs(mentions)
	h.Relations.answer(pairs, running, h.Thresholds.Relation, func(pair, label int, probability float64) {
		head, tail := ends[pair][0], ends[pair][1]
		if score := probability * mentions[head].score * mentions[tail].score; score >= h.Thresholds.Relation {
			relations = append(relations, triage.Relation{Type: h.Labels.Relations[label], Head: triage.EntityID(head), Tail: triage.EntityID(tail), Score: score})
		}
	})
	return relations
}
