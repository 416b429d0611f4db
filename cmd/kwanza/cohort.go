package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"kwanza/desk/findings"
	"kwanza/models/dataset"
	"kwanza/triage/prose"
	"kwanza/triage/terms"
)

type cohortCommand struct {
	Has         []string   `sep:"none" placeholder:"CONCEPT" help:"A name, code or entity type that the patient has. Can be repeated."`
	Lacks       []string   `sep:"none" placeholder:"CONCEPT" help:"One that no note says the patient has."`
	Sentiment   []string   `sep:"none" placeholder:"DOMAIN=SENTIMENT" help:"Such as Mood=Negative."`
	From        time.Time  `format:"2006-01-02" placeholder:"YYYY-MM-DD" help:"First day of the notes that count."`
	To          time.Time  `format:"2006-01-02" placeholder:"YYYY-MM-DD" help:"Last day of the notes that count."`
	Assertion   []string   `placeholder:"NAME" help:"Which findings count. Default: present,historical."`
	Terminology []string   `sep:"none" placeholder:"PATH" help:"A UMLS folder or OBO file, which adds narrower concepts. Default: the policy's."`
	Config      string     `placeholder:"FILE" env:"KWANZA_CONFIG" help:"Policy file. Default: kwanza.yaml, if it is here."`
	JSON        bool       `name:"json" xor:"output" help:"Print one patient a line."`
	Out         string     `xor:"output" placeholder:"FILE" help:"Write a .csv, .tsv or .xlsx file, with a row for each piece of evidence."`
	Index       indexFlags `embed:""`
}

func (c *cohortCommand) Run(ctx context.Context) error {
	db, err := c.Index.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	query, err := c.query(ctx)
	if err != nil {
		return err
	}
	out, sheet := bufio.NewWriter(os.Stdout), dataset.Sheet{Rows: [][]string{findings.Columns}, TextColumn: slices.Index(findings.Columns, "sentence")}
	members, unsure := 0, 0
	for member, err := range findings.NewIndex(db).Cohort(ctx, query) {
		switch {
		case err != nil:
		case c.Out != "":
			sheet.Rows = append(sheet.Rows, member.Rows()...)
		case c.JSON:
			err = printJSON(out, member)
		default:
			printMember(out, member)
		}
		if err != nil {
			return err
		}
		if members++; member.Unsure {
			unsure++
		}
	}
	if err = out.Flush(); err == nil && c.Out != "" {
		err = sheet.Write(c.Out)
	}
	if err != nil {
		return err
	}
	if fmt.Fprintf(os.Stderr, "Patients: %d\n", members); unsure > 0 {
		fmt.Fprintf(os.Stderr, "Unsure, since the model failed on one of their notes: %d\n", unsure)
	}
	return nil
}

func (c *cohortCommand) query(ctx context.Context) (findings.Query, error) {
	query := findings.Query{Has: c.Has, Lacks: c.Lacks, Sentiments: c.Sentiment, From: c.From, To: c.To}
	for _, name := range c.Assertion {
		assertion, err := prose.ParseAssertion(name)
		if err != nil {
			return query, err
		}
		query.Assertions = append(query.Assertions, assertion)
	}
	concepts := slices.Concat(c.Has, c.Lacks)
	cfg, err := readConfig(c.Config)
	if err != nil || len(concepts) == 0 {
		return query, err
	}
	if len(c.Terminology) == 0 {
		c.Terminology = cfg.Notes.Terminology
	}
	query.Terminology, err = terms.Load(ctx, c.Terminology...)
	for _, concept := range concepts {
		if _, known := query.Terminology.Resolve(concept); !known && query.Terminology != nil {
			fmt.Fprintf(os.Stderr, "The terminology lacks %q, so only that very text or entity type counts.\n", concept)
		}
	}
	return query, err
}

func printMember(w io.Writer, member findings.Member) {
	fmt.Fprintln(w, bold(printable(member.Patient)))
	for _, e := range member.Evidence {
		finding := e.Finding
		if e.Assertion != "" && e.Assertion != prose.Present {
			finding += " (" + string(e.Assertion) + ")"
		}
		fmt.Fprintf(w, "  %s  %-28s %s\n", e.Date, printable(finding), dim(printable(e.Sentence)))
	}
}
