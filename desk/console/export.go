package console

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kwanza/desk/accounts"
	"kwanza/models/dataset"
	"kwanza/triage"
)

const downloadType = "application/octet-stream"

type export struct {
	Format      string   `json:"format,omitzero" enum:"jsonl,csv,tsv,xlsx" doc:"Default: jsonl."`
	From        string   `json:"from,omitzero" format:"date" doc:"The first day, in UTC."`
	To          string   `json:"to,omitzero" format:"date" doc:"The last day, in UTC."`
	Corrections bool     `json:"corrections,omitzero" doc:"Only what a person has corrected."`
	Meta        []string `json:"meta,omitzero" doc:"The fields of meta to keep."`
	Unmasked    bool     `json:"unmasked,omitzero" doc:"Keep senders, ids, all of meta, and the phone numbers in texts."`
}

// download is a file that is no longer on disk once it has been sent.
type download struct{ file *os.File }

func (d *download) send(w http.ResponseWriter) {
	defer d.file.Close()
	w.Header().Set("Content-Type", downloadType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(d.file.Name())}))
	if _, err := io.Copy(w, d.file); err != nil {
		panic(http.ErrAbortHandler) // so that nobody takes a part for the whole
	}
}

func (c *console) exportRoutes() []*route {
	return []*route{
		view("exports", "/desk/export", supervisors, "",
			func(_ context.Context, who account, _ nothing) (mayUnmask bool, _ error) {
				return c.Desk.SeesNumbers(who), nil
			},
		).inTab("Export").notInAPI(),
		action("export", "/desk/export", supervisors, "Download messages and their corrections", c.export).shownOn("exports"),
	}
}

// export writes the whole file before any of it is sent, so that a failure is an error and not a short file.
func (c *console) export(ctx context.Context, who account, in export) (*download, error) {
	since, sinceErr := midnight(in.From, 0)
	until, untilErr := midnight(in.To, 1)
	switch in.Format = cmp.Or(in.Format, "jsonl"); {
	case !slices.Contains([]string{"jsonl", "csv", "tsv", "xlsx"}, in.Format):
		return nil, accounts.Invalid("the format must be jsonl, csv, tsv or xlsx")
	case in.Unmasked && !c.Desk.SeesNumbers(who):
		return nil, accounts.ErrForbidden
	case sinceErr != nil || untilErr != nil:
		return nil, accounts.Invalid("a day is written as 2026-03-31")
	case !until.IsZero() && !since.Before(until):
		return nil, accounts.Invalid("the first day comes after the last")
	}
	action := "export"
	if in.Unmasked {
		action = "export unmasked"
	}
	if err := c.audit(ctx, who, action, accounts.Thing{Kind: "messages"}); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kwanza-export-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "kwanza-"+c.Desk.Now().UTC().Format(time.DateOnly)+"."+in.Format)
	options := dataset.ExportOptions{Unmasked: in.Unmasked, Meta: in.Meta, Labels: c.Desk.Settings().Policy().Intents}
	if _, err := dataset.Export(path, options, func(yield func(triage.Past, error) bool) {
		for past, err := range c.History(ctx, since, until, in.Corrections) {
			if !yield(past, cmp.Or(err, ctx.Err())) {
				return
			}
		}
	}); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	return &download{file}, err
}

// midnight returns the start of the day that comes some days after a date, or zero without one.
func midnight(date string, later int) (time.Time, error) {
	if date == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, date)
	return day.AddDate(0, 0, later), err
}
