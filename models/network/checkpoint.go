package network

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a checkpoint folder, as Hugging Face names them.
const (
	ConfigFile    = "config.json"
	WeightsFile   = "model.safetensors"
	TokenizerFile = "tokenizer.json"
)

// Tensor is a row-major array.
type Tensor struct {
	Shape []int
	Data  []float32
}

// Row returns row i of a matrix, without copying it.
func (t Tensor) Row(i int) []float32 { return t.Data[i*t.Shape[1] : (i+1)*t.Shape[1]] }

// Rows returns a new matrix made of the given rows.
func (t Tensor) Rows(rows []int32) Tensor {
	data := make([]float32, 0, len(rows)*t.Shape[1])
	for _, row := range rows {
		data = append(data, t.Row(int(row))...)
	}
	return Tensor{[]int{len(rows), t.Shape[1]}, data}
}

// Transposed returns a new matrix whose rows are this one's columns.
func (t Tensor) Transposed() Tensor {
	rows, columns := t.Shape[0], t.Shape[1]
	data := make([]float32, len(t.Data))
	for row := range rows {
		for column, value := range t.Row(row) {
			data[column*rows+row] = value
		}
	}
	return Tensor{[]int{columns, rows}, data}
}

// Weights holds each layer's "<name>.weight" and "<name>.bias", under BERT's
// names. A dense layer's weight is shaped [outputs, inputs].
type Weights map[string]Tensor

// Checkpoint is an encoder in float32, with a head if it has been given one.
type Checkpoint struct {
	Config    Config
	Weights   Weights
	Tokenizer []byte
}

// Load reads a Hugging Face checkpoint folder, and checks every tensor against its config.
func Load(dir string) (*Checkpoint, error) {
	configJSON, err := os.ReadFile(filepath.Join(dir, ConfigFile))
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{Weights: Weights{}}
	if c.Config, err = parseConfig(configJSON); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, ConfigFile), err)
	}
	if c.Tokenizer, err = os.ReadFile(filepath.Join(dir, TokenizerFile)); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, WeightsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := c.readWeights(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Checkpoint) readWeights(data []byte) error {
	stored, err := parseSafetensors(data)
	if err != nil {
		return err
	}
	family := layouts[c.Config.Layout]
	rename := strings.NewReplacer(
		family.pooler+".", Pooler+".", family.classifier+".", Classifier+".", family.prefix, "",
		".gamma", ".weight", ".beta", ".bias") // the first BERT checkpoints
	found := Weights{}
	for name, tensor := range stored {
		found[rename.Replace(name)] = tensor
	}
	if c.Config.Layers > len(found) {
		return fmt.Errorf("%d tensors cannot make the %d layers that %s names", len(found), c.Config.Layers, ConfigFile)
	}

	shapes := c.Config.encoderShapes()
	if _, hasHead := found[Classifier+".weight"]; hasHead && len(c.Config.Classes) > 0 && found[Pooler+".weight"].Data != nil {
		width, classes := c.Config.Width, len(c.Config.Classes)
		shapes[Pooler+".weight"], shapes[Pooler+".bias"] = []int{width, width}, []int{width}
		shapes[Classifier+".weight"], shapes[Classifier+".bias"] = []int{classes, width}, []int{classes}
	} else {
		c.Config.Classes = nil
	}
	for name, shape := range shapes {
		if !slices.Equal(found[name].Shape, shape) {
			return fmt.Errorf("tensor %s has shape %v where %s implies %v", name, found[name].Shape, ConfigFile, shape)
		}
		c.Weights[name] = found[name]
	}
	return nil
}

// KeepLayers cuts the encoder to its first n layers.
func (c *Checkpoint) KeepLayers(n int) error {
	if n < 1 || n > c.Config.Layers {
		return fmt.Errorf("cannot keep %d layers of an encoder that has %d", n, c.Config.Layers)
	}
	before := c.Config.encoderShapes()
	c.Config.Layers = n
	after := c.Config.encoderShapes()
	for name := range before {
		if after[name] == nil {
			delete(c.Weights, name)
		}
	}
	return nil
}

// Save writes a folder that Load reads, as does Hugging Face's AutoModelForSequenceClassification.
func (c *Checkpoint) Save(dir string) error {
	family := layouts[c.Config.Layout]
	stored := Weights{}
	for name, tensor := range c.Weights {
		if part, ok := strings.CutPrefix(name, Pooler); ok {
			stored[family.pooler+part] = tensor
		} else if part, ok := strings.CutPrefix(name, Classifier); ok {
			stored[family.classifier+part] = tensor
		} else {
			stored[family.prefix+name] = tensor
		}
	}
	configJSON, err := json.Marshal(c.Config, json.Deterministic(true), jsontext.WithIndent("  "))
	return errors.Join(err,
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, ConfigFile), configJSON, 0o644),
		os.WriteFile(filepath.Join(dir, TokenizerFile), c.Tokenizer, 0o644),
		writeSafetensors(filepath.Join(dir, WeightsFile), stored))
}
