package native

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/daulet/tokenizers"
)

// Tokenizer cuts text into an encoder's tokens. It is safe for concurrent use.
type Tokenizer struct {
	inner *tokenizers.Tokenizer
	// defuse rewrites what the library would misread.
	defuse      *strings.Replacer
	first, last int32
}

// NewTokenizer reads a Hugging Face tokenizer.json that sets no truncation or padding.
func NewTokenizer(definition []byte) (*Tokenizer, error) {
	var file struct {
		Added []struct {
			Content string `json:"content"`
			Special bool   `json:"special"`
		} `json:"added_tokens"`
	}
	if err := json.Unmarshal(definition, &file); err != nil {
		return nil, fmt.Errorf("read tokenizer: %w", err)
	}
	// The library drops all that follows a NUL, and takes a typed "</s>" for the real one.
	replacements := []string{"\x00", " "}
	for _, token := range file.Added {
		if runes := []rune(token.Content); token.Special && len(runes) > 1 {
			replacements = append(replacements, token.Content, string(runes[0])+" "+string(runes[1:]))
		}
	}
	inner, err := tokenizers.FromBytes(definition, tokenizers.WithEncodeSpecialTokens())
	if err != nil {
		return nil, fmt.Errorf("read tokenizer: %w", err)
	}
	frame, err := inner.EncodeWithOptionsErr("", true)
	if err != nil || len(frame.IDs) != 2 {
		return nil, errors.Join(errors.New("the tokenizer must put one token before a text and one after it, and no padding"), err, inner.Close())
	}
	return &Tokenizer{inner, strings.NewReplacer(replacements...), int32(frame.IDs[0]), int32(frame.IDs[1])}, nil
}

// Tokens returns all of a text's tokens, without the two that frame an input.
func (t *Tokenizer) Tokens(text string) ([]int32, error) {
	encoding, err := t.inner.EncodeWithOptionsErr(t.defuse.Replace(strings.ToValidUTF8(text, " ")), false)
	if err != nil {
		return nil, fmt.Errorf("tokenize: %w", err)
	}
	tokens := make([]int32, len(encoding.IDs))
	for i, id := range encoding.IDs {
		tokens[i] = int32(id)
	}
	return tokens, nil
}

// Windows cuts a text into framed inputs of at most size tokens, and none if
// it has no tokens. They overlap by a quarter or more, so that a phrase cut by
// one window's edge is whole in the next.
func (t *Tokenizer) Windows(text string, size int) ([][]int32, error) {
	tokens, err := t.Tokens(text)
	if len(tokens) == 0 {
		return nil, err
	}
	room := min(size-2, len(tokens))
	var windows [][]int32
	for start := 0; ; start += room - room/4 {
		start = min(start, len(tokens)-room)
		window := append(make([]int32, 0, room+2), t.first)
		windows = append(windows, append(append(window, tokens[start:start+room]...), t.last))
		if start+room == len(tokens) {
			return windows, nil
		}
	}
}

// Close frees the tokenizer.
func (t *Tokenizer) Close() error { return t.inner.Close() }
