package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"

	"kwanza/desk/findings"
	"kwanza/desk/store"
)

// indexFlags find the index of findings.
type indexFlags struct {
	Data     string `default:"kwanza-data" env:"KWANZA_DATA" placeholder:"DIR" help:"The server's data folder. Default: ${default}."`
	Database string `env:"KWANZA_DATABASE" placeholder:"URL_OR_FILE" help:"A postgres:// URL or a SQLite file, in place of that folder's."`
}

func (f indexFlags) open(ctx context.Context) (*store.DB, error) {
	db, err := store.OpenExisting(ctx, cmp.Or(f.Database, store.FileIn(f.Data)))
	if db == nil && err == nil {
		err = errors.New("there is no database; name the folder of `kwanza serve` with --data, or give --database as a file or a postgres:// URL")
	}
	return db, err
}

type findingsCommand struct {
	Format noteFormat `embed:""`
	Index  indexFlags `embed:""`
}

func (c *findingsCommand) Run(ctx context.Context) error {
	db, err := c.Index.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	out := bufio.NewWriter(os.Stdout)
	var unprinted error
	for result, err := range findings.NewIndex(db).Current(ctx) {
		if err == nil && result.Unread {
			unprinted = errors.Join(unprinted, c.Format.print(out, result))
		} else if err == nil {
			err = c.Format.print(out, result)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), unprinted)
}
