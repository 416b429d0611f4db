// Package report lays out figures once, for the terminal and as an HTML page that needs no other file.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"text/tabwriter"
)

// Page is a report.
type Page struct {
	Title string
	// Intro goes above the tables, and Notes below.
	Intro, Notes []string
	Tables       []Table
}

// Table has a heading for each cell of a row.
type Table struct {
	Title    string
	Headings []string
	Rows     [][]Cell
}

// Cell is a figure or a name.
type Cell struct {
	Text string
	// Detail is shown smaller.
	Detail string
	Best   bool
	// Interval, if there is one, is drawn on the page.
	Interval *Interval
}

// Interval is a mean and its bounds, each as a percentage of its column's scale.
type Interval struct {
	Low, Mean, High float64
}

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("page").Parse(pageHTML))

// WriteHTML writes the page for a browser.
func (p Page) WriteHTML(w io.Writer) error { return pageTemplate.Execute(w, p) }

// WriteText writes the page for a terminal.
func (p Page) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(out, "%s\n", strings.Join(append([]string{p.Title}, p.Intro...), "\n"))
	for _, table := range p.Tables {
		fmt.Fprintf(out, "\n%s\n%s\n", table.Title, strings.Join(table.Headings, "\t"))
		for _, row := range table.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = strings.TrimSpace(cell.Text + " " + cell.Detail)
			}
			fmt.Fprintln(out, strings.Join(cells, "\t"))
		}
	}
	fmt.Fprintf(out, "\n%s\n", strings.Join(p.Notes, "\n"))
	return out.Flush()
}
