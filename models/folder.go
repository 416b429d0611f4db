// Package models reads and writes model folders, and turns texts into scores.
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
	"slices"

	"kwanza/models/screen"
	"kwanza/triage"
)

// What a model folder holds.
const (
	ManifestFile    = "model.json"
	screenFile      = "screen.bin.gz"
	calibrationFile = "calibration.json.gz"
	encoderFile     = "encoder.onnx"
	tokenizerFile   = "tokenizer.json"
	// FloatDir is the float checkpoint, which serving on a CPU does not need.
	FloatDir = "float"
)

// Folder is a model as it is stored, less its float checkpoint.
type Folder struct {
	Manifest
	Ngrams   *screen.Screen
	Evidence triage.Evidence
	// ONNX and Tokenizer are the encoder, if there is one.
	ONNX, Tokenizer []byte
}

// ReadFolder reads a model folder and checks that no file is damaged.
func ReadFolder(dir fs.FS) (*Folder, error) {
	manifest, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Manifest: manifest}
	var ngrams, calibration []byte
	for name, into := range f.files(&ngrams, &calibration) {
		if *into, err = fs.ReadFile(dir, name); err != nil {
			return nil, err
		}
		if checksum(*into) != f.SHA256[name] {
			return nil, fmt.Errorf("%s is damaged: its checksum is not the one in %s; copy the folder again", name, ManifestFile)
		}
		if filepath.Ext(name) == ".gz" {
			if *into, err = decompress(*into); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if f.Ngrams, err = screen.Parse(ngrams); err != nil {
		return nil, fmt.Errorf("%s: %w", screenFile, err)
	}
	if f.Ngrams.Classes() != len(f.Intents) {
		return nil, fmt.Errorf("%s lists %d intents, but %s scores %d", ManifestFile, len(f.Intents), screenFile, f.Ngrams.Classes())
	}
	if err := json.Unmarshal(calibration, &f.Evidence); err != nil {
		return nil, fmt.Errorf("%s is not in this format: %w; `train intents --epochs 0 --encoder DIR/%s` makes the folder again", calibrationFile, err, FloatDir)
	}
	for _, example := range slices.Concat(f.Evidence.Tuning, f.Evidence.Calibration) {
		if len(example.Probabilities) != len(f.Intents) || example.Screen != nil && len(example.Screen) != len(f.Intents) {
			return nil, fmt.Errorf("%s does not score the %d intents of %s", calibrationFile, len(f.Intents), ManifestFile)
		}
	}
	return f, nil
}

// Write stores the folder in dir, which must exist.
func (f *Folder) Write(dir string) error {
	calibration, err := json.Marshal(f.Evidence)
	if err != nil {
		return err
	}
	f.Format, f.SHA256 = Format, map[string]string{}
	for name, content := range f.files(new(f.Ngrams.Bytes()), &calibration) {
		data := *content
		if filepath.Ext(name) == ".gz" {
			data = compress(data)
		}
		f.SHA256[name] = checksum(data)
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	manifest, err := json.Marshal(f.Manifest, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ManifestFile), append(manifest, '\n'), 0o644)
}

func (f *Folder) files(ngrams, calibration *[]byte) map[string]*[]byte {
	files := map[string]*[]byte{screenFile: ngrams, calibrationFile: calibration}
	if f.Encoder != nil {
		files[encoderFile], files[tokenizerFile] = &f.ONNX, &f.Tokenizer
	}
	return files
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
