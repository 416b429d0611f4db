package server

import (
	"fmt"
	"net/http"
)

// These bound the memory that callers can take before they have shown who they are.
const (
	mostHeaderBytes = 64 << 10
	// mostRequests counts each open page of the desk, and each post that waits for its result.
	mostRequests = 2000
	// mostConnections is well above that, so that a crowd is told why it is refused. Further ones wait.
	mostConnections = 10_000
)

// limitRequests refuses those past the most that may be in hand at once.
func limitRequests(most int, next http.Handler) http.Handler {
	inHand := make(chan struct{}, most)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case inHand <- struct{}{}:
			defer func() { <-inHand }()
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Connection", "close")
			http.Error(w, fmt.Sprintf("the limit of %d requests at once is reached; try again", most), http.StatusServiceUnavailable)
		}
	})
}
