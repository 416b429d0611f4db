package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

type outboxCommand struct {
	List   outboxList   `cmd:"" default:"withargs" help:"List the replies that need a look: doubtful, failed, undelivered, or waiting for another try."`
	Reply  outboxReply  `cmd:"" help:"Answer a message."`
	Resend outboxResend `cmd:"" help:"Send a reply again, as a new one. Look at the provider's own log first if it is doubtful."`
}

type outboxList struct {
	All    bool        `help:"Also list those that were sent, delivered or resent."`
	JSON   bool        `name:"json" help:"Print each as JSON."`
	Client clientFlags `embed:""`
}

func (c *outboxList) Run(ctx context.Context) error {
	b, err := c.Client.connect()
	if err != nil {
		return err
	}
	defer b.Close()
	replies, err := b.OpenProgress(ctx)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	for p, err := range replies.All(ctx) {
		switch {
		case err != nil || !c.All && (p.ResentAs != "" || slices.Contains([]triage.State{triage.Sending, triage.Sent, triage.Delivered}, p.State)):
		case c.JSON:
			err = printJSON(out, p)
		default:
			if p.ResentAs != "" {
				p.Cause = strings.TrimPrefix(p.Cause+"; resent as "+p.ResentAs, "; ")
			}
			_, err = fmt.Fprintln(out, printable(fmt.Sprintf("%s  %s  %-11s  %s  %s", p.Key, p.UpdatedAt.Format(time.RFC3339), p.State, p.Gateway, p.Cause)))
		}
		if err != nil {
			return cmp.Or(out.Flush(), err)
		}
	}
	return out.Flush()
}

type outboxReply struct {
	Key    string      `arg:"" help:"The message's key."`
	Text   []string    `arg:"" help:"What to say."`
	Client clientFlags `embed:""`
}

func (c *outboxReply) Run(ctx context.Context) error {
	b, err := c.Client.connect()
	if err != nil {
		return err
	}
	defer b.Close()
	result, err := storedUnder[triage.Result](ctx, b, broker.Messages, c.Key)
	if err != nil {
		return err
	}
	return publishReply(ctx, b, triage.Reply{ID: triage.Scalar(rand.Text()), To: result.From, Text: strings.Join(c.Text, " "), InReplyTo: triage.Scalar(result.Key)})
}

type outboxResend struct {
	Key    string      `arg:"" help:"The reply's key."`
	Client clientFlags `embed:""`
}

func (c *outboxResend) Run(ctx context.Context) error {
	b, err := c.Client.connect()
	if err != nil {
		return err
	}
	defer b.Close()
	replies, err := b.OpenProgress(ctx)
	if err != nil {
		return err
	}
	p, err := replies.Get(ctx, c.Key)
	if err = cmp.Or(err, checkResendable(p)); err != nil {
		return err
	}
	reply, err := storedUnder[triage.Reply](ctx, b, broker.Replies, c.Key)
	if err != nil {
		return err
	}
	// The id follows from the key, so two people who resend at once send one SMS.
	reply.ID, reply.ExpiresAt = triage.Scalar("again-"+c.Key), time.Time{}
	if err := publishReply(ctx, b, reply); err != nil {
		return err
	}
	_, err = replies.Update(ctx, c.Key, func(p *triage.Progress) bool { p.ResentAs = reply.Key(); return true })
	return err
}

func storedUnder[Stored any](ctx context.Context, b *broker.Broker, lane *broker.Lane, key string) (stored Stored, _ error) {
	if data, err := b.Result(ctx, lane, key); err != nil || data == nil {
		return stored, cmp.Or(err, fmt.Errorf("no %s has the key %s", lane.Kind, printable(key)))
	} else if err := json.Unmarshal(data, &stored, triage.Lenient); err != nil {
		return stored, triage.DescribeJSONError(err)
	}
	return stored, nil
}

func publishReply(ctx context.Context, b *broker.Broker, reply triage.Reply) error {
	if err := reply.Check(); err != nil {
		return err
	}
	if err := b.Intake(broker.Replies).Accept(ctx, reply); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Accepted. `kwanza outbox --all` shows how far it has come.")
	return nil
}

// checkResendable refuses a reply that the person would get twice.
func checkResendable(p triage.Progress) error {
	switch {
	case p.ResentAs != "":
		return fmt.Errorf("it has been resent already, as %s; if that failed too, resend that", p.ResentAs)
	case slices.Contains([]triage.State{"", triage.Waiting, triage.Sending}, p.State):
		return errors.New("no reply with that key is settled; one that is waiting will be tried again anyway")
	}
	return nil
}
