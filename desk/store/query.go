package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

// Tx is a transaction of [DB.Write] or [DB.Read].
type Tx struct {
	db *DB
	tx *sql.Tx
}

// Exec runs a statement, and returns how many rows it changed.
func (tx *Tx) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := tx.tx.ExecContext(ctx, tx.db.spell(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Querier is a [Tx], or a [DB] for a query that stands alone.
type Querier interface {
	query(ctx context.Context, query string, args []any) (*sql.Rows, error)
}

func (tx *Tx) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	return tx.tx.QueryContext(ctx, tx.db.spell(query), args...)
}

func (db *DB) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	return db.readers.QueryContext(ctx, db.spell(query), args...)
}

// spell gives SQLite ?2 for $2, which it would take for a name, and number by where it first appears.
func (db *DB) spell(query string) string {
	if db.dialect == goose.DialectSQLite3 {
		return strings.ReplaceAll(query, "$", "?")
	}
	return query
}

// Select returns the rows of a query. fields points to where each column goes.
func Select[Row any](ctx context.Context, from Querier, fields func(*Row) []any, query string, args ...any) ([]Row, error) {
	rows, err := from.query(ctx, query, args)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []Row
	for rows.Next() {
		var row Row
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Column returns the rows of a query of one column.
func Column[Value any](ctx context.Context, from Querier, query string, args ...any) ([]Value, error) {
	return Select(ctx, from, func(value *Value) []any { return []any{value} }, query, args...)
}

// Set passes any number of labels as one argument. Both databases read it with
//
//	SELECT key FROM json_each($1)
type Set map[string]bool

// Value implements [driver.Valuer]. The labels go in order, which is the quickest way into an index.
func (s Set) Value() (driver.Value, error) {
	object, err := json.Marshal(map[string]bool(s), json.Deterministic(true))
	return string(object), err
}

// maxLabelBytes keeps several labels within an entry of PostgreSQL's indexes, of 2,704 bytes.
const maxLabelBytes = 256

// Label makes any text fit for an indexed column. Most texts are their own label; one that is long
// or holds a NUL gets a digest. A broken byte counts as U+FFFD, as it does after a trip through JSON.
func Label[Text ~string](text Text) string {
	const digest = "sha256:"
	label := string([]rune(text))
	if len(label) > maxLabelBytes || strings.Contains(label, "\x00") || strings.HasPrefix(label, digest) {
		return fmt.Sprintf("%s%x", digest, sha256.Sum256([]byte(label)))
	}
	return label
}
