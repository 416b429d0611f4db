package terms

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	umlsSystem           = "http://www.nlm.nih.gov/research/umls"
	namesFile, linksFile = "MRCONSO.RRF", "MRREL.RRF"
)

func (b *builder) loadUMLS(ctx context.Context, path string, isFolder bool) error {
	names := path
	if isFolder {
		if names = filepath.Join(path, namesFile); !exists(names) {
			names = filepath.Join(path, "META", namesFile)
		}
	}
	links := filepath.Join(filepath.Dir(names), linksFile)
	switch {
	case !exists(names):
		return fmt.Errorf("%s holds no %s; name a UMLS folder or an OBO file", path, namesFile)
	case strings.EqualFold(filepath.Base(names), linksFile):
		return fmt.Errorf("%s has only links; name its folder, or %s", path, namesFile)
	case !exists(links):
		// Going on would leave patients with a narrower concept out of cohorts, unnoticed.
		return fmt.Errorf("%s is missing; it says which concepts are narrower, and an empty file will do for none", links)
	}
	if err := readFile(ctx, names, b.readNames); err != nil {
		return err
	}
	return readFile(ctx, links, b.readLinks)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !os.IsNotExist(err)
}

// readNames reads MRCONSO.RRF. Its columns are named as in the UMLS Reference Manual.
func (b *builder) readNames(ctx context.Context, file io.Reader) error {
	const cui, lat, ts, stt, str, suppress, columns = 0, 1, 2, 4, 14, 16, 18
	b.systems = append(b.systems, umlsSystem)
	return eachRow(ctx, file, columns, func(row [][]byte) error {
		switch {
		case string(row[lat]) != "ENG" || suppressed(row[suppress]):
			return nil
		case string(row[ts]) == "P" && string(row[stt]) == "PF":
			return b.addName(row[cui], row[str], preferred)
		}
		return b.addName(row[cui], row[str], exact)
	})
}

// readLinks reads MRREL.RRF, where REL is what the second concept is to the first.
func (b *builder) readLinks(ctx context.Context, file io.Reader) error {
	const cui1, rel, cui2, suppress, columns = 0, 3, 4, 14, 16
	return eachRow(ctx, file, columns, func(row [][]byte) error {
		if suppressed(row[suppress]) {
			return nil
		}
		switch string(row[rel]) {
		case "RB", "PAR":
			return b.addLink(row[cui2], row[cui1])
		case "RN", "CHD":
			return b.addLink(row[cui1], row[cui2])
		}
		return nil
	})
}

func suppressed(flag []byte) bool { return len(flag) > 0 && string(flag) != "N" }

// eachRow reads Rich Release Format, in which every field ends with a bar and nothing is quoted.
func eachRow(ctx context.Context, file io.Reader, columns int, visit func(row [][]byte) error) error {
	row := make([][]byte, columns)
	return eachLine(ctx, file, func(line []byte) error {
		if bars := bytes.Count(line, []byte("|")); bars != columns {
			return fmt.Errorf("it has %d fields that end with |, and should have %d; is the file cut short?", bars, columns)
		}
		for i := range row {
			end := bytes.IndexByte(line, '|')
			row[i], line = line[:end], line[end+1:]
		}
		return visit(row)
	})
}
