package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A migration that has been released is never edited: a change gets a new file.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewer refuses a database whose tables this program might misread.
var ErrNewer = errors.New("it was written by a newer kwanza")

func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(db.dialect, db.writers, files, goose.WithTableName("kwanza_migrations"))
	if err != nil {
		return err
	}
	found, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if found > known {
		return fmt.Errorf("%w (schema %d, where this one knows %d); upgrade kwanza", ErrNewer, found, known)
	}
	_, err = provider.Up(ctx)
	return err
}
