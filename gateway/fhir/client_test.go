package fhir

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/gateway"
)

const token = "s3cret"

func newServer(t *testing.T, handle http.HandlerFunc) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := NewClient(server.URL+"/r4/", token)
	require.NoError(t, err)
	return client
}

func TestNothingIsFetchedFromOutsideTheBase(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer other.Close()
	server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/r4/Binary/moved", r.URL.Path)
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	for _, address := range []string{
		other.URL + "/r4/Binary/1", server.String() + "x/Binary/1", "../admin", "Binary/%2e%2e/%2e%2e/admin", "Binary/..;/admin",
		"Binary/moved?to=" + other.URL + "/r4/Binary/1", "Binary/moved?to=/admin",
	} {
		letters := readAll(t, doc("", linked(address)), server).Unreadable
		require.Len(t, letters, 1, address)
		assert.ErrorIs(t, letters[0].Cause, ErrRefused, address)
	}
	foreign := readAll(t, bundled("collection", at(other.URL+"/r4/DocumentReference/d1", doc("", linked("Binary/1")))), server)
	assert.ErrorIs(t, foreign.Unreadable[0].Cause, errElsewhere)
}

func TestLoginPageIsNoNote(t *testing.T) {
	server := newServer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Please log in") })
	assert.ErrorContains(t, readAll(t, doc("", linked("Binary/1")), server).Unreadable[0].Cause, "web page")
}

func TestOutageIsNotWaitedOutForEveryNote(t *testing.T) {
	var asked atomic.Int32
	server := newServer(t, func(http.ResponseWriter, *http.Request) { asked.Add(1); panic(http.ErrAbortHandler) })
	letters := readAll(t, strings.Repeat(doc("", linked("Binary/private"))+"\n", 20), server).Unreadable
	require.Len(t, letters, 20)
	assert.EqualValues(t, maxFailures, asked.Load())
	assert.NotContains(t, letters[0].Cause.Error(), "private")
}

func TestTokenStaysSecret(t *testing.T) {
	for _, base := range []string{"ehr.test/r4", "http://ehr.test/r4", "https://me:" + token + "@ehr.test", "https://ehr.test?key=" + token} {
		_, err := NewClient(base, token)
		require.Error(t, err, base)
		assert.NotContains(t, err.Error(), token)
	}
	client, err := NewClient("https://ehr.test/r4", token)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%+v", client), token)
}

func TestPutTwiceWritesTheSame(t *testing.T) {
	written := make(chan string, 100)
	server := newServer(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		written <- r.Method + " " + r.URL.Path + " " + string(body)
	})
	result := sample()
	result.Patient = gateway.Scoped(server.String(), "Patient/77")
	for range 2 {
		require.NoError(t, server.Put(t.Context(), Resources(result, false)[:1]))
	}
	first := <-written
	assert.Equal(t, first, <-written)
	assert.Regexp(t, `^PUT /r4/Condition/k-e1 .*"subject":\{"reference":"Patient/77"\}`, first)
}

func TestPutTellsARefusalFromAnOutage(t *testing.T) {
	for status, lasting := range map[int]bool{302: true, 400: true, 403: true, 422: true, 401: false, 429: false, 500: false, 503: false} {
		var asked atomic.Int32
		server := newServer(t, func(w http.ResponseWriter, _ *http.Request) {
			if asked.Add(1) == 1 {
				w.Header().Set("Location", "/r4/login")
				w.WriteHeader(status)
			}
		})
		err := server.Put(t.Context(), Resources(sample(), false)[:3])
		require.Error(t, err)
		assert.Equal(t, lasting, errors.Is(err, ErrRefused), status)
		assert.Equal(t, lasting, asked.Load() == 3, "only a refusal lets the rest be written")
	}
}
