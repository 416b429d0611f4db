package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Sheet is a table for a person to read or fill in.
type Sheet struct {
	// Rows begin with the header.
	Rows [][]string
	// TextColumn is the index of the one that needs room.
	TextColumn int
	// Labels, if any, are offered in a workbook's second column.
	Labels []string
}

// QuestionColumns head a sheet of messages to label. Such a sheet is read back whatever [Columns] say of other files.
var QuestionColumns = []string{"text", "label", "perhaps", "or"}

// ownSheet is the name of the sheet that kwanza writes in a workbook.
const ownSheet = "kwanza"

// Write stores the sheet as xlsx, CSV or TSV, by the ending of path. It never replaces a file, which may hold someone's work.
func (s Sheet) Write(path string) error {
	write := map[string]func(io.Writer) error{
		".xlsx": s.writeWorkbook,
		".csv":  func(w io.Writer) error { return s.writeSeparated(w, ',') },
		".tsv":  func(w io.Writer) error { return s.writeSeparated(w, '\t') },
	}[strings.ToLower(filepath.Ext(path))]
	if write == nil {
		return fmt.Errorf("%s: name a file that ends in .xlsx, .csv or .tsv", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is already there; remove it, or choose another --out", path)
	} else if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// formulaStarts make a spreadsheet run a cell of a CSV file. An apostrophe before them keeps it text.
const formulaStarts = "=+-@\t\r"

func isFormula(cell string) bool { return cell != "" && strings.ContainsAny(cell[:1], formulaStarts) }

func unguard(cell string) string {
	if rest, guarded := strings.CutPrefix(cell, "'"); guarded && isFormula(rest) {
		return rest
	}
	return cell
}

func (s Sheet) writeSeparated(w io.Writer, separator rune) error {
	rows := make([][]string, len(s.Rows))
	for i, row := range s.Rows {
		for _, cell := range row {
			// Where Excel separates by semicolons, each one in an unquoted text starts a cell.
			for _, start := range formulaStarts[:4] {
				cell = strings.ReplaceAll(cell, ";"+string(start), "; "+string(start))
			}
			if isFormula(cell) {
				cell = "'" + cell
			}
			rows[i] = append(rows[i], cell)
		}
	}
	table := csv.NewWriter(w)
	table.Comma = separator
	_, err := io.WriteString(w, "\uFEFF") // or Excel takes it for Windows-1252
	return errors.Join(err, table.WriteAll(rows))
}

func (s Sheet) writeWorkbook(w io.Writer) error {
	const messages, labels = ownSheet, "choices"
	book := excelize.NewFile()
	defer book.Close()
	err := book.SetSheetName(book.GetSheetName(0), messages)
	bold, boldErr := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	wrapped, wrappedErr := book.NewStyle(&excelize.Style{Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"}})
	wide, _ := excelize.ColumnNumberToName(s.TextColumn + 1)
	err = errors.Join(err, boldErr, wrappedErr,
		book.SetColWidth(messages, "A", "J", 26), book.SetColWidth(messages, wide, wide, 80), book.SetColStyle(messages, "A:J", wrapped),
		book.SetRowStyle(messages, 1, 1, bold),
		book.SetPanes(messages, &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	if len(s.Labels) > 0 {
		// The list only suggests, since a message may call for a new label.
		choices := excelize.NewDataValidation(true)
		choices.SetSqref(fmt.Sprintf("B2:B%d", max(len(s.Rows), 2)))
		choices.SetSqrefDropList(fmt.Sprintf("%s!$A$1:$A$%d", labels, len(s.Labels)))
		_, sheetErr := book.NewSheet(labels)
		err = errors.Join(err, sheetErr, book.AddDataValidation(messages, choices), book.SetSheetCol(labels, "A1", &s.Labels), book.SetSheetVisible(labels, false))
	}
	for i, row := range s.Rows {
		err = errors.Join(err, book.SetSheetRow(messages, fmt.Sprint("A", i+1), &row))
	}
	if err != nil {
		return err
	}
	return book.Write(w)
}
