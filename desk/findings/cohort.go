package findings

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"kwanza/desk/store"
)

// Cohort yields the patients whom a query selects, in the order of their ids,
// as the index stood when it began. It ends after an error.
func (x *Index) Cohort(ctx context.Context, query Query) iter.Seq2[Member, error] {
	return stream(
		func() ([]selected, error) { return x.selectAll(ctx, query) },
		func(patient selected) (Member, error) { return x.memberOf(ctx, patient) })
}

// selected is a member whose evidence has yet to be read.
type selected struct {
	patient  string
	keys     []string
	criteria []criterion
}

// notesByPatient holds the keys of some results for each patient.
type notesByPatient map[string][]string

func (x *Index) selectAll(ctx context.Context, query Query) ([]selected, error) {
	criteria, err := query.criteria(ctx, x.db)
	if err != nil {
		return nil, err
	}
	var cohort notesByPatient
	if err := x.db.Read(ctx, func(tx *store.Tx) (err error) {
		first, last := query.days()
		cohort, err = search{tx, first, last}.meeting(ctx, criteria)
		return err
	}); err != nil {
		return nil, fmt.Errorf("select the cohort: %w", err)
	}
	var all []selected
	for _, patient := range slices.Sorted(maps.Keys(cohort)) {
		keys := slices.Compact(slices.Sorted(slices.Values(cohort[patient])))
		all = append(all, selected{patient, keys, criteria})
	}
	return all, nil
}

// search looks through the current notes of some days. It asks one plain question at a
// time and joins the answers itself, which leaves a planner no slow join to choose.
type search struct {
	tx                *store.Tx
	firstDay, lastDay int
}

// meeting returns the patients who meet all criteria, with the notes that show it.
func (s search) meeting(ctx context.Context, criteria []criterion) (notesByPatient, error) {
	var cohort notesByPatient
	for _, c := range criteria {
		if c.isLack() {
			continue
		}
		shown, err := s.notesWith(ctx, c.shown)
		if err != nil {
			return nil, err
		}
		if cohort == nil {
			cohort = shown
			continue
		}
		maps.DeleteFunc(cohort, func(patient string, _ []string) bool { return shown[patient] == nil })
		cohort.addEvidence(shown)
	}
	if cohort == nil {
		var err error
		if cohort, err = s.everyone(ctx); err != nil {
			return nil, err
		}
	}
	return cohort, s.applyLacks(ctx, cohort, criteria)
}

func (s search) applyLacks(ctx context.Context, cohort notesByPatient, criteria []criterion) error {
	barred, shown := store.Set{}, store.Set{unreadTerm: true}
	for _, c := range criteria {
		if c.isLack() {
			maps.Copy(barred, c.barred)
			maps.Copy(shown, c.shown)
		}
	}
	if len(barred) == 0 {
		return nil
	}
	ruledOut, err := s.notesWith(ctx, barred)
	if err != nil {
		return err
	}
	for patient := range ruledOut {
		delete(cohort, patient)
	}
	maps.DeleteFunc(shown, func(term string, _ bool) bool { return barred[term] })
	evidence, err := s.notesWith(ctx, shown)
	cohort.addEvidence(evidence)
	return err
}

func (n notesByPatient) addEvidence(more notesByPatient) {
	for patient, keys := range n {
		n[patient] = append(keys, more[patient]...)
	}
}

func (s search) notesWith(ctx context.Context, terms store.Set) (notesByPatient, error) {
	type row struct{ patient, key string }
	rows, err := store.Select(ctx, s.tx, func(r *row) []any { return []any{&r.patient, &r.key} }, `
		SELECT (SELECT in_full FROM note_patients WHERE patient = note_results.patient), key FROM note_results
		WHERE is_current AND day BETWEEN $1 AND $2
		AND key IN (SELECT key FROM note_terms WHERE term IN (SELECT key FROM json_each($3)))`, s.firstDay, s.lastDay, terms)
	found := notesByPatient{}
	for _, row := range rows {
		found[row.patient] = append(found[row.patient], row.key)
	}
	return found, err
}

func (s search) everyone(ctx context.Context) (notesByPatient, error) {
	patients, err := store.Column[string](ctx, s.tx, `
		SELECT in_full FROM note_patients
		WHERE patient IN (SELECT patient FROM note_results WHERE is_current AND day BETWEEN $1 AND $2)`, s.firstDay, s.lastDay)
	found := notesByPatient{}
	for _, patient := range patients {
		found[patient] = nil
	}
	return found, err
}
