package fhir

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	models "github.com/samply/golang-fhir-models/fhir-models/fhir"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kwanza/triage"
)

type endpoint struct {
	triage.Delivery
	server *Client
	fault  error
	writes int
}

func (e *endpoint) accept(_ context.Context, delivery triage.Delivery) error {
	e.Notes, e.Unreadable, e.writes = append(e.Notes, delivery.Notes...), append(e.Unreadable, delivery.Unreadable...), e.writes+1
	return e.fault
}

func (e *endpoint) send(method, path, body string, header ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, "/fhir"+path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", jsonType+"; charset=utf-8")
	if header != nil {
		request.Header.Set(header[0], header[1])
	}
	http.StripPrefix("/fhir", Handler(e.server, e.accept)).ServeHTTP(answer, request)
	return answer
}

func TestAnswerFollowsTheWrite(t *testing.T) {
	e := endpoint{fault: errors.New("disk full")}
	assert.Equal(t, http.StatusServiceUnavailable, e.send("PUT", "/DocumentReference/d1", doc("", fever)).Code)

	e = endpoint{}
	answer := e.send("POST", "", doc("", fever)+"\n"+doc("", pdf), "Content-Type", "application/fhir+ndjson")
	assert.Equal(t, http.StatusOK, answer.Code)
	assert.Len(t, e.Notes, 1)
	outcome, err := models.UnmarshalOperationOutcome(answer.Body.Bytes())
	require.NoError(t, err)
	require.Len(t, outcome.Issue, 2)
	assert.Contains(t, *outcome.Issue[1].Diagnostics, "application/pdf")
}

func TestTransactionIsAnsweredEntryByEntry(t *testing.T) {
	answer := new(endpoint).send("POST", "/", bundled("transaction", at("", doc("", fever)), at("", person)))
	response, err := models.UnmarshalBundle(answer.Body.Bytes())
	require.NoError(t, err)
	assert.Equal(t, models.BundleTypeTransactionResponse, response.Type)
	assert.Len(t, response.Entry, 2)
}

func TestBulkIsStoredInBatches(t *testing.T) {
	var e endpoint
	e.send("POST", "", strings.Repeat(doc("", fever)+"\n", 2*batchItems+1))
	assert.Len(t, e.Notes, 2*batchItems+1)
	assert.Equal(t, 3, e.writes)
}

func TestPassingFailureToFetchLosesNothing(t *testing.T) {
	var asked atomic.Int32
	e := endpoint{server: newServer(t, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, "fever")
	})}
	assert.Equal(t, http.StatusServiceUnavailable, e.send("POST", "", doc("", linked("Binary/1"))).Code)
	require.Len(t, e.Unreadable, 1)
	assert.Equal(t, http.StatusOK, e.send("POST", "", string(e.Unreadable[0].Data)).Code)
	assert.Len(t, e.Notes, 1)
}

func notification(kind, event string, entries ...string) string {
	status := fmt.Sprintf(`{"resourceType":"Parameters","parameter":[{"name":"type","valueCode":%q},{"name":"notification-event","part":[%s]}]}`, kind, event)
	return bundled("history", append([]string{at("urn:uuid:0", status)}, entries...)...)
}

func TestNotifiedNoteIsFetchedOnce(t *testing.T) {
	server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/r4/DocumentReference/d1", r.URL.Path)
		fmt.Fprint(w, doc("", fever))
	})
	address, focus := server.String()+"/DocumentReference/d1", `{"name":"focus","valueReference":{"reference":"DocumentReference/d1"}}`
	want := []triage.Note{noteOf(t, doc("", fever), server)}
	for _, body := range []string{
		"",
		notification("event-notification", focus),
		notification("event-notification", focus, `{"fullUrl":"`+address+`"}`),
		notification("event-notification", focus, at(address, doc("", fever))),
		bundled("history", at("", `{"resourceType":"SubscriptionStatus","notificationEvent":[{"focus":{"reference":"`+address+`"}}]}`)),
	} {
		e := endpoint{server: server}
		assert.Equal(t, http.StatusOK, e.send("PUT", "/DocumentReference/d1", body).Code)
		assert.Equal(t, triage.Delivery{Notes: want}, e.Delivery)
	}
}

func TestNotificationThatNamesNothingIsNotPassedOver(t *testing.T) {
	var e endpoint
	assert.Equal(t, http.StatusOK, e.send("POST", "", notification("heartbeat", "")).Code)
	assert.Equal(t, http.StatusUnprocessableEntity, e.send("POST", "", "").Code)
	assert.Empty(t, e.Unreadable)
	e.send("POST", "", notification("event-notification", ""))
	require.Len(t, e.Unreadable, 1)
	assert.ErrorIs(t, e.Unreadable[0].Cause, errEmptyNotification)
}

func TestOnlyJSONFromAProgramIsTaken(t *testing.T) {
	var e endpoint
	assert.Equal(t, http.StatusUnsupportedMediaType, e.send("POST", "", doc("", fever), "Content-Type", "text/plain").Code)
	assert.Equal(t, http.StatusForbidden, e.send("POST", "", doc("", fever), "Origin", "https://page.test").Code)
	assert.Equal(t, http.StatusMethodNotAllowed, e.send("GET", "/metadata", "").Code)
	assert.Zero(t, e.writes)
	assert.Equal(t, http.StatusBadRequest, e.send("POST", "", "{").Code)
	assert.Len(t, e.Unreadable, 1)
}
