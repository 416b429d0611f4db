package fhir

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"kwanza/triage"
)

const (
	// Deliveries are stored together until they reach one of these, to share a write to disk.
	batchItems = 500
	batchBytes = 4 << 20
	// stallTimeout is how long a sender may pause in the middle of a body.
	stallTimeout = time.Minute
	maxIssues    = 20
)

var ndjsonTypes = []string{"application/fhir+ndjson", "application/ndjson", "application/x-ndjson"}

// Handler takes a resource, Bundle or NDJSON by POST, and a rest-hook's PUT to
// {type}/{id}. It answers only after accept, which must return once the
// delivery is on disk. After any failure the whole request can be sent again.
// The server may be nil. Authentication is left to the caller.
func Handler(server *Client, accept func(context.Context, triage.Delivery) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, refusal := bodyOf(w, request)
		if body == nil {
			refusal.write(w)
			return
		}
		in := intake{reader: reader{server: server}, accept: accept}
		in.take(request.Context(), body).write(w)
	})
}

// bodyOf returns what there is to read, or else why there is nothing.
func bodyOf(w http.ResponseWriter, request *http.Request) (io.Reader, answer) {
	if request.Method != http.MethodPost && request.Method != http.MethodPut {
		w.Header().Set("Allow", "POST, PUT")
		return nil, failed(http.StatusMethodNotAllowed, "not-supported", "send notes by POST or PUT")
	}
	if request.Header.Get("Origin") != "" {
		return nil, failed(http.StatusForbidden, "forbidden", "requests from web pages are not taken")
	}
	body := bufio.NewReader(steadyBody{request.Body, http.NewResponseController(w)})
	if _, err := body.Peek(1); errors.Is(err, io.EOF) {
		address := link(strings.TrimPrefix(request.URL.Path, "/"))
		if _, kind, _ := address.split(); kind != "" && request.Method == http.MethodPut {
			return bytes.NewReader(bundleOf(entryJSON{FullURL: address})), answer{}
		}
		return nil, failed(http.StatusUnprocessableEntity, "required", errEmptyNotification.Error())
	}
	// A page on another site can post text/plain or a form without asking first, but not these.
	if contentType := request.Header.Get("Content-Type"); !isJSON(contentType) && !slices.Contains(ndjsonTypes, mediaTypeOf(contentType)) {
		return nil, failed(http.StatusUnsupportedMediaType, "not-supported", "the Content-Type must be "+jsonType+" or "+ndjsonTypes[0])
	}
	if encoding := request.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, failed(http.StatusUnsupportedMediaType, "not-supported", "send the body without compression")
	}
	return body, answer{}
}

// steadyBody lets a body take any time, so long as it keeps coming.
type steadyBody struct {
	io.Reader
	connection *http.ResponseController
}

func (b steadyBody) Read(into []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(stallTimeout)) // not every writer has deadlines
	// Left in place, the deadline would cancel the request during a slow fetch.
	defer b.connection.SetReadDeadline(time.Time{})
	return b.Reader.Read(into)
}

// intake is one request on its way to disk.
type intake struct {
	reader
	accept func(context.Context, triage.Delivery) error

	batch triage.Delivery
	bytes int

	notes, skipped, unreadable, malformed int
	issues                                []issue
	unfetched                             bool
}

func (in *intake) take(ctx context.Context, body io.Reader) answer {
	var unread, unstored error
	in.read(ctx, body, func(delivery triage.Delivery, err error) bool {
		if unread = err; in.add(delivery) {
			unstored = in.store(ctx)
		}
		return unstored == nil
	})
	switch {
	case unstored != nil || in.store(ctx) != nil:
		return failed(http.StatusServiceUnavailable, "transient", "the notes could not be stored; send them again")
	case errors.Is(unread, errTooLarge):
		return failed(http.StatusRequestEntityTooLarge, "too-long", unread.Error())
	case unread != nil:
		return failed(http.StatusBadRequest, "incomplete", "the body broke off; send it again")
	case in.unfetched: // its dead letter is for the senders that never try again
		return failed(http.StatusServiceUnavailable, "transient", in.outage.Error()+"; send the notes again")
	case in.malformed == in.values && in.notes+in.skipped == 0, in.values == 0:
		return failed(http.StatusBadRequest, "structure", in.issues[0].Diagnostics)
	case in.values == 1 && in.last != nil && (in.last.Type == "batch" || in.last.Type == "transaction"):
		return answer{http.StatusOK, in.response()}
	}
	summary := fmt.Sprintf("notes: %d; dead letters: %d; other resources: %d", in.notes, in.unreadable, in.skipped)
	return answer{http.StatusOK, outcomeOf(append([]issue{{"information", "informational", summary}}, in.issues...)...)}
}

// add reports whether the batch is full.
func (in *intake) add(delivery triage.Delivery) bool {
	for _, note := range delivery.Notes {
		in.bytes += len(note.Text)
	}
	for _, letter := range delivery.Unreadable {
		in.bytes += len(letter.Data)
		in.unfetched = in.unfetched || errors.Is(letter.Cause, errUnavailable)
		if errors.Is(letter.Cause, errNotFHIR) {
			in.malformed++
		}
		if len(in.issues) < maxIssues {
			in.issues = append(in.issues, issue{"warning", "processing", "kept as a dead letter: " + letter.Cause.Error()})
		}
	}
	in.notes, in.skipped, in.unreadable = in.notes+len(delivery.Notes), in.skipped+len(delivery.Skipped), in.unreadable+len(delivery.Unreadable)
	in.batch.Notes = append(in.batch.Notes, delivery.Notes...)
	in.batch.Unreadable = append(in.batch.Unreadable, delivery.Unreadable...)
	in.batch.Skipped = append(in.batch.Skipped, delivery.Skipped...)
	return in.waiting() >= batchItems || in.bytes >= batchBytes
}

func (in *intake) waiting() int {
	return len(in.batch.Notes) + len(in.batch.Unreadable) + len(in.batch.Skipped)
}

func (in *intake) store(ctx context.Context) error {
	if in.waiting() == 0 {
		return nil
	}
	batch := in.batch
	in.batch, in.bytes = triage.Delivery{}, 0
	return in.accept(ctx, batch)
}

// response answers each entry of a batch or transaction with 202: taken, but not to be read back from here.
func (in *intake) response() bundleJSON {
	var taken entryJSON
	taken.Response.Status = "202 Accepted"
	return bundleJSON{"Bundle", in.last.Type + "-response", slices.Repeat([]entryJSON{taken}, len(in.last.Entry))}
}

type answer struct {
	status   int
	resource any
}

type issue struct {
	Severity    string `json:"severity"`
	Code        string `json:"code"`
	Diagnostics string `json:"diagnostics"`
}

func outcomeOf(issues ...issue) any {
	return struct {
		Kind  string  `json:"resourceType"`
		Issue []issue `json:"issue"`
	}{"OperationOutcome", issues}
}

func failed(status int, code, diagnostics string) answer {
	return answer{status, outcomeOf(issue{"error", code, diagnostics})}
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", jsonType)
	if a.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "10")
	}
	w.WriteHeader(a.status)
	_ = json.MarshalWrite(w, a.resource, triage.Lenient) // a sender that has gone will send again
}
