package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// largestWorkbook limits a workbook's size once it is unpacked.
const largestWorkbook = 1 << 30

// readWorkbook reads the sheet that is named, or else the one visible sheet that has the columns.
func readWorkbook(file io.Reader, columns Columns, visit visit) error {
	// With equal limits nothing is unpacked into temporary files, where patients' words could be left behind.
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: largestWorkbook, UnzipXMLSizeLimit: largestWorkbook})
	if err != nil {
		return fmt.Errorf("cannot open it as a workbook without a password: %w", err)
	}
	defer book.Close()

	has := func(sheet string) bool {
		return slices.ContainsFunc(book.GetSheetList(), func(name string) bool { return strings.EqualFold(name, sheet) })
	}
	if !has(columns.Sheet) && (columns.IfThere || has(ownSheet)) {
		columns.Sheet = ""
	}

	var found []string
	var h header
	var line int
	var failure error
	for _, name := range book.GetSheetList() {
		visible, _ := book.GetSheetVisible(name) // fails only for a name that is not listed
		if columns.Sheet == "" && !visible || columns.Sheet != "" && !strings.EqualFold(name, columns.Sheet) {
			continue
		}
		table, readErr := sheet(book, name)
		columnsThere, lineThere, err := columns.findHeader(table)
		switch err = cmp.Or(readErr(), err); {
		case err == nil:
			found, h, line = append(found, name), columnsThere, lineThere
		case errors.Is(err, errNoHeader):
			failure = err
		default:
			return fmt.Errorf("sheet %q: %w", name, err)
		}
	}
	switch {
	case len(found) > 1:
		return fmt.Errorf("the sheets %q all hold messages; name one with --sheet", found)
	case len(found) == 0:
		return cmp.Or(failure, fmt.Errorf("it has no sheet %q, only %q", columns.Sheet, book.GetSheetList()))
	}
	table, readErr := sheet(book, found[0])
	h.width = 0 // a remark beside the table moves no cell
	h.readTable(table, line, visit)
	return readErr()
}

// sheet returns a sheet's records, and what tells afterwards why they ended.
func sheet(book *excelize.File, name string) (records, func() error) {
	var err error
	return func(yield func(int, []string) bool) {
		var rows *excelize.Rows
		if rows, err = book.Rows(name); err != nil {
			return
		}
		defer rows.Close()
		for line := 1; rows.Next(); line++ {
			var cells []string
			if cells, err = rows.Columns(); err != nil || tidy(cells) && !yield(line, cells) {
				return
			}
		}
		err = rows.Error()
	}, func() error { return err }
}
