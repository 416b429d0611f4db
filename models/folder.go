// Package models reads and writes model folders, and turns texts into scores.
package models

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kwanza/triage"
)

// Format is the version of the model folder that this program writes, and the newest that it reads.
const Format = 1

// What a model folder holds.
const (
	ManifestFile    = "model.json"
	encoderFile     = "encoder.onnx"
	tokenizerFile   = "tokenizer.json"
	calibrationFile = "calibration.json"
	// FloatDir is the float checkpoint, which serving does not need.
	FloatDir = "float"
)

// Manifest is a folder's model.json.
type Manifest struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Notice is shown to whoever uses the model.
	Notice string `json:"notice,omitzero"`
	// Encoder is the pretrained model that this one was fine-tuned from.
	Encoder string `json:"encoder"`
	// Intents names the graph's logits. One more follows them, for "none of these".
	Intents []string `json:"intents"`
	// Window is the most tokens that the encoder reads at once.
	Window      int     `json:"window"`
	Temperature float64 `json:"temperature"`
	// UnfamiliarFrom is the probability of "none of these" from which a text is unfamiliar.
	UnfamiliarFrom float64           `json:"unfamiliar_from"`
	SHA256         map[string]string `json:"sha256"`
	References     []Reference       `json:"references"`
}

// Folder is a model as it is stored, less its float checkpoint.
type Folder struct {
	Manifest
	ONNX        []byte
	Tokenizer   []byte
	Calibration []triage.Scored
}

// ReadFolder reads a model folder and checks that no file is damaged.
func ReadFolder(dir fs.FS) (*Folder, error) {
	manifest, err := fs.ReadFile(dir, ManifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no %s there; `kwanza train intents` makes a model folder", ManifestFile)
	} else if err != nil {
		return nil, err
	}
	f := &Folder{}
	err = json.Unmarshal(manifest, &f.Manifest)
	switch {
	case f.Format > Format:
		return nil, fmt.Errorf("the folder has format %d, and this kwanza reads up to %d; upgrade kwanza", f.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", ManifestFile, err)
	case f.Format < 1 || len(f.Intents) == 0 || f.Window < MinWindow || f.Temperature <= 0 || len(f.References) == 0:
		return nil, fmt.Errorf("%s is damaged: it lacks its format, intents, window, temperature or references", ManifestFile)
	}

	var calibration []byte
	for name, into := range map[string]*[]byte{encoderFile: &f.ONNX, tokenizerFile: &f.Tokenizer, calibrationFile: &calibration} {
		if *into, err = fs.ReadFile(dir, name); err != nil {
			return nil, err
		}
		if checksum(*into) != f.SHA256[name] {
			return nil, fmt.Errorf("%s is damaged: its checksum is not the one in %s; copy the folder again", name, ManifestFile)
		}
	}
	if err := json.Unmarshal(calibration, &f.Calibration); err != nil {
		return nil, fmt.Errorf("%s: %w", calibrationFile, err)
	}
	for _, example := range f.Calibration {
		if len(example.Probabilities) != len(f.Intents) {
			return nil, fmt.Errorf("%s lists %d intents, but %s scores %d", ManifestFile, len(f.Intents), calibrationFile, len(example.Probabilities))
		}
	}
	return f, nil
}

// Write stores the folder in dir, which must exist.
func (f *Folder) Write(dir string) error {
	calibration, err := json.Marshal(f.Calibration)
	if err != nil {
		return err
	}
	f.Format, f.SHA256 = Format, map[string]string{}
	for name, data := range map[string][]byte{encoderFile: f.ONNX, tokenizerFile: f.Tokenizer, calibrationFile: calibration} {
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

// id covers everything that decides the model's answers.
func (m Manifest) id() string {
	return m.Name + "@" + checksum(fmt.Append(nil, m.SHA256, m.Intents, m.Window, m.Temperature, m.UnfamiliarFrom))[:8]
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
