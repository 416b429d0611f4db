package server

import (
	"context"
	"fmt"
	"iter"
	"net/netip"
	"time"

	"kwanza/consumer/broker"
	"kwanza/desk/accounts"
	"kwanza/desk/console"
	"kwanza/desk/findings"
	"kwanza/gateway/fhir"
	"kwanza/gateway/sms/pretend"
	"kwanza/models/starter"
	"kwanza/triage"
)

// openConsole adds the desk's pages and operations.
func (s *Server) openConsole(options Options) {
	letters := Letters{Broker: s.Streams.Broker, FHIR: func() (*fhir.Client, error) {
		if options.Notes.Engine == nil {
			return nil, nil
		}
		return options.Notes.Engine.FHIR, nil
	}}
	var phones *pretend.Network
	for _, gateway := range options.Helpdesk.Gateways {
		if network, is := gateway.Provider.(*pretend.Network); is {
			phones = network
		}
	}
	console.Mount(s.public, s.operations, console.Options{
		// Another replica may take the notes that this one does not.
		DB: s.db, Desk: s.desk, Accounts: s.accounts, Findings: findings.NewIndex(s.db), Letters: letters, Phones: phones, Log: s.log,
		IsStarter: starter.Is,
		History: func(ctx context.Context, since, until time.Time, corrected bool) iter.Seq2[triage.Past, error] {
			return (&History{Broker: s.Streams.Broker, Range: broker.Range{Since: since, Until: until}, Corrected: corrected}).Messages(ctx)
		},
	})
}

// FirstLink returns where the first account is made, or "" if there is no desk or someone can sign in to it.
func (s *Server) FirstLink(ctx context.Context) (string, error) {
	if s.accounts == nil || s.HTTP == "" {
		return "", nil
	}
	link, err := s.accounts.FirstLink(ctx)
	if link == "" || err != nil {
		return "", err
	}
	address := netip.MustParseAddrPort(s.HTTP) // a listener's own
	if address.Addr().IsUnspecified() {
		return accounts.LinkURL(fmt.Sprint("http://localhost:", address.Port()), link), nil
	}
	return accounts.LinkURL("http://"+s.HTTP, link), nil
}

// DemoLink makes an account with every role, and returns a link that signs it in. That takes a gateway of pretend phones.
func (s *Server) DemoLink(ctx context.Context) (string, error) {
	path, err := console.DemoPath(ctx, s.accounts)
	return "http://" + s.HTTP + path, err
}
