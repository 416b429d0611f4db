// Package queue simulates agents who answer messages, the most urgent first and then the oldest,
// to tell how long messages wait and how many agents are enough.
//
// Inside, a moment is a Unix time and a length of time is in seconds, both as float64.
package queue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwanza/triage"
)

// Plan is who answers, how fast, and what they aim for.
type Plan struct {
	Staffing Staffing
	Handling Handling
	Targets  []Target
	// Zone is where the staffing's hours are told. Default: UTC.
	Zone *time.Location
	// Load, if above 0, replaces the messages' times. They then come at random, evenly round
	// the clock, and bring this share of the work that the agents can do in a day.
	Load float64
	// Draws is the least number of messages to answer. Default: a million under a Load, and otherwise 50,000.
	Draws int
	// Seed fixes the handling times, and the arrivals under Load.
	Seed uint64
}

func (p Plan) check() error {
	switch {
	case len(p.Staffing.teams) == 0:
		return errors.New("waiting times need a number of agents, such as --agents 4")
	case p.Handling == Handling{}:
		return errors.New("waiting times need the mean time that a message takes, such as --handling 4m")
	case p.Load != 0 && !withinLoad(p.Load):
		return errLoad
	}
	return nil
}

var errLoad = errors.New("--load takes a share of the agents' time from 0.1% to 500%, such as 95% or 0.95")

func withinLoad(load float64) bool { return 0.001 <= load && load <= 5 }

// ParseLoad reads the value of --load: "95%" or "0.95".
func ParseLoad(spec string) (float64, error) {
	if percent, is := strings.CutSuffix(spec, "%"); is {
		spec = percent + "e-2"
	}
	load, err := strconv.ParseFloat(spec, 64)
	if err != nil || !withinLoad(load) {
		return 0, errLoad
	}
	return load, nil
}

// Handling is the mean time that an agent spends on a message of each urgency.
type Handling struct {
	// means starts with that of the urgencies that have none of their own.
	means [triage.Emergency + 1]time.Duration
}

// ParseHandling reads the value of --handling: "4m", or "3m,emergency=10m".
func ParseHandling(spec string) (Handling, error) {
	var h Handling
	for part := range strings.SplitSeq(spec, ",") {
		if err := h.add(part); err != nil {
			return Handling{}, fmt.Errorf("--handling %q: %w", spec, err)
		}
	}
	if h.means[0] == 0 && slices.Contains(h.means[triage.Low:], 0) {
		return Handling{}, fmt.Errorf("--handling %q: give a time for the other urgencies too, as in 3m,emergency=10m", spec)
	}
	return h, nil
}

func (h *Handling) add(part string) (err error) {
	var urgency triage.Urgency
	if name, length, found := strings.Cut(part, "="); found {
		if urgency, err = triage.ParseUrgency(strings.TrimSpace(name)); err != nil {
			return err
		}
		part = length
	}
	mean, err := time.ParseDuration(strings.TrimSpace(part))
	switch {
	case err != nil || mean < time.Millisecond || mean > hoursADay*time.Hour:
		return errors.New("give a time from 1ms to 24h, as in 4m or 3m,emergency=10m")
	case h.means[urgency] != 0:
		return fmt.Errorf("it has two times for %s messages", cmp.Or(urgency.String(), "all"))
	}
	h.means[urgency] = mean
	return nil
}

// String returns the times as --handling takes them.
func (h Handling) String() string {
	var parts []string
	if h.means[0] != 0 {
		parts = append(parts, brief(h.means[0]))
	}
	for _, urgency := range triage.Urgencies {
		if h.means[urgency] != 0 {
			parts = append(parts, urgency.String()+"="+brief(h.means[urgency]))
		}
	}
	return strings.Join(parts, ",")
}

func (h Handling) mean(urgency triage.Urgency) float64 {
	return cmp.Or(h.means[urgency], h.means[0], h.means[triage.Normal]).Seconds()
}

// Target asks that a Share of the messages of an Urgency be taken up Within a time.
type Target struct {
	// Urgency is zero for all messages.
	Urgency triage.Urgency
	Share   float64
	Within  time.Duration
}

// ParseTarget reads a value of --target: "emergency=90%/5m", or "all=80%/1h".
func ParseTarget(spec string) (Target, error) {
	name, goal, _ := strings.Cut(spec, "=")
	percent, length, _ := strings.Cut(goal, "%/")
	// Dividing by 100 would round twice, and 999 of 1,000 would then miss 99.9%.
	share, shareErr := strconv.ParseFloat(strings.TrimSpace(percent)+"e-2", 64)
	within, withinErr := time.ParseDuration(strings.TrimSpace(length))
	if shareErr != nil || withinErr != nil || share < 0.01 || share > 1 || within < 0 {
		return Target{}, fmt.Errorf("--target %q: give an urgency, a share from 1%% to 100%% and a time, as in emergency=90%%/5m", spec)
	}
	name = strings.TrimSpace(name)
	urgency, err := triage.ParseUrgency(name)
	if err != nil && name != "all" {
		return Target{}, fmt.Errorf("--target %q: %w, or all", spec, err)
	}
	return Target{urgency, share, within}, nil
}

// String returns the target as --target takes it.
func (t Target) String() string {
	return fmt.Sprintf("%s=%.10g%%/%s", cmp.Or(t.Urgency.String(), "all"), 100*t.Share, brief(t.Within))
}

// brief writes 1h0m0s as 1h.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
