package consumer

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"kwanza/consumer/broker"
	"kwanza/triage"
)

const traceHeader = "traceparent"

// messaging describes the consumer in OpenTelemetry's terms.
var messaging = []attribute.KeyValue{
	attribute.String("messaging.system", "nats"),
	attribute.String("messaging.operation.name", "process"),
	attribute.String("messaging.destination.name", broker.MessageSubject),
}

// Telemetry is the consumer's traces and metrics. They name a message only by its key.
type Telemetry struct {
	tracer                  trace.Tracer
	consumed, results, dead metric.Int64Counter
	process, stage, latency metric.Float64Histogram
}

// NewTelemetry registers the instruments.
func NewTelemetry(traces trace.TracerProvider, metrics metric.MeterProvider, streams *broker.Streams) (*Telemetry, error) {
	meter := metrics.Meter("kwanza")
	var errs []error
	counter := func(name, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(name, metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	seconds := func(name, description string) metric.Float64Histogram {
		h, err := meter.Float64Histogram(name, metric.WithDescription(description), metric.WithUnit("s"),
			metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 1800))
		errs = append(errs, err)
		return h
	}
	t := &Telemetry{
		tracer:   traces.Tracer("kwanza"),
		consumed: counter("messaging.client.consumed.messages", "Events pulled, repeats included."),
		results:  counter("kwanza.results", "Results stored."),
		dead:     counter("kwanza.dead_letters", "Dead letters stored."),
		process:  seconds("messaging.process.duration", "Time that a batch took."),
		stage:    seconds("kwanza.stage.duration", "Time that a batch spent in one stage."),
		latency:  seconds("kwanza.latency", "Time from a message's acceptance to its stored result."),
	}
	t.dead.Add(context.Background(), 0) // so that an alert on its rise sees the first one
	_, err := meter.Int64ObservableGauge("kwanza.backlog", metric.WithDescription("Accepted messages without a result."),
		metric.WithInt64Callback(func(ctx context.Context, gauge metric.Int64Observer) error {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			if progress, err := streams.Progress(ctx); err == nil { // an outage leaves a gap; readiness reports it
				gauge.Observe(int64(progress.Waiting))
			}
			return nil
		}))
	return t, errors.Join(append(errs, err)...)
}

// batchTrace follows one batch. Each event continues its own publisher's
// trace, and gets the batch's stages as child spans.
type batchTrace struct {
	*Telemetry
	start   time.Time
	batch   []delivery
	spans   []trace.Span
	outputs []Output
	stages  []triage.Stage
}

func (t *Telemetry) begin(batch []delivery) *batchTrace {
	b := &batchTrace{Telemetry: t, start: time.Now(), batch: batch}
	for _, d := range batch {
		// Only the parent's id is taken: baggage and trace state could hold anything.
		carrier := propagation.MapCarrier{}
		for name, values := range d.Headers() {
			if strings.EqualFold(name, traceHeader) && len(values) > 0 {
				carrier[traceHeader] = values[0]
			}
		}
		parent := propagation.TraceContext{}.Extract(context.Background(), carrier)
		_, span := t.tracer.Start(parent, "process "+broker.MessageSubject, trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(messaging...))
		b.spans = append(b.spans, span)
	}
	return b
}

// describe labels the spans, and passes each trace on to whoever reads its record.
func (b *batchTrace) describe(outputs []Output) {
	b.outputs = outputs
	for i, output := range outputs {
		carrier := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), b.spans[i]), carrier)
		if parent := carrier[traceHeader]; parent != "" {
			output.Record.Header.Set(traceHeader, parent)
		}
		if output.Record.Dead() {
			b.spans[i].SetStatus(codes.Error, "dead letter")
		} else if b.spans[i].IsRecording() {
			b.spans[i].SetAttributes(append(output.labels(), attribute.String("key", output.Key))...)
		}
	}
}

func (o Output) labels() []attribute.KeyValue {
	return []attribute.KeyValue{attribute.String("queue", o.Queue), attribute.String("urgency", o.Urgency), attribute.String("decided_by", o.DecidedBy)}
}

// count records the records that this batch added to the streams.
func (b *batchTrace) count(ctx context.Context, added []broker.Record) {
	isNew := map[*nats.Msg]bool{}
	for _, record := range added {
		isNew[record.Msg] = true
	}
	for i, output := range b.outputs {
		switch {
		case !isNew[output.Record.Msg]:
		case output.Record.Dead():
			b.dead.Add(ctx, 1)
		default:
			b.results.Add(ctx, 1, metric.WithAttributes(output.labels()...))
			b.latency.Record(ctx, time.Since(b.batch[i].Timestamp).Seconds(), metric.WithAttributes(attribute.String("urgency", output.Urgency)))
		}
	}
}

func (b *batchTrace) end(ctx context.Context) {
	b.consumed.Add(ctx, int64(len(b.batch)), metric.WithAttributes(messaging...))
	b.process.Record(ctx, time.Since(b.start).Seconds(), metric.WithAttributes(messaging...))
	for _, stage := range b.stages {
		b.stage.Record(ctx, stage.End.Sub(stage.Start).Seconds(), metric.WithAttributes(attribute.String("stage", stage.Name)))
	}
	for _, span := range b.spans {
		if span.IsRecording() {
			for _, stage := range b.stages {
				_, child := b.tracer.Start(trace.ContextWithSpan(ctx, span), stage.Name, trace.WithTimestamp(stage.Start))
				child.End(trace.WithTimestamp(stage.End))
			}
		}
		span.End()
	}
}
