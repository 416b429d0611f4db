package train

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwanza/eval"
)

// Study is every entry, at every setting, with every seed. It knows nothing of the task.
type Study struct {
	Grid  []Setting
	Seeds int
	// Dir keeps the trials that are done, so that a study goes on where it stopped, or can be widened.
	Dir      string
	Progress Progress
}

// entry is a row of the table that a study makes.
type entry struct {
	name string
	// inputs are all that shapes its trials, beside their setting and seed.
	inputs []any
	try    func(ctx context.Context, w *workshop, setting Setting, seed int64) (eval.Trial, error)
}

func entryName(encoder string, recipe fmt.Stringer, encoders int) string {
	if encoders == 1 {
		return recipe.String()
	}
	return encoder + ", " + recipe.String()
}

// inputs are the job's share of an entry's.
func (j *Job) inputs() []any {
	return []any{j.Layers, j.Vocabulary, *cmp.Or(j.Epochs, new(-1)), j.Budget}
}

// summary says what a study's models were, around a description of its data.
func (j *Job) summary(encoders []string, data string) string {
	if len(encoders) == 1 {
		data = "Encoder: " + filepath.Base(encoders[0]) + ". " + data
	}
	if j.Layers > 0 {
		data += fmt.Sprintf(" Only the first %d layers are kept.", j.Layers)
	}
	return data
}

func (s Study) run(ctx context.Context, entries []entry) (trials []eval.Trial, _ error) {
	for i, e := range entries {
		if slices.ContainsFunc(entries[:i], func(other entry) bool { return other.name == e.name }) {
			return nil, fmt.Errorf("two rows would be named %q", e.name)
		}
	}
	w, err := openWorkshop(filepath.Join(s.Dir, "trials"))
	if err != nil {
		return nil, err
	}
	defer w.lock.Close()
	all := len(entries) * len(s.Grid) * s.Seeds
	for _, e := range entries {
		inputs := fingerprint("entry", e.inputs...)
		for _, setting := range s.Grid {
			for seed := int64(1); seed <= int64(s.Seeds); seed++ {
				trial, err := remembered(w, fingerprint("trial", inputs, setting, seed), func() (eval.Trial, error) {
					s.Progress.Stage(fmt.Sprintf("\nTrial %d of %d: %s, %s, seed %d", len(trials)+1, all, e.name, setting, seed))
					trial, err := e.try(ctx, w, setting, seed)
					if err == nil {
						w.discard(ownStage)
					}
					return trial, err
				})
				if err != nil {
					return nil, err
				}
				trial.Entry, trial.Setting, trial.Seed = e.name, setting.String(), seed
				trials = append(trials, trial)
			}
		}
	}
	return trials, nil
}

// discard removes one kind of work, which only saves disk.
func (w *workshop) discard(kind string) {
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), kind+"-") {
			_ = os.Remove(filepath.Join(w.dir, entry.Name()))
		}
	}
}

func (s Setting) String() string {
	var parts []string
	for _, part := range []struct {
		name  string
		value float64
	}{{"batch", float64(s.Batch)}, {"rate", s.Rate}, {"window", float64(s.Window)}} {
		if part.value != 0 {
			parts = append(parts, fmt.Sprint(part.name, " ", part.value))
		}
	}
	if len(parts) == 0 {
		return "defaults"
	}
	return strings.Join(parts, ", ")
}
