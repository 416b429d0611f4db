package fhir

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"kwanza/triage"
)

// maxResourceBytes limits a resource, a Bundle and a fetched attachment. NDJSON may have any number of lines.
const maxResourceBytes = 64 << 20

const padding = "\ufeff \t\r\n"

var errTooLarge = fmt.Errorf("a resource or Bundle is larger than %d MiB", maxResourceBytes>>20)

// Is reports whether the first bytes of a file are those of FHIR in JSON.
func Is(head []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(bytes.TrimLeft(head, padding)), triage.Lenient)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		name := token.String()
		if name == "resourceType" {
			return true
		}
		// With sorted names, one of these may fill the head before resourceType comes.
		bulky := decoder.PeekKind() == '[' && slices.Contains([]string{"entry", "content", "contained", "presentedForm"}, name)
		if decoder.SkipValue() != nil {
			return bulky
		}
	}
	return false
}

// values yields each JSON value of a stream, and each stretch that is none. A
// line that is a whole resource stands alone, so a broken line of NDJSON costs
// only itself. Other lines gather, since they may be an indented resource.
func values(data io.Reader) iter.Seq2[jsontext.Value, error] {
	return func(yield func(jsontext.Value, error) bool) {
		in := bufio.NewReader(data)
		var gathered []byte
		for {
			line, err := readLine(in, maxResourceBytes-len(gathered))
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			}
			if text := bytes.TrimPrefix(line, []byte("\ufeff")); bytes.HasPrefix(text, []byte("{")) && headOf(text).Kind != "" {
				if !yieldEach(gathered, yield) || !yield(bytes.TrimRight(text, padding), nil) {
					return
				}
				gathered = nil
			} else {
				gathered = append(gathered, line...)
			}
			if err != nil {
				yieldEach(gathered, yield)
				return
			}
		}
	}
}

func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		chunk, err := in.ReadSlice('\n')
		if line = append(line, chunk...); len(line) > limit {
			return nil, errTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// yieldEach yields the objects in data. From the first fault on, the rest is one piece.
func yieldEach(data []byte, yield func(jsontext.Value, error) bool) bool {
	for data = bytes.Trim(data, padding); len(data) > 0; data = bytes.TrimLeft(data, padding) {
		value, err := jsontext.NewDecoder(bytes.NewBuffer(data), triage.Lenient).ReadValue()
		size := len(value)
		if err != nil || value.Kind() != '{' {
			size = len(data)
		}
		if !yield(data[:size], nil) {
			return false
		}
		data = data[size:]
	}
	return true
}
