package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"kwanza/models/dataset"
)

// tableFlags find the texts in a spreadsheet.
type tableFlags struct {
	TextColumn string `placeholder:"NAME" help:"The column of texts, where the header is not obvious; its number, if there is no header."`
	Sheet      string `placeholder:"NAME" help:"The sheet to read, in a workbook that has several."`
}

func (f tableFlags) columns() dataset.Columns {
	return dataset.Columns{Text: f.TextColumn, Sheet: f.Sheet}
}

// labelFlags find the texts and their labels.
type labelFlags struct {
	Table       tableFlags `embed:""`
	LabelColumn string     `placeholder:"NAME" help:"The column of labels, by its name or number."`
}

func (f labelFlags) columns() dataset.Columns {
	columns := f.Table.columns()
	columns.Label = f.LabelColumn
	return columns
}

// further returns the columns for the files beside a command's first, which may be laid out otherwise.
func (f labelFlags) further() dataset.Columns {
	columns := f.columns()
	columns.IfThere = true
	return columns
}

// labelled reads further labelled files, if any are named.
func (f labelFlags) labelled(paths ...string) (dataset.Set, error) {
	return readSet(dataset.Labelled, f.further(), paths)
}

func (f labelFlags) unlabelled(paths []string) ([]string, error) {
	set, err := readSet(dataset.Unlabelled, f.further(), paths)
	return dataset.Texts(set.Examples), err
}

// dataFlags name labelled messages.
type dataFlags struct {
	Data   []string   `required:"" sep:"none" placeholder:"PATH" help:"Labelled messages: CSV, TSV, xlsx or JSON Lines, or a folder of them. Can be repeated."`
	Labels labelFlags `embed:""`
}

func (f dataFlags) read() (dataset.Set, error) {
	return readSet(dataset.Labelled, f.Labels.columns(), f.Data)
}

func readSet(read func(dataset.Columns, ...string) (dataset.Set, error), columns dataset.Columns, paths []string) (dataset.Set, error) {
	set, err := read(columns, paths...)
	if err != nil || len(paths) == 0 {
		return set, err
	}
	printRejections(set.Rejected)
	fmt.Fprintf(os.Stderr, "%s: %d rows, %d used and %d rejected.\n", strings.Join(paths, ", "), len(set.Examples)+len(set.Rejected), len(set.Examples), len(set.Rejected))
	return set, nil
}

// printRejections names each on standard error. A run of lines with one reason takes one line.
func printRejections(rejected []dataset.Rejection) {
	out := bufio.NewWriter(os.Stderr)
	defer out.Flush()
	for rest := rejected; len(rest) > 0; {
		first, count := rest[0], 1
		for count < len(rest) && rest[count] == (dataset.Rejection{Place: dataset.Place{Path: first.Path, Line: first.Line + count}, Reason: first.Reason}) {
			count++
		}
		lines := first.String()
		if count > 1 {
			lines += fmt.Sprint("-", first.Line+count-1)
		}
		fmt.Fprintf(out, "%s: rejected: %s\n", lines, printable(first.Reason))
		rest = rest[count:]
	}
}
