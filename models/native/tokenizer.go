package native

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/daulet/tokenizers"

	"kwanza/triage"
	"kwanza/triage/prose"
)

// Tokenizer cuts text into an encoder's tokens. It is safe for concurrent use.
type Tokenizer struct {
	inner *tokenizers.Tokenizer
	// defuse rewrites what the library would misread.
	// blank does so without moving any byte, and joins lines.
	defuse, blank *strings.Replacer
	first, last   int32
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
	replacements, blanks := []string{"\x00", " "}, []string{"\x00", " ", "\r", " ", "\n", " ", "\t", " ", "\u00a0", "  "}
	for _, token := range file.Added {
		if runes := []rune(token.Content); token.Special && len(runes) > 1 {
			replacements = append(replacements, token.Content, string(runes[0])+" "+string(runes[1:]))
			blanks = append(blanks, token.Content, token.Content[:len(token.Content)-1]+" ")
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
	return &Tokenizer{inner, strings.NewReplacer(replacements...), strings.NewReplacer(blanks...), int32(frame.IDs[0]), int32(frame.IDs[1])}, nil
}

// Tokens returns all of a text's tokens, without the two that frame an input.
func (t *Tokenizer) Tokens(text string) ([]int32, error) {
	encoding, err := t.encode(t.defuse.Replace(strings.ToValidUTF8(text, " ")))
	return appendTokens(nil, encoding.IDs), err
}

// Frame returns the tokens that go before and after an input.
func (t *Tokenizer) Frame() [2]int32 { return [2]int32{t.first, t.last} }

// Pieces returns the tokens of a text, which must be valid UTF-8, and the characters that each one spells.
func (t *Tokenizer) Pieces(text string) ([]int32, []prose.Span, error) {
	// The space has the first word spelled as it would be further on.
	encoding, err := t.encode(" "+t.blank.Replace(text), tokenizers.WithReturnOffsets())
	before := make([]int, 2, len(text)+2) // the characters that begin before each byte of what was encoded
	for _, b := range []byte(text) {
		before = append(before, before[len(before)-1])
		if utf8.RuneStart(b) {
			before[len(before)-1]++
		}
	}
	spans := make([]prose.Span, len(encoding.IDs))
	for i, offset := range encoding.Offsets {
		end := min(int(offset[1]), len(before)-1)
		spans[i] = prose.Span{Start: before[min(int(offset[0]), end)], End: before[end]}
	}
	return appendTokens(nil, encoding.IDs), spans, err
}

// Window is an input for the encoder, and the part of a text that it spells.
type Window struct {
	Tokens []int32
	Text   string
}

// Windows cuts a text into overlapping, framed inputs of at most size tokens, and none if it has no tokens.
func (t *Tokenizer) Windows(text string, size int) (windows []Window, err error) {
	text = t.defuse.Replace(strings.ToValidUTF8(text, " "))
	encoding, err := t.encode(text, tokenizers.WithReturnOffsets())
	for from, to := range triage.Windows(len(encoding.IDs), size-2) {
		tokens := appendTokens(append(make([]int32, 0, to-from+2), t.first), encoding.IDs[from:to])
		end := min(encoding.Offsets[to-1][1], uint(len(text)))
		windows = append(windows, Window{append(tokens, t.last), text[min(encoding.Offsets[from][0], end):end]})
	}
	return windows, err
}

func (t *Tokenizer) encode(text string, options ...tokenizers.EncodeOption) (tokenizers.Encoding, error) {
	encoding, err := t.inner.EncodeWithOptionsErr(text, false, options...)
	if err != nil {
		return tokenizers.Encoding{}, fmt.Errorf("tokenize: %w", err)
	}
	return encoding, nil
}

func appendTokens(tokens []int32, ids []uint32) []int32 {
	for _, id := range ids {
		tokens = append(tokens, int32(id))
	}
	return tokens
}

// Close frees the tokenizer.
func (t *Tokenizer) Close() error { return t.inner.Close() }
