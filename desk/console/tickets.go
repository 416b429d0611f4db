package console

import (
	"context"
	"slices"
	"time"

	"kwanza/desk"
	"kwanza/triage"
)

// queuePace bounds how long an emergency waits to be shown while other tickets keep changing.
const queuePace = 250 * time.Millisecond

type (
	listing struct {
		State     desk.State `json:"state" enum:"waiting,held,answered,closed" doc:"Default: waiting."`
		Queue     string     `json:"queue"`
		Escalated bool       `json:"escalated" doc:"Only what is past its deadline, or waits where no agent serves."`
		After     string     `json:"after" doc:"The more of the page before."`
	}
	oneTicket struct {
		ID int64 `path:"id" json:"-"`
	}
	seenTicket struct {
		oneTicket
		Seen int `json:"seen" doc:"The ticket's count of messages, as last read. If another has come since, nothing is done."`
	}
	reading struct {
		oneTicket
		Skip int `json:"skip" doc:"Leaves out this many of the newest entries."`
	}
	reply struct {
		seenTicket
		desk.Draft
	}
	remark struct {
		oneTicket
		desk.Draft
	}
	transfer struct {
		oneTicket
		Queue string `json:"queue"`
	}
	lowering struct {
		seenTicket
		Urgency triage.Urgency `json:"urgency"`
	}
	correction struct {
		oneTicket
		Key string `json:"key" doc:"That of a message in the conversation."`
		triage.Truth
	}
)

// choices are what a transfer and a correction can name.
type choices struct {
	Queues  []string `json:"queues"`
	Intents []string `json:"intents"`
}

// alerts are the unanswered emergencies that are the reader's, or could be.
type alerts struct {
	Waiting int `json:"waiting"`
	// Tickets are the reader's own, and the first of those that wait.
	Tickets []*desk.Ticket `json:"tickets"`
}

func (c *console) ticketRoutes() []*route {
	const one = "/desk/tickets/{id}"
	d := c.Desk
	byID := func(act func(context.Context, account, int64) (*desk.Ticket, error)) func(context.Context, account, oneTicket) (*desk.Ticket, error) {
		return func(ctx context.Context, who account, in oneTicket) (*desk.Ticket, error) {
			return act(ctx, who, in.ID)
		}
	}
	return []*route{
		view("tickets", "/desk/tickets", agents, "List tickets, the most urgent first",
			func(ctx context.Context, who account, in listing) (*desk.Page, error) {
				return d.List(ctx, who, desk.Listing{State: in.State, Queue: in.Queue, Escalated: in.Escalated, After: in.After})
			}).inTab("Queue").live(queuePace),
		view("ticket", one, agents, "Read a ticket's conversation",
			func(ctx context.Context, who account, in reading) (*desk.Conversation, error) {
				return d.Conversation(ctx, who, in.ID, in.Skip)
			}).live(queuePace),
		view("alerts", "/desk/alerts", agents, "List the unanswered emergencies", c.alerts),
		view("choices", "/desk/choices", agents, "List the queues and the intents",
			func(ctx context.Context, _ account, _ nothing) (choices, error) {
				queues, err := d.Queues(ctx)
				return choices{queues, slices.Sorted(slices.Values(d.Settings().Policy().Intents))}, err
			}),

		action("next", "/desk/next", agents, "Take the most urgent ticket",
			func(ctx context.Context, who account, _ nothing) (*desk.Ticket, error) { return d.Next(ctx, who) },
		).on("tickets").thenTo(func(from *page, out any) string { return from.PathOf("ticket", out.(*desk.Ticket).ID) }),
		action("heartbeat", "/desk/heartbeat", agents, "Renew the leases of all that the account holds",
			func(ctx context.Context, who account, _ nothing) (nothing, error) {
				return nothing{}, d.Heartbeat(ctx, who)
			}),
		action("claim", one+"/claim", agents, "Take a ticket", byID(d.Claim)).on("ticket"),
		action("take-over", one+"/take-over", supervisors, "Take a ticket from its holder", byID(d.TakeOver)).on("ticket"),
		action("release", one+"/release", agents, "Give a ticket back", byID(d.Release)).on("ticket").then("tickets"),
		action("reopen", one+"/reopen", agents, "Reopen a ticket", byID(d.Reopen)).on("ticket"),
		action("reply", one+"/reply", agents, "Answer by SMS",
			func(ctx context.Context, who account, in reply) (*desk.Ticket, error) {
				return d.Reply(ctx, who, in.ID, in.Seen, in.Draft)
			}).on("ticket"),
		action("remark", one+"/note", agents, "Leave a note for colleagues",
			func(ctx context.Context, who account, in remark) (*desk.Ticket, error) {
				return d.Note(ctx, who, in.ID, in.Draft)
			}).on("ticket"),
		action("transfer", one+"/transfer", agents, "Move a ticket to another queue",
			func(ctx context.Context, who account, in transfer) (*desk.Ticket, error) {
				return d.Transfer(ctx, who, in.ID, in.Queue)
			}).on("ticket").then("tickets"),
		action("lower", one+"/lower", agents, "Lower a ticket's urgency, without saying that the model was wrong",
			func(ctx context.Context, who account, in lowering) (*desk.Ticket, error) {
				return d.Lower(ctx, who, in.ID, in.Seen, in.Urgency)
			}).on("ticket"),
		action("close", one+"/close", agents, "Close a ticket",
			func(ctx context.Context, who account, in seenTicket) (*desk.Ticket, error) {
				return d.Close(ctx, who, in.ID, in.Seen)
			}).on("ticket").then("tickets"),
		action("correct", one+"/correct", agents, "Correct or confirm a message's intent or urgency",
			func(ctx context.Context, who account, in correction) (*desk.Ticket, error) {
				return d.Correct(ctx, who, in.ID, in.Key, in.Truth)
			}).on("ticket").thenTo(backToCorrected),
	}
}

// backToCorrected keeps showing that message. The ticket's cause is not named, so that a new one can take its place.
// A correction can also move the ticket out of the reader's queues.
func backToCorrected(from *page, out any) string {
	ticket := out.(*desk.Ticket)
	if !desk.Sees(from.Who, ticket.Queue) {
		return from.Path("tickets")
	}
	if key := from.request.PostForm.Get("key"); key != ticket.Cause {
		return from.Path("ticket") + "?about=" + key
	}
	return from.Path("ticket")
}

func (c *console) alerts(ctx context.Context, who account, _ nothing) (alerts, error) {
	first, err := c.Desk.List(ctx, who, desk.Listing{})
	if err != nil {
		return alerts{}, err
	}
	calm := func(t *desk.Ticket) bool { return t.Urgency != triage.Emergency || !t.Unanswered() }
	return alerts{first.Counts.Sum("", triage.Emergency).Waiting, slices.DeleteFunc(slices.Concat(first.Mine, first.Tickets), calm)}, nil
}
