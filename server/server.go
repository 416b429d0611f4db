package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"kwanza/consumer/broker"
	"kwanza/desk"
	"kwanza/desk/accounts"
	"kwanza/desk/findings"
	"kwanza/helpdesk"
)

// ErrNoPolicy refuses to serve a model whose intents have been given no urgency.
var ErrNoPolicy = errors.New("this model has no policy, so nothing would be urgent; name one with --config, or write one with `kwanza init --model DIR`")

// Options say where a server keeps its data and can be reached.
type Options struct {
	Roles Roles
	// NATS is an outside server's URL. Without it, one is embedded, on Data and at NATSListen.
	NATS, Data, NATSListen string
	Access                 broker.Access
	// Replicas is the number of copies of each stream, or zero for the default.
	Replicas int
	// Listen is the address of all that is served over HTTP, or empty for none. Beyond loopback it needs HTTPToken.
	Listen, HTTPToken string
	// Helpdesk says which providers and webhooks are reached. It is never taken from the engine, so that no demo or benchmark can reach one.
	Helpdesk helpdesk.Settings
	// Database is a SQLite file or a PostgreSQL URL, for the desk and the findings. The default is a file in Data for an
	// embedded server, and otherwise none: replicas that each had a file of their own could not know of the others'.
	Database string
	Desk     DeskOptions
	// Erasures is the file that lists them, which must outlast a restore. The default is in Data.
	Erasures string
	// Notes.Engine is nil for a server of messages alone.
	Notes NoteOptions
	Log   *slog.Logger
}

// NoteOptions say how a server takes notes.
type NoteOptions struct {
	Engine *NoteEngine
	MLLP   MLLPOptions
}

// Server is a stream processor.
type Server struct {
	// Streams is the lane of messages.
	Streams *broker.Streams
	// HTTP is the address that Options.Listen came to.
	// MLLP is likewise that of NoteOptions.
	HTTP, MLLP string

	// notes is nil if they are off.
	replies, notes *broker.Streams
	// triage is nil without that role.
	triage *follower
	// jobs run from Start until it is drained.
	jobs []func(context.Context)
	health
	// routes need the server's token, and public ones authenticate their callers themselves.
	routes, public *http.ServeMux
	operations     huma.API
	database
	// desk and accounts are nil without a desk, and findings without an index.
	desk      *desk.Desk
	accounts  *accounts.Directory
	findings  *findings.Index
	telemetry *telemetry
	log       *slog.Logger
	closers   []func()
}

// Open readies a server. From then on it accepts messages, which wait until Start.
func Open(ctx context.Context, engine *Engine, options Options) (*Server, error) {
	if !engine.HasPolicy {
		return nil, ErrNoPolicy
	}
	if err := options.checkRoles(); err != nil {
		return nil, err
	}
	s := &Server{log: options.Log, routes: http.NewServeMux(), public: http.NewServeMux()}
	for _, part := range []struct {
		roles Roles
		open  func(context.Context, *Engine, Options) error
	}{
		{AllRoles, s.openLanes},
		{AllRoles, s.openTelemetry},
		{Roles{JanitorRole}, s.finishErasures},
		{Roles{JanitorRole, DeskRole}, s.openDatabase},
		{Roles{JanitorRole}, s.openJanitor},
		{Roles{TriageRole}, s.openTriage},
		{Roles{EnrichRole}, s.openEnrich},
		{Roles{GatewayRole, DeskRole}, s.openHelpdesk},
		{Roles{GatewayRole}, s.openEHR},
		{Roles{DeskRole}, s.openFindings},
		{Roles{DeskRole}, s.openDesk},
		{AllRoles, s.listen},
	} {
		if options.Roles.Has(part.roles...) {
			if err := part.open(ctx, engine, options); err != nil {
				s.Close()
				return nil, err
			}
		}
	}
	return s, nil
}

// Start processes events until ctx ends or drain is called. drain returns once those in hand are finished.
func (s *Server) Start(ctx context.Context) (drain func()) {
	ctx, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	for _, job := range s.jobs {
		group.Go(func() { job(ctx) })
	}
	return func() { stop(); group.Wait() }
}

// Close releases what Open took. A started server must be drained first.
func (s *Server) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
