// Package erase removes a person from the streams and the database, and searches for what is left.
// A journal lists each erasure, so that one which was interrupted, or which a restore has undone, is applied again.
package erase

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"kwanza/consumer/broker"
	"kwanza/desk"
	"kwanza/desk/findings"
	"kwanza/gateway/sms"
)

// Person is whom to erase: a sender, a patient or both.
type Person struct {
	// Sender is a phone number in any spelling that Region can read, or else is matched as it is.
	Sender string
	Region sms.Region
	// Patient is as their notes name them.
	Patient string
}

func (p Person) sender() string {
	sender, _ := p.Region.Person(p.Sender)
	return sender
}

// Holdings are what is stored of a person.
type Holdings struct {
	// Events counts by stream, and Entries the messages, replies and notes in their tickets.
	Events  map[string]int
	Entries int
	Results []findings.Trace
}

// Search is a person whom an Eraser has looked for.
type Search struct {
	Holdings
	eraser *Eraser
	person Person
	roster *roster
	trail  *broker.Trail
	clues  *clues
}

// Find reads every stream for a person, and changes nothing.
func (e *Eraser) Find(ctx context.Context, person Person) (*Search, error) {
	if person.sender() == "" && person.Patient == "" {
		return nil, errors.New("name a sender, or a patient with --patient")
	}
	if person.sender() != "" && desk.IsWithheld(person.sender()) {
		return nil, errors.New("that stands for every withheld number, and so for no one person")
	}
	j, _, err := readJournal(e.journal)
	if err != nil {
		return nil, err
	}
	anyTime := time.Now().AddDate(1, 0, 0) // the erasure's own time is set once it is recorded
	s := &Search{eraser: e, person: person, roster: j.of(person, anyTime).roster(), clues: cluesTo(person)}
	s.trail = e.trail(s.roster)
	s.trail.OnText = s.clues.addText
	if person.sender() != "" {
		s.trail.AddSender(person.sender())
	}
	if s.Entries, s.Results, err = e.rowsOf(ctx, s.roster); err != nil {
		return nil, err
	}
	s.Events = s.trail.Counts
	return s, s.trail.Follow(ctx)
}

// Outcome is what an erasure has left.
type Outcome struct {
	ID string
	// Journal is the file that lists it, and Searched names the places that were searched for remnants.
	Journal  string
	Searched []string
	// Returned are the remnants that a stream or table still gives out. InFiles are those that can be read from disk.
	Returned, InFiles []Remnant
}

// Erase records the erasure, carries it out with any that were interrupted, and searches for remnants. It closes the Eraser.
func (s *Search) Erase(ctx context.Context) (o Outcome, err error) {
	e, at := s.eraser, time.Now()
	if s.trail.Latest.After(at) { // the server's clock is ahead
		at = s.trail.Latest
	}
	j, err := recordErasure(ctx, e.journal, s.person, at)
	if err != nil {
		return o, fmt.Errorf("record the erasure in %s: %w", e.journal, err)
	}
	o.ID, o.Journal = j.erasures[0].ID, e.journal
	*s.roster = *j.roster() // in place, since the trail holds it too
	if err = e.apply(ctx, j, s.roster, s.trail); err == nil {
		_, err = e.finish(ctx)
	}
	if err != nil {
		return o, fmt.Errorf("erasure %s is recorded, and not finished: %w\nErase again, or run `kwanza erase --resume`; the server's next start also finishes it", o.ID, err)
	}
	err = s.findRemnants(ctx, &o)
	return o, err
}

// findRemnants reads the files last, once they are scrubbed and closed.
func (s *Search) findRemnants(ctx context.Context, o *Outcome) (err error) {
	e := s.eraser
	o.Searched = []string{"the streams"}
	if o.Returned, err = s.clues.searchStreams(ctx, e.Broker); err != nil {
		return err
	}
	if e.DB != nil {
		rows, err := s.clues.searchTables(ctx, e.DB)
		o.Returned, o.Searched = append(o.Returned, rows...), append(o.Searched, "the tables")
		if err != nil {
			return err
		}
	}
	scrubErr := e.scrubAndClose(ctx)
	o.Searched = append(o.Searched, e.files...)
	o.InFiles, err = s.clues.searchFiles(ctx, e.files, o.Returned, e.running)
	return errors.Join(scrubErr, err)
}

// Resume finishes the erasures that were interrupted, or that a restore has undone, and returns how many. It closes the Eraser.
func (e *Eraser) Resume(ctx context.Context) (int, error) {
	if _, err := os.Stat(e.journal); err != nil { // a wrong path would pass for an empty list
		return 0, fmt.Errorf("%w\nName the list of erasures with --erasures. If nobody was ever erased there is none, and nothing to resume", err)
	}
	finished, err := e.finish(ctx)
	if err != nil {
		return finished, err
	}
	return finished, e.scrubAndClose(ctx)
}

func (e *Eraser) scrubAndClose(ctx context.Context) error {
	defer e.Close()
	if e.running {
		return e.scrubDatabase(ctx, quickRewrite)
	}
	return errors.Join(e.scrubDatabase(ctx, math.MaxInt64), e.Broker.Scrub(ctx))
}
