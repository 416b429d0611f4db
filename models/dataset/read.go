// Package dataset reads users' files of messages, and splits and augments them for training.
package dataset

import (
	"bufio"
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kwanza/triage"
)

// Row is one line of a file: a message, and its label if it has one.
type Row struct {
	triage.Message
	Label string
	Line  int
}

// Example is a labelled text.
type Example struct {
	Text, Label string
}

// Rows reads a file as it goes: JSON Lines, or one text a line if the name
// ends in .txt. "-" is JSON Lines on standard input. An error ends the rows.
func Rows(path string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		file := os.Stdin
		if path != "-" {
			var err error
			if file, err = os.Open(path); err != nil {
				yield(Row{}, err)
				return
			}
			defer file.Close()
		}
		parse := parseJSON
		if strings.EqualFold(filepath.Ext(path), ".txt") {
			parse = parseText
		}
		if line, err := scan(file, parse, func(row Row) bool { return yield(row, nil) }); err != nil {
			yield(Row{}, fmt.Errorf("%s:%d: %w", path, line, err))
		}
	}
}

func scan(file io.Reader, parse func([]byte) (Row, error), yield func(Row) bool) (line int, err error) {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	lines.Buffer(nil, triage.MaxMessageBytes)
	lines.Split(splitLines)
	for line = 1; lines.Scan(); line++ {
		data := bytes.TrimSpace(lines.Bytes())
		if len(data) == 0 {
			continue
		}
		row, err := parse(data)
		if err != nil {
			return line, err
		}
		if row.Line = line; !yield(row) {
			return line, nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return line, fmt.Errorf("the line is longer than the limit of %d bytes a message", triage.MaxMessageBytes)
	}
	return line, lines.Err()
}

// splitLines also ends a line at a lone carriage return, or a Mac spreadsheet's export would be one message.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func parseText(line []byte) (Row, error) {
	return Row{Message: triage.Message{Text: string(line)}}, nil
}

func parseJSON(line []byte) (Row, error) {
	var fields struct {
		triage.Message
		Text  *triage.Scalar `json:"text"`
		Label triage.Scalar  `json:"label"`
	}
	if err := json.Unmarshal(line, &fields, triage.Lenient, json.MatchCaseInsensitiveNames(true)); err != nil {
		return Row{}, fmt.Errorf(`%w; write one {"text": "…"} object a line, or one text a line in a file named .txt`, triage.DescribeJSONError(err))
	}
	if fields.Text == nil {
		return Row{}, errors.New(`"text" is missing`)
	}
	fields.Message.Text = string(*fields.Text)
	return Row{Message: fields.Message, Label: strings.TrimSpace(string(fields.Label))}, nil
}

// Labelled reads the examples in a JSON Lines file, or in all the .jsonl files of a folder.
func Labelled(path string) ([]Example, error) {
	paths := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		paths = nil
		for _, entry := range entries {
			if strings.EqualFold(filepath.Ext(entry.Name()), ".jsonl") {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	var examples []Example
	for _, path := range paths {
		for row, err := range Rows(path) {
			if err != nil {
				return nil, err
			}
			if row.Label == "" {
				return nil, fmt.Errorf(`%s:%d: "label" is missing`, path, row.Line)
			}
			examples = append(examples, Example{row.Text, row.Label})
		}
	}
	if len(examples) == 0 {
		return nil, fmt.Errorf("%s holds no labelled messages", path)
	}
	return examples, nil
}

// Labels returns the distinct labels of examples, sorted.
func Labels(examples []Example) []string {
	labels := make([]string, len(examples))
	for i, example := range examples {
		labels[i] = example.Label
	}
	slices.Sort(labels)
	return slices.Clone(slices.Compact(labels))
}

// Texts returns the texts of examples, in order.
func Texts(examples []Example) []string {
	texts := make([]string, len(examples))
	for i, example := range examples {
		texts[i] = example.Text
	}
	return texts
}
