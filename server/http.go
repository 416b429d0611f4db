package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/net/netutil"
)

// postTime is how long a shutdown waits for the requests in hand.
const postTime = 3 * time.Second

func (s *Server) listen(_ context.Context, _ *Engine, options Options) error {
	address, token := options.Listen, options.HTTPToken
	if address == "" {
		return nil
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if !resolved.IP.IsLoopback() && token == "" {
		return fmt.Errorf("--listen %s reaches beyond this machine, so it needs a token: set KWANZA_HTTP_TOKEN", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	s.routes.Handle("GET /metrics", s.telemetry.prometheus)
	s.public.Handle("/", requireToken(token, s.routes))
	// A crowd must not get a working replica restarted.
	all := http.NewServeMux()
	all.Handle("GET /healthz", probe(token, s.alive))
	all.Handle("GET /readyz", probe(token, s.ready))
	all.Handle("/", limitRequests(mostRequests, s.public))
	requests, hangUp := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: all, MaxHeaderBytes: mostHeaderBytes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = server.Serve(netutil.LimitListener(listener, mostConnections)) // returns when closed
	}()
	s.HTTP = listener.Addr().String()
	s.closers = append(s.closers, func() {
		// A provider may never repeat a post that is cut off. Posts are stored whatever becomes of their context; live pages end with it.
		ctx, cancel := context.WithTimeout(context.Background(), postTime)
		defer cancel()
		hangUp()
		_, _ = server.Shutdown(ctx), server.Close()
		<-stopped
	})
	return nil
}

// probe tells anyone whether check passes, and what it finds wrong only to those who may see the metrics.
func probe(token string, check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := check(); {
		case err == nil:
			fmt.Fprintln(w, "ok")
		case admit(token, r) == nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			http.Error(w, "not ok", http.StatusServiceUnavailable)
		}
	}
}

func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := admit(token, r); err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func admit(token string, r *http.Request) error {
	switch {
	case token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
		return errors.New("send the token as `Authorization: Bearer TOKEN`")
	case token == "" && isProxied(r): // a proxy that lets providers in would otherwise open these to all, as if they were on this machine
		return errors.New("this came through a proxy, so it needs a token: set KWANZA_HTTP_TOKEN")
	}
	return nil
}

func isProxied(r *http.Request) bool {
	return slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via"}, func(name string) bool { return r.Header.Get(name) != "" })
}
