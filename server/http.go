package server

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"time"
)

// stalledAfter is how long work may keep failing before health turns red. Readiness turns at once.
const stalledAfter = time.Minute

func (s *Server) listen(address, token string, metrics http.Handler) error {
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
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.Handle("GET /healthz", s.probe(stalledAfter))
	mux.Handle("GET /readyz", s.probe(0))
	server := &http.Server{Handler: requireToken(token, mux), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = server.Serve(listener) // returns when closed
	}()
	s.HTTP = listener.Addr().String()
	s.closers = append(s.closers, func() { _ = server.Close(); <-stopped })
	return nil
}

// probe fails once the consumer has been at fault for longer than patience.
func (s *Server) probe(patience time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		switch fault := s.consumer.Fault(); {
		case fault != nil && time.Since(fault.Since) >= patience:
			http.Error(w, fault.Error(), http.StatusServiceUnavailable)
		case patience == 0 && !s.Streams.Connected():
			http.Error(w, "not connected to NATS", http.StatusServiceUnavailable)
		case patience == 0 && s.consumer.DeadLettersWait():
			http.Error(w, "there is no room for dead letters; see `kwanza dead`", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	}
}

func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the token as `Authorization: Bearer TOKEN`", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
