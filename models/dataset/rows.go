// Package dataset reads and writes users' files of messages, notes and their history, and splits and augments them for training.
package dataset

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"kwanza/triage"
)

// Place is where a row stands.
type Place struct {
	Path string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.Path, p.Line) }

// Row is one row of a file: a message, and its label if it has one.
type Row struct {
	triage.Message
	Label string
	Place
}

// Rejection is a row that cannot be used. It quotes nothing from the row.
type Rejection struct {
	Place
	Reason string
}

func (r *Rejection) Error() string { return r.String() + ": " + r.Reason }

// visit takes each row of a file, or the reason why it is none, until it returns false.
type visit func(line int, row entry, fault error) bool

// A format reads a file. An error that it returns is the whole file's.
type format func(file io.Reader, columns Columns, visit visit) error

var formats = map[string]format{
	".jsonl": readJSON, ".ndjson": readJSON, ".txt": readText, ".csv": readSeparated, ".tsv": readSeparated, ".xlsx": readWorkbook,
	".xls": refuse, ".ods": refuse, ".numbers": refuse,
}

// Rows reads a file as it goes: CSV, TSV, xlsx, one text a line or JSON Lines, by the ending of its name. "-" is
// JSON Lines on standard input. Empty rows are skipped. The rows go on after a [*Rejection], and any other error ends them.
func Rows(path string, columns Columns) iter.Seq2[Row, error] {
	return rows(path, columns, func(*entry) error { return nil })
}

// Messages is [Rows] for routing: a table's other cells become Meta, as in [History]. A JSON line is an event already.
func Messages(path string, columns Columns) iter.Seq2[Row, error] {
	return rows(path, columns, func(e *entry) (err error) {
		if e.object != nil && e.From == "" && e.has("patient") {
			return e.reject(errors.New(`it has a "patient" and no "from", as a clinical note does`))
		} else if e.object == nil {
			e.To, e.ReceivedAt = e.takeJSON("to"), e.takeJSON("receivedat")
			e.Meta, err = e.rest()
		}
		return err
	})
}

func rows(path string, columns Columns, complete func(*entry) error) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for e, err := range entries(path, columns) {
			if err == nil {
				err = complete(&e)
			}
			if err != nil {
				e.Row = Row{}
			}
			if !yield(e.Row, err) {
				return
			}
		}
	}
}

// entries is [Rows] with all of each row's cells. A rejected row may have them too.
func entries(path string, columns Columns) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		file := os.Stdin
		if path != "-" {
			var err error
			if file, err = os.Open(path); err != nil {
				yield(entry{}, err)
				return
			}
			defer file.Close()
		}
		read := formats[strings.ToLower(filepath.Ext(path))]
		if read == nil {
			read = readJSON
		}
		rows := 0
		err := read(file, columns, func(line int, row entry, fault error) bool {
			rows++
			if row.Place, row.ordinal, row.fault = (Place{path, line}), rows, fault; fault != nil {
				return yield(row, row.reject(fault))
			}
			return yield(row, nil)
		})
		if err != nil {
			yield(entry{}, fmt.Errorf("%s: %w", path, err))
		}
	}
}

func refuse(io.Reader, Columns, visit) error { return errors.New("save it as .xlsx or .csv") }
