package erase

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kwanza/consumer/broker"
	"kwanza/desk/store"
)

// Remnant is a place that still holds an erased person's number, name or words.
type Remnant struct {
	// Place is a stream, a table or a file, and Keys name its first few events or rows.
	Place string
	Keys  []string
	// Count is how many events or rows, and zero for a file.
	Count int
	// Holds says what was found, and Remedy what will remove it.
	Holds, Remedy string
}

type remnants []Remnant

func (r *remnants) add(place, key, holds, remedy string) {
	const listed = 20
	i := slices.IndexFunc(*r, func(known Remnant) bool { return known.Place == place && known.Holds == holds })
	if i < 0 {
		i, *r = len(*r), append(*r, Remnant{Place: place, Holds: holds, Remedy: remedy})
	}
	found := &(*r)[i]
	if found.Count++; key != "" && len(found.Keys) < listed && !slices.Contains(found.Keys, key) {
		found.Keys = append(found.Keys, key)
	}
}

const quotedRemedy = "it is someone else's, spells the number in a way that sms.region cannot read, or came after the erasure began: erase its sender, or leave it to retention"

// searchStreams also stops looking for the texts that other people have written too, since those tell nothing.
func (c *clues) searchStreams(ctx context.Context, b *broker.Broker) (found remnants, _ error) {
	for event, err := range b.Everything(ctx) {
		if err != nil {
			return nil, err
		}
		if holds := c.nameIn(event.Data()); holds != "" {
			remedy := quotedRemedy
			if strings.HasPrefix(event.Stream, broker.DeadStream) {
				remedy = "look at it with `kwanza dead show KEY`, drop it with `kwanza dead drop KEY`, and erase again"
			}
			found.add("stream "+event.Stream, event.AnyKey(), holds, remedy)
		}
		c.texts = slices.DeleteFunc(c.texts, func(text []byte) bool { return bytes.Contains(event.Data(), text) })
	}
	return found, nil
}

// rowKey matches a first column that is safe to print: a result's key, or an id too short for a number.
var rowKey = regexp.MustCompile(`^([0-9a-f]{32}|[0-9]{1,8})$`)

func (c *clues) searchTables(ctx context.Context, db *store.DB) (found remnants, _ error) {
	var row []byte
	err := db.EachRow(ctx, func(table string, columns []sql.RawBytes) {
		row = row[:0]
		for _, column := range columns {
			row = append(append(append(row, '"'), column...), '"')
		}
		if holds := c.in(row); holds != "" {
			key := ""
			if rowKey.Match(columns[0]) && c.in(columns[0]) == "" {
				key = string(columns[0])
			}
			found.add("table "+table, key, holds, quotedRemedy)
		}
	})
	return found, err
}

// searchFiles reads every file under some paths. No SQLite database among them may be open in this process,
// which would lose its locks. returned are the remnants that streams and tables have, and running says that a server uses the files.
func (c *clues) searchFiles(ctx context.Context, paths []string, returned remnants, running bool) (found remnants, _ error) {
	buffer := make([]byte, 1<<20)
	for _, root := range paths {
		if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			holds := ""
			if err == nil && entry.Type().IsRegular() {
				holds, err = c.inFile(ctx, path, buffer)
			}
			if holds != "" {
				found = append(found, Remnant{Place: "file " + path, Holds: holds, Remedy: fileRemedy(path, returned, running)})
			}
			if errors.Is(err, fs.ErrNotExist) { // a running server's files come and go
				return nil
			}
			return err
		}); err != nil {
			return found, fmt.Errorf("search the files: %w", err)
		}
	}
	return found, nil
}

func (c *clues) inFile(ctx context.Context, path string, buffer []byte) (holds string, _ error) {
	// Each piece begins with the end of the last, which is longer than any clue.
	const overlap = 8 << 10
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for offset := int64(0); ctx.Err() == nil; offset += int64(len(buffer) - overlap) {
		n, err := file.ReadAt(buffer, offset)
		if holds = c.in(buffer[:n]); holds != "" || errors.Is(err, io.EOF) {
			return holds, nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

func fileRemedy(path string, returned remnants, running bool) string {
	isBlock, isDatabase := filepath.Ext(path) == ".blk", isSQLite(strings.TrimSuffix(path, "-wal"))
	stream := "stream " + filepath.Base(filepath.Dir(filepath.Dir(path)))
	switch {
	case slices.ContainsFunc(returned, func(r Remnant) bool {
		return isBlock && r.Place == stream || isDatabase && strings.HasPrefix(r.Place, "table ")
	}):
		return "that may be only what is listed above; erase again once that is gone"
	case running && (isBlock || isDatabase):
		return "nothing returns it any more; stop the server and erase again without --nats, which blanks it"
	}
	return "kwanza does not use these bytes; delete the file if it is a copy or an export"
}

func isSQLite(path string) bool {
	const magic = "SQLite format 3"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}
