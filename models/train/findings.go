package train

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"kwanza/eval"
	"kwanza/models/heads"
	"kwanza/models/network"
)

// The names of the scorers' weights begin with these.
const entityScorer, relationScorer = network.Classifier + ".entities", network.Classifier + ".relations"

// absentDomain is how much a domain counts where a sentence does not speak of it, as most do not.
const absentDomain = 0.3

// findingsTask is the task of all heads for notes at once. An answer is the index of a lesson.
type findingsTask struct {
	labels  heads.Labels
	lessons []lesson
}

// addFindingHeads replaces whatever head a checkpoint has.
func addFindingHeads(checkpoint *network.Checkpoint, labels heads.Labels, rng *rand.Rand) {
	checkpoint.Config.Features = labels.Layout().Features
	addHead(checkpoint, checkpoint.Config.FeaturerShapes(), rng)
	addScorer := func(name string, cues, labels int, none float32) {
		if labels > 0 {
			addHead(checkpoint, network.Shapes{name + ".cues": {cues, heads.Size}, name + ".weight": {labels + 1, heads.Size}, name + ".bias": {labels + 1}}, rng)
			checkpoint.Weights[name+".bias"].Data[0] = none // or the first steps would go to learning that most candidates are nothing
		}
	}
	addScorer(entityScorer, heads.SpanCues, len(labels.Entities), 5)
	addScorer(relationScorer, labels.PairCues(), len(labels.Relations), 3)

	// Every domain begins by reading sentiment alike, so that each learns from the others' sentences.
	features, first := checkpoint.Weights[network.Featurer+".weight"], labels.Layout().Domains
	for row := first; row < checkpoint.Config.Features; row++ {
		if within := (row - first) % labels.DomainFeatures(); within >= 2 {
			copy(features.Row(row), features.Row(first+within))
		}
	}
}

func scorersOf(weight func(name string) []float32) heads.Scorers {
	scorer := func(name string) heads.Scorer {
		return heads.Scorer{Cues: weight(name + ".cues"), Classes: weight(name + ".weight"), Bias: weight(name + ".bias")}
	}
	return heads.Scorers{Entities: scorer(entityScorer), Relations: scorer(relationScorer)}
}

func (t findingsTask) targets(_ *session, b batch, rows, length int) (targets []any) {
	lessons := column(b.answers, func(answer []int32) lesson { return t.lessons[answer[0]] })
	// The room for questions follows from the length alone, since each new shape is compiled anew.
	if classes := len(t.labels.Entities); classes > 0 {
		targets = askAll(column(lessons, lesson.spanQuestions), rows, length, length*min(length/2, 14), heads.SpanCues, classes+1)
	}
	if classes := len(t.labels.Relations); classes > 0 {
		questions := column(lessons, func(l lesson) []question { return l.pairQuestions(t.labels) })
		targets = append(targets, askAll(questions, rows, length, 5*length, t.labels.PairCues(), classes+1)...)
	}
	if domains, classes := len(t.labels.Domains), len(t.labels.Sentiments)+1; domains > 0 {
		wanted := make([]float32, rows*domains*classes)
		for row, l := range lessons {
			for domain := 0; domain < domains && l.HasSentiments; domain++ {
				wanted[(row*domains+domain)*classes] = absentDomain
			}
			for _, s := range l.Sentiments {
				ofDomain := wanted[(row*domains+slices.Index(t.labels.Domains, s.Domain))*classes:]
				ofDomain[0], ofDomain[1+slices.Index(t.labels.Sentiments, s.Sentiment)] = 0, 1
			}
		}
		targets = append(targets, tensors.FromFlatDataAndDimensions(wanted, rows, domains, classes))
	}
	return targets
}

// askAll spells out each row's questions as the weights of its tokens' slots, its cues, and its classes.
// Where they outnumber the room, the last of those whose answer is "none" are left out.
func askAll(questions [][]question, rows, length, room, cues, classes int) []any {
	picks, cued, wanted := make([]float32, rows*room*length*heads.Slots), make([]float32, rows*room*cues), make([]float32, rows*room*classes)
	for row, ofRow := range questions {
		if len(ofRow) > room {
			slices.SortStableFunc(ofRow, func(a, b question) int { return min(b.class, 1) - min(a.class, 1) })
		}
		for i, q := range ofRow[:min(len(ofRow), room)] {
			at := row*room + i
			for slot, r := range q.Ranges {
				for token := r.From; token < r.To; token++ {
					picks[(at*length+token)*heads.Slots+slot] = r.Weight()
				}
			}
			for _, cue := range q.Cues {
				cued[at*cues+cue] = 1
			}
			wanted[at*classes+q.class] = 1
		}
	}
	return []any{
		tensors.FromFlatDataAndDimensions(picks, rows, room, length*heads.Slots),
		tensors.FromFlatDataAndDimensions(cued, rows, room, cues), tensors.FromFlatDataAndDimensions(wanted, rows, room, classes),
	}
}

// loss adds up every answer's. Batches hold about as many tokens each, so a token counts alike in all.
func (t findingsTask) loss(o ops, targets []node) node {
	const tokensPerAnswer = 8
	logits := t.logits(o, targets)
	total := graph.ScalarZero(o.tokens.Graph(), logits[0].DType())
	for i, ofHead := range logits {
		wanted := targets[min(3*i+2, len(targets)-1)]
		total = graph.Add(total, graph.MulScalar(crossEntropy(wanted, ofHead), float64(wanted.Shape().Dim(1))))
	}
	return graph.MulScalar(total, tokensPerAnswer/float64(o.tokens.Shape().Dim(1)))
}

// logits computes, for each head that has labels, what package heads does in serving.
func (t findingsTask) logits(o ops, targets []node) (logits []node) {
	features, layout := network.Features[node](o, o.config), t.labels.Layout()
	rows, length := o.tokens.Shape().Dim(0), o.tokens.Shape().Dim(1)
	part := func(from, to int) node {
		return graph.Slice(features, graph.AxisRange(), graph.AxisRange(), graph.AxisRange(from, to))
	}
	score := func(name string, from, to int) {
		if from < to {
			picks, cues := targets[3*len(logits)], targets[3*len(logits)+1]
			sums := graph.Einsum("bqt,bth->bqh", picks, graph.Reshape(part(from, to), rows, length*heads.Slots, heads.Size))
			hidden := graph.Add(sums, graph.Einsum("bqc,ch->bqh", cues, o.weight(name+".cues")))
			logits = append(logits, o.Dense(graph.MaxScalar(hidden, 0), name))
		}
	}
	score(entityScorer, layout.Entities, layout.Relations)
	score(relationScorer, layout.Relations, layout.Domains)
	if domains := len(t.labels.Domains); domains > 0 {
		byDomain := graph.Transpose(graph.Reshape(part(layout.Domains, layout.Features), rows, length, domains, -1), 1, 2)
		attention := graph.Reshape(graph.SliceAxis(byDomain, 3, graph.AxisRange(0, 1)), rows, domains, 1, length)
		pooled := graph.Einsum("bdqt,bdtc->bdqc", o.attend(attention), graph.SliceAxis(byDomain, 3, graph.AxisRangeToEnd(1)))
		logits = append(logits, graph.Reshape(pooled, rows, domains, -1))
	}
	return logits
}

// score is the F1 of the findings, read as serving reads them.
func (t findingsTask) score(ctx context.Context, s *session, batches []batch) (float64, error) {
	exec, err := s.compile(func(o ops, _ []node) []node { return []node{network.Features[node](o, o.config)} })
	if err != nil {
		return 0, err
	}
	defer exec.Finalize()
	h := heads.Heads{Labels: t.labels, Thresholds: heads.Thresholds{Entity: usualThresholds.Entity, Relation: usualThresholds.Relation}, Scorers: scorersOf(s.weight)}
	var scores eval.NoteScores
	var given []eval.Outcome
	for _, b := range batches {
		outputs, err := s.call(exec, b.inputs, len(b.inputs))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		for row, answer := range b.answers {
			l := t.lessons[answer[0]]
			found := h.Read(l.Window, outputs[0][row*len(outputs[0])/len(b.inputs):])
			addEntities(&scores, l.Document, found)
			given = append(given, givenDomains(l.Sentiments, found.Sentiments)...)
		}
	}
	if len(given) > 0 {
		scores.Scores = new(eval.Score(given))
	}
	return scores.F1(), nil
}

func (findingsTask) describe(score float64) string { return fmt.Sprintf("dev F1 %.3f", score) }
