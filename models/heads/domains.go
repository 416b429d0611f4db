package heads

import (
	"math"

	"kwanza/triage"
)

// findSentiments has each domain average the tokens' logits, by how much it attends to each.
func (h *Heads) findSentiments(w Window, tokens [][]float32, offset int) (sentiments []triage.Sentiment) {
	logits := make([]float32, 1+len(h.Labels.Sentiments))
	for d, domain := range h.Labels.Domains {
		at := offset + d*h.Labels.DomainFeatures()
		most := tokens[0][at]
		for _, features := range tokens {
			most = max(most, features[at])
		}
		var total float32
		clear(logits)
		for _, features := range tokens {
			attention := float32(math.Exp(float64(features[at] - most)))
			total += attention
			for class := range logits {
				logits[class] += (features[at+1+class] - logits[class]) * attention / max(total, math.SmallestNonzeroFloat32)
			}
		}
		if label, probability := likeliest(logits); probability >= h.Thresholds.Sentiment {
			sentiments = append(sentiments, triage.Sentiment{Domain: domain, Sentiment: h.Labels.Sentiments[label], Span: w.Text(), Score: probability})
		}
	}
	return sentiments
}
