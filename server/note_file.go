package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"kwanza/gateway/attachment"
	"kwanza/gateway/fhir"
	"kwanza/gateway/hl7"
	"kwanza/models/dataset"
	"kwanza/triage"
)

// NoteFormats are what [NoteFile] reads.
const NoteFormats = "FHIR (a resource, Bundle or NDJSON), HL7 v2, notes as JSON Lines, or one note in a .txt, .html or .rtf file"

// maxDocumentBytes limits a file that is read whole: one of HL7, or a single note.
const maxDocumentBytes = 256 << 20

var (
	jsonStart = regexp.MustCompile(`^[\x{FEFF}\s]*\{\s*"`)
	// indentedStart is that of an object that takes several lines.
	indentedStart = regexp.MustCompile(`^[\x{FEFF}\s]*\{[ \t]*[\r\n]\s*"`)
)

var documentTypes = map[string]string{"": "text/plain", ".txt": "text/plain", ".md": "text/plain", ".htm": "text/html", ".html": "text/html", ".rtf": "application/rtf"}

// NoteFile yields what a file holds. patient is for notes that name none.
func NoteFile(ctx context.Context, path, patient string, attachments *fhir.Client) iter.Seq2[triage.Delivery, error] {
	return func(yield func(triage.Delivery, error) bool) {
		file, err := os.Stdin, error(nil)
		if path != "-" {
			if file, err = os.Open(path); err != nil {
				yield(triage.Delivery{}, err)
				return
			}
			defer file.Close()
		}
		reader := bufio.NewReaderSize(file, 1<<20)
		head, _ := reader.Peek(reader.Size()) // a failure comes again when it is read
		kind, isDocument := documentTypes[strings.ToLower(filepath.Ext(path))]
		switch {
		case fhir.Is(head):
			fhir.Read(ctx, reader, attachments)(yield)
		case hl7.Is(head):
			data, err := readUpToLimit(reader)
			yield(hl7.Read(data), err)
		case indentedStart.Match(head):
			lines, err := oneALine(reader)
			if err != nil {
				yield(triage.Delivery{}, fmt.Errorf("%s: %w", path, err))
				return
			}
			noteLines(lines, patient, yield)
		case jsonStart.Match(head):
			noteLines(reader, patient, yield)
		case isDocument:
			yield(readDocument(reader, kind, patient))
		default:
			yield(triage.Delivery{}, fmt.Errorf("%s is not one of these: %s", path, NoteFormats))
		}
	}
}

func readUpToLimit(reader io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, maxDocumentBytes+1))
	if len(data) > maxDocumentBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MB; split it", maxDocumentBytes>>20)
	}
	return data, err
}

func readDocument(reader io.Reader, contentType, patient string) (triage.Delivery, error) {
	data, err := readUpToLimit(reader)
	if err != nil {
		return triage.Delivery{}, err
	}
	text, err := attachment.Text(contentType, data)
	if err != nil {
		return triage.Delivery{}, err
	}
	return TextNote(text, patient)
}

// TextNote is the delivery of one note that is only a text.
func TextNote(text, patient string) (triage.Delivery, error) {
	event, err := json.Marshal(triage.Note{Text: text}, triage.Lenient)
	if err != nil {
		return triage.Delivery{}, err
	}
	note, err := triage.DecodeNoteOf(patient, event)
	return triage.Delivery{Notes: []triage.Note{note}}, err
}

// oneALine turns indented objects into JSON Lines.
func oneALine(reader io.Reader) (io.Reader, error) {
	data, err := readUpToLimit(reader)
	var lines bytes.Buffer
	in, out := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))), triage.Lenient), jsontext.NewEncoder(&lines, triage.Lenient)
	for err == nil {
		var object jsontext.Value
		if object, err = in.ReadValue(); errors.Is(err, io.EOF) {
			return &lines, nil
		} else if err != nil {
			return nil, triage.DescribeJSONError(err)
		}
		err = out.WriteValue(object)
	}
	return nil, err
}

func noteLines(reader io.Reader, patient string, yield func(triage.Delivery, error) bool) {
	var tooLong error
	err := dataset.EachLine(reader, func(number int, line []byte) bool {
		if len(line) > 2*triage.MaxNoteBytes { // and so too long for a dead letter
			tooLong = fmt.Errorf("line %d is past the limit of %d bytes for a note", number, triage.MaxNoteBytes)
			return false
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF")) // files that were joined keep their marks
		note, err := triage.DecodeNoteOf(patient, line)
		if err != nil {
			return yield(triage.Delivery{Unreadable: []triage.Unreadable{{Kind: "note", Data: bytes.Clone(line), Cause: fmt.Errorf("line %d: %w", number, err)}}}, nil)
		}
		return yield(triage.Delivery{Notes: []triage.Note{note}}, nil)
	})
	if err = cmp.Or(tooLong, err); err != nil {
		yield(triage.Delivery{}, err)
	}
}
