package desk

import (
	"cmp"
	"context"
	"slices"

	"kwanza/desk/accounts"
	"kwanza/desk/store"
	"kwanza/triage"
)

// Count is the tickets of a queue and an urgency.
type Count struct {
	Queue    string         `json:"queue"`
	Urgency  triage.Urgency `json:"urgency"`
	Waiting  int            `json:"waiting"`
	Held     int            `json:"held"`
	Answered int            `json:"answered"`
	Closed   int            `json:"closed"`
	// Unanswered and Escalated are among those that wait or are held.
	Unanswered int `json:"unanswered"`
	Escalated  int `json:"escalated"`
}

// Counts are in the order of their queues' names, and then the most urgent first.
type Counts []Count

// Sum adds up a queue and an urgency. The empty name, or no urgency, means all.
func (counts Counts) Sum(queue string, urgency triage.Urgency) Count {
	sum := Count{Queue: queue, Urgency: urgency}
	for _, c := range counts {
		if cmp.Or(queue, c.Queue) == c.Queue && cmp.Or(urgency, c.Urgency) == c.Urgency {
			sum.Waiting, sum.Held, sum.Answered, sum.Closed = sum.Waiting+c.Waiting, sum.Held+c.Held, sum.Answered+c.Answered, sum.Closed+c.Closed
			sum.Unanswered, sum.Escalated = sum.Unanswered+c.Unanswered, sum.Escalated+c.Escalated
		}
	}
	return sum
}

// Queues names those that have tickets.
func (counts Counts) Queues() (queues []string) {
	for _, c := range counts {
		queues = append(queues, c.Queue)
	}
	return slices.Compact(queues)
}

func countTickets(ctx context.Context, from store.Querier) (Counts, error) {
	sum := func(condition string) string {
		return `, CAST(SUM(CASE WHEN ` + condition + ` THEN count ELSE 0 END) AS BIGINT)`
	}
	return store.Select(ctx, from, func(c *Count) []any {
		return []any{&c.Queue, &c.Urgency, &c.Waiting, &c.Held, &c.Answered, &c.Closed, &c.Unanswered, &c.Escalated}
	}, `SELECT queue, urgency`+sum(`state = 'waiting'`)+sum(`state = 'held'`)+sum(`state = 'answered'`)+sum(`state = 'closed'`)+sum(`unanswered`)+sum(`escalated`)+`
		FROM ticket_counts GROUP BY queue, urgency ORDER BY queue, urgency DESC`)
}

func seenCounts(ctx context.Context, from store.Querier, who *accounts.Account) (Counts, error) {
	counts, err := countTickets(ctx, from)
	return slices.DeleteFunc(counts, func(c Count) bool { return !Sees(who, c.Queue) }), err
}

// Counts returns those of the queues that an account may see. They tell of no person, and so are not audited.
func (d *Desk) Counts(ctx context.Context, who *accounts.Account) (Counts, error) {
	if err := mayWork(who); err != nil {
		return nil, err
	}
	return seenCounts(ctx, d.db, who)
}

// Queues names where a ticket can be transferred to: the routes' queues, and those that accounts serve.
func (d *Desk) Queues(ctx context.Context) ([]string, error) {
	queues := slices.Clone(d.settings.Policy().Queues)
	all, err := accounts.All(ctx, d.db)
	for _, account := range all {
		if !account.Disabled {
			queues = append(queues, account.Queues...)
		}
	}
	slices.Sort(queues)
	return slices.Compact(queues), err
}

// unserved returns the queues in which tickets wait that no agent can see.
func unserved(ctx context.Context, from store.Querier, counts Counts) ([]string, error) {
	all, err := accounts.All(ctx, from)
	return slices.DeleteFunc(counts.Queues(), func(queue string) bool {
		serves := func(a accounts.Account) bool { return a.Is(accounts.Agent) && !a.Invited && a.Serves(queue) }
		return counts.Sum(queue, 0).Waiting == 0 || slices.ContainsFunc(all, serves)
	}), err
}
