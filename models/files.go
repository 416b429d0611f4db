package models

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// files are the contents of a model folder, by name. Those named .gz are stored compressed.
type files map[string]*[]byte

// read fills the files, and checks that none is damaged.
func (f files) read(dir fs.FS, sums map[string]string) (err error) {
	for name, into := range f {
		if *into, err = fs.ReadFile(dir, name); err != nil {
			return err
		}
		if checksum(*into) != sums[name] {
			return fmt.Errorf("%s is damaged: its checksum is not the one in %s; copy the folder again", name, ManifestFile)
		}
		if filepath.Ext(name) == ".gz" {
			if *into, err = decompress(*into); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// write stores the files, and then a manifest that holds sums, which it fills.
func (f files) write(dir string, manifest any, sums map[string]string) error {
	for name, content := range f {
		data := *content
		if filepath.Ext(name) == ".gz" {
			data = compress(data)
		}
		sums[name] = checksum(data)
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	data, err := json.Marshal(manifest, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ManifestFile), append(data, '\n'), 0o644)
}

// Kind is what a model reads, named as `kwanza train` names it.
type Kind string

// The kinds. A manifest that names none is of an intent model.
const (
	Intents Kind = "intents"
	Notes   Kind = "notes"
)

type manifestHeader struct {
	Format int  `json:"format"`
	Kind   Kind `json:"kind"`
}

func readHeader(dir fs.FS) (header manifestHeader, data []byte, err error) {
	header.Kind = Intents
	if data, err = fs.ReadFile(dir, ManifestFile); err == nil {
		_ = json.Unmarshal(data, &header) // reading the whole manifest says what is wrong
	}
	return header, data, err
}

// KindOf returns the kind of a model folder, and Intents for what is none.
func KindOf(dir fs.FS) Kind {
	header, _, _ := readHeader(dir)
	return header.Kind
}

func readManifest(dir fs.FS, kind Kind, into any) error {
	header, data, err := readHeader(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("no %s there; `kwanza train %s` makes a model folder", ManifestFile, kind)
	case err != nil:
		return err
	case header.Format > Format:
		return fmt.Errorf("the folder has format %d, and this kwanza reads up to %d; upgrade kwanza", header.Format, Format)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", ManifestFile, err)
	} else if header.Kind != kind {
		return fmt.Errorf("it is a model for %s, and this needs one from `kwanza train %s`", header.Kind, kind)
	}
	return nil
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func compress(data []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(data)
	_ = errors.Join(err, writer.Close()) // a buffer never fails
	return compressed.Bytes()
}

func decompress(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
