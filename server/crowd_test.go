package server

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACrowdIsRefusedOnlyWhileItLasts(t *testing.T) {
	entered, leave := make(chan struct{}, 3), make(chan struct{})
	handler := limitRequests(2, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { entered <- struct{}{}; <-leave }))
	call := func() *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		return answer
	}
	var crowd sync.WaitGroup
	for range 2 {
		crowd.Go(func() { call() })
		<-entered
	}
	refused := call()
	assert.Equal(t, http.StatusServiceUnavailable, refused.Code)
	assert.Contains(t, refused.Body.String(), "limit of 2 requests")

	close(leave)
	crowd.Wait()
	assert.Equal(t, http.StatusOK, call().Code)
}
