package dataset

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kwanza/triage"
)

func readText(file io.Reader, columns Columns, visit visit) error {
	if columns.needLabel {
		return errors.New("a .txt file holds one text a line, and no labels; if it has columns, name it .csv or .tsv")
	}
	return readLines(file, visit, func(line []byte) (Row, error) { return Row{Message: triage.Message{Text: string(line)}}, nil })
}

func readJSON(file io.Reader, columns Columns, visit visit) error {
	return readLines(file, visit, columns.parseJSON)
}

func readLines(file io.Reader, visit visit, parse func([]byte) (Row, error)) error {
	return eachLine(file, func(line int, data []byte) bool {
		if len(data) > triage.MaxMessageBytes {
			return visit(line, Row{}, errTooLong)
		}
		row, fault := parse(data)
		return visit(line, row, fault)
	})
}

// eachLine visits the lines that have something in them, trimmed, until visit returns false.
func eachLine(file io.Reader, visit func(line int, data []byte) bool) error {
	lines := bufio.NewScanner(decode(file))
	lines.Buffer(nil, longestRow)
	lines.Split(splitLines)
	for line := 1; lines.Scan(); line++ {
		if data := bytes.TrimSpace(lines.Bytes()); len(data) > 0 && !visit(line, data) {
			return nil
		}
	}
	return lines.Err()
}

// splitLines also ends a line at a lone carriage return, or a Mac spreadsheet's export would be one message.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// parseJSON finds text and label among an object's keys as it would in a header.
func (c Columns) parseJSON(line []byte) (Row, error) {
	var object struct {
		triage.Message
		Text  *triage.Scalar            `json:"text"`
		Other map[string]jsontext.Value `json:",embed"`
	}
	if err := json.Unmarshal(line, &object, triage.Lenient, json.MatchCaseInsensitiveNames(true)); err != nil {
		return Row{}, fmt.Errorf(`%w; write one {"text": "…"} object a line, or one text a line in a file named .txt`, triage.DescribeJSONError(err))
	}
	var keys, values []string
	if object.Text != nil {
		keys, values = []string{"text"}, []string{string(*object.Text)}
	}
	for _, key := range slices.Sorted(maps.Keys(object.Other)) {
		if value := triage.Scalar(""); value.UnmarshalJSON(object.Other[key]) == nil {
			keys, values = append(keys, key), append(values, string(value))
		}
	}
	at, err := c.match(keys)
	switch {
	case err != nil:
		return Row{}, err
	case at.text < 0:
		return Row{}, errors.New(`"text" is missing; --text-column names another key`)
	case at.label < 0 && c.needLabel:
		return Row{}, errors.New(`"label" is missing; --label-column names another key`)
	}
	object.Message.Text = values[at.text]
	return Row{Message: object.Message, Label: strings.TrimSpace(cellAt(values, at.label))}, nil
}
