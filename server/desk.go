package server

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"kwanza/config"
	"kwanza/consumer/broker"
	"kwanza/desk"
	"kwanza/desk/accounts"
	"kwanza/gateway/webhook"
	"kwanza/triage"
)

// DeskOptions switch the desk on, and say whom it may reach. Like Options.Helpdesk they
// are never taken from the engine, so that no demo or benchmark can wake the staff.
type DeskOptions struct {
	On bool
	// Webhook and Staff hear of missed deadlines.
	Webhook *webhook.Endpoint
	Staff   []string
}

// DeskOf returns the options that a configuration names, with the webhook's secret from the environment.
func DeskOf(cfg *config.Config) (DeskOptions, error) {
	options, hook := DeskOptions{On: !cfg.Desk.Off, Staff: cfg.Desk.Escalate.SMS}, cfg.Desk.Escalate.Webhook
	if hook.URL == "" {
		return options, nil
	}
	secret, err := hook.Secret.Reveal()
	if err == nil {
		options.Webhook, err = webhook.New(hook.URL, secret)
	}
	if err != nil {
		return options, config.Mistake{Path: cfg.Path, Line: hook.Line, Message: err.Error()}
	}
	return options, nil
}

// openDesk adds the tickets, the readers that feed them, and the console.
func (s *Server) openDesk(ctx context.Context, engine *Engine, options Options) (err error) {
	if !options.Desk.On {
		return nil
	}
	if s.db == nil {
		if options.Desk.Webhook != nil || len(options.Desk.Staff) > 0 {
			return errors.New("desk.escalate needs --database, which knows the deadlines")
		}
		s.log.Info("there is no desk; with --nats that takes --database")
		return nil
	}
	if len(options.Desk.Staff) > 0 && len(options.Helpdesk.Gateways) == 0 {
		s.log.Warn("the policy has no gateway, so the staff in desk.escalate hear of nothing unless another program sends it")
	}
	meter, settings := s.telemetry.meter(), deskSettings(engine, options)
	if settings.Escalation.Observe, err = countEscalations(ctx, meter); err != nil {
		return err
	}
	settings.Policy = s.followPolicy(engine)
	var announce func()
	settings.Couriers, settings.Announce = s.couriers(options.Desk.Webhook), func() { announce() }
	s.desk, s.accounts = desk.New(s.db, settings), accounts.NewDirectory(s.db)
	if announce, err = s.Streams.Signal("desk", s.desk.Changed); err != nil {
		return err
	}
	if err := cmp.Or(s.feedDesk(ctx), observeWaits(meter, s.desk)); err != nil {
		return err
	}
	s.jobs = append(s.jobs, func(ctx context.Context) { s.desk.Run(ctx, s.log) })
	s.openConsole(options)
	return nil
}

func deskSettings(engine *Engine, options Options) desk.Settings {
	cfg := engine.Config
	settings := desk.Settings{
		Tracked: len(options.Helpdesk.Gateways) > 0,
		Lease:   cfg.Desk.Lease, Deadlines: cfg.Desk.Deadlines,
		Escalation: desk.Escalation{From: cfg.Desk.Escalate.From, Staff: options.Desk.Staff, Gateway: cfg.Desk.Escalate.Gateway},
		Person:     options.Helpdesk.Person,
	}
	for _, role := range cfg.Desk.Numbers {
		settings.Numbers = append(settings.Numbers, accounts.Role(role))
	}
	for _, canned := range cfg.Desk.Canned {
		settings.Canned = append(settings.Canned, desk.Canned(canned))
	}
	return settings
}

func (s *Server) couriers(alerts *webhook.Endpoint) map[desk.Outlet]desk.Courier {
	replies := s.Streams.Intake(broker.Replies)
	couriers := map[desk.Outlet]desk.Courier{
		desk.Replies: func(ctx context.Context, _ string, event []byte) error {
			return replies.Accept(ctx, jsontext.Value(event))
		},
		desk.Feedback: func(ctx context.Context, _ string, event []byte) error {
			feedback, err := triage.DecodeFeedback(event)
			if err != nil {
				return err
			}
			return s.Streams.Correct(ctx, feedback)
		},
	}
	if alerts != nil {
		couriers[desk.Alerts] = func(ctx context.Context, id string, event []byte) error {
			err := alerts.Deliver(ctx, id, event)
			if failure, is := errors.AsType[*webhook.Failure](err); is && failure.OfThisEvent { // another try would only hold up the next
				s.log.Error("the webhook rejects an escalation", "id", id, "error", err)
				return nil
			}
			return err
		}
	}
	return couriers
}

func byUrgency(urgency triage.Urgency) metric.MeasurementOption {
	return metric.WithAttributes(attribute.String("urgency", urgency.String()))
}

// countEscalations starts each count at 0, so that an alert on its rise sees the first.
func countEscalations(ctx context.Context, meter metric.Meter) (func(triage.Urgency), error) {
	counter, err := meter.Int64Counter("kwanza.desk.escalations", metric.WithDescription("Deadlines that passed without an answer."))
	if err != nil {
		return nil, err
	}
	for _, urgency := range triage.Urgencies {
		counter.Add(ctx, 0, byUrgency(urgency))
	}
	return func(urgency triage.Urgency) { counter.Add(ctx, 1, byUrgency(urgency)) }, nil
}

func observeWaits(meter metric.Meter, d *desk.Desk) error {
	open, openErr := meter.Int64ObservableGauge("kwanza.desk.open", metric.WithDescription("Tickets that are not closed."))
	longest, err := meter.Float64ObservableGauge("kwanza.desk.longest_wait", metric.WithUnit("s"), metric.WithDescription("The longest that anyone has now waited for an answer."))
	if err := cmp.Or(openErr, err); err != nil {
		return err
	}
	_, err = meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		waits, _ := d.Waits(ctx) // an outage leaves a gap
		for _, wait := range waits {
			observer.ObserveInt64(open, int64(wait.Open), byUrgency(wait.Urgency))
			observer.ObserveFloat64(longest, float64(wait.Longest), byUrgency(wait.Urgency))
		}
		return nil
	}, open, longest)
	return err
}
