package train

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kwanza/eval"
	"kwanza/models/dataset"
)

// classifyDomains trains one of Ding et al.'s classifiers, and scores it on dev and test with each domain given.
func (r *noteRun) classifyDomains(ctx context.Context, test []dataset.Document) (onDev, onTest eval.Scores, _ error) {
	groups := []string{""}
	if r.Recipe.Classifier == Separate {
		groups = r.labels.Domains
	}
	passages := passagesOf(r.Train)
	sets := [][]dataset.Document{passages, r.augmented(passages), passagesOf(r.Dev), passagesOf(test)}
	task := intentTask{slices.Repeat([]float32{1}, len(r.labels.Sentiments)+1)}
	var outcomes [2][]eval.Outcome
	for _, domain := range groups {
		r.close()
		if err := r.loadEncoder(ctx); err != nil {
			return onDev, onTest, err
		}
		rows := make([][]row, len(sets))
		for i, set := range sets {
			var err error
			if rows[i], err = r.sentimentRows(set, domain); err != nil {
				return onDev, onTest, err
			}
		}
		// A domain that dev lacks has its weights checked on its own training sentences.
		dev := rows[2]
		if len(dev) == 0 {
			dev = rows[0]
		}
		st, err := r.stageOf(task, slices.Concat(rows[0], rows[1]), len(rows[0]), dev[:min(len(dev), mostChecked)])
		if err = cmp.Or(err, r.schedule(st)); err != nil {
			return onDev, onTest, err
		}
		addClassifier(r.checkpoint, r.labels.Sentiments, random(r.Seed, forHead))
		_, err = r.fit(ctx, st)
		for i := 0; i < len(outcomes) && err == nil; i++ {
			var more []eval.Outcome
			more, err = r.classifyRows(ctx, task, rows[2+i])
			outcomes[i] = append(outcomes[i], more...)
		}
		if err != nil {
			return onDev, onTest, err
		}
	}
	return eval.Score(outcomes[0]), eval.Score(outcomes[1]), nil
}

// sentimentRows has a row for each sentiment of a domain, or of any. As in the paper, a long passage is cut short.
func (r *noteRun) sentimentRows(passages []dataset.Document, domain string) (rows []row, _ error) {
	frame := r.tokenizer.Frame()
	for _, passage := range passages {
		for _, s := range passage.Sentiments {
			if domain != "" && s.Domain != domain {
				continue
			}
			sentence, _, err := r.tokenizer.Pieces(passage.Text)
			name, _, nameErr := r.tokenizer.Pieces(strings.ToLower(s.Domain))
			if err = cmp.Or(err, nameErr); err != nil {
				return nil, err
			}
			end := frame[1:]
			if r.Recipe.Classifier == Paired {
				end = slices.Concat(end, name[:min(len(name), r.Window/2)], end)
			}
			class := slices.Index(r.labels.Sentiments, s.Sentiment)
			if class < 0 {
				class = len(r.labels.Sentiments)
			}
			rows = append(rows, row{slices.Concat(frame[:1], sentence[:min(len(sentence), r.Window-1-len(end))], end), []int32{int32(class)}})
		}
	}
	return rows, nil
}

func (r *noteRun) classifyRows(ctx context.Context, task intentTask, rows []row) (outcomes []eval.Outcome, _ error) {
	if len(rows) == 0 {
		return nil, nil
	}
	batches := inOrderOfLength(rows, usualNoteBatch)
	s, err := newSession(r.checkpoint, inputsOf(batches))
	if err != nil {
		return nil, err
	}
	defer s.close()
	return task.classify(ctx, s, batches)
}
