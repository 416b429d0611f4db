package network

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The files of a checkpoint folder, as Hugging Face names them.
const (
	ConfigFile    = "config.json"
	WeightsFile   = "model.safetensors"
	TokenizerFile = "tokenizer.json"
)

// Checkpoint is an encoder in float32, with a head if it has been given one.
type Checkpoint struct {
	Config    Config
	Weights   Weights
	Tokenizer []byte
}

// LoadOutline reads a Hugging Face checkpoint folder, less its weights.
func LoadOutline(dir string) (*Checkpoint, error) {
	configJSON, err := os.ReadFile(filepath.Join(dir, ConfigFile))
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{Weights: Weights{}}
	if c.Config, err = parseConfig(configJSON); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, ConfigFile), err)
	}
	c.Tokenizer, err = os.ReadFile(filepath.Join(dir, TokenizerFile))
	return c, err
}

// Load reads a Hugging Face checkpoint folder, and checks every tensor against its config.
func Load(dir string) (*Checkpoint, error) {
	c, err := LoadOutline(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, WeightsFile)
	stored, err := ReadTensors(path)
	if err != nil {
		return nil, err
	}
	if err := c.takeWeights(stored); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Checkpoint) takeWeights(stored Weights) error {
	found, ours := Weights{}, c.Config.OurNames()
	for name, tensor := range stored {
		found[ours(name)] = tensor
	}
	if c.Config.Layers > len(found) {
		return fmt.Errorf("%d tensors cannot make the %d layers that %s names", len(found), c.Config.Layers, ConfigFile)
	}

	if outputs := len(found[Classifier+".bias"].Data); len(c.Config.Classes) == 0 && outputs > 0 { // transformers leaves its default names out
		c.Config.Classes = map[int]string{}
		for i := range outputs {
			c.Config.Classes[i] = fmt.Sprint("LABEL_", i)
		}
	}
	wanted := c.Config.encoderShapes()
	if classifier := c.Config.ClassifierShapes(); len(c.Config.Classes) > 0 && classifier.allIn(found) {
		maps.Copy(wanted, classifier)
	} else {
		c.Config.Classes = nil
	}
	if c.Config.Features > 0 {
		maps.Copy(wanted, c.Config.FeaturerShapes())
	}
	if guesser := c.Config.GuesserShapes(); guesser.allIn(found) {
		maps.Copy(wanted, guesser)
	}
	for name, shape := range wanted {
		if !slices.Equal(found[name].Shape, shape) {
			return fmt.Errorf("tensor %s has shape %v where %s implies %v", name, found[name].Shape, ConfigFile, shape)
		}
		c.Weights[name] = found[name]
	}
	return nil
}

// Drop removes a head.
func (c *Checkpoint) Drop(head Shapes) {
	maps.DeleteFunc(c.Weights, func(name string, _ Tensor) bool { return head[name] != nil })
}

// KeepWords cuts the word embeddings, and the guesser with them, to the given tokens in their order.
func (c *Checkpoint) KeepWords(tokens []int32) {
	for name, tensor := range c.Weights {
		if ByWord(name) {
			c.Weights[name] = tensor.Rows(tokens)
		}
	}
	c.Config.Vocabulary = len(tokens)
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

// Save writes a folder that Load reads, as does Hugging Face's transformers.
func (c *Checkpoint) Save(dir string) error {
	stored, theirs := Weights{}, c.Config.theirNames()
	for name, tensor := range c.Weights {
		stored[theirs(name)] = tensor
	}
	configJSON, err := c.Config.marshal()
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, WeightsFile))
	if err != nil {
		return err
	}
	return errors.Join(WriteTensors(file, stored), file.Close(),
		os.WriteFile(filepath.Join(dir, ConfigFile), configJSON, 0o644),
		os.WriteFile(filepath.Join(dir, TokenizerFile), c.Tokenizer, 0o644))
}
