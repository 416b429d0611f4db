package terms

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const longestLine = 1 << 20

// Load reads OBO files and UMLS releases into one terminology, in which a code that several files have is one concept.
// A release is its MRCONSO.RRF, with MRREL.RRF beside it, or the folder that holds them or their META.
// No paths give nil, which knows nothing.
func Load(ctx context.Context, paths ...string) (*Terminology, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	b := newBuilder()
	for _, path := range paths {
		if err := b.load(ctx, path); err != nil {
			return nil, fmt.Errorf("read terminology: %w", err)
		}
	}
	return b.finish(), nil
}

// builder is a terminology that is still being read.
type builder struct {
	*Terminology
	// offered counts the names that the files have, repeats included.
	offered int
}

func newBuilder() *builder {
	return &builder{Terminology: &Terminology{seed: maphash.MakeSeed(), byCode: map[uint32]conceptID{}}}
}

func (b *builder) load(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	offered := b.offered
	if info.IsDir() || strings.EqualFold(filepath.Ext(path), ".RRF") {
		err = b.loadUMLS(ctx, path, info.IsDir())
	} else {
		err = readFile(ctx, path, b.readOBO)
	}
	if err == nil && b.offered == offered {
		return fmt.Errorf("%s names no concept: it has no current OBO [Term], and no unsuppressed English UMLS name", path)
	}
	return err
}

func readFile(ctx context.Context, path string, read func(context.Context, io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(ctx, file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// eachLine visits the lines that have something in them, trimmed. A line's bytes last only until the next.
func eachLine(ctx context.Context, file io.Reader, visit func(line []byte) error) error {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	lines.Buffer(nil, longestLine)
	for number := 1; lines.Scan(); number++ {
		if number%4096 == 1 && ctx.Err() != nil {
			return ctx.Err()
		}
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := visit(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than %d MB, so this is neither an OBO nor a UMLS file", longestLine>>20)
	}
	return lines.Err()
}

// concept returns the concept with a code, which it adds if need be.
func (b *builder) concept(code []byte) (conceptID, error) {
	slot := b.slotOf(code)
	if id, found := b.byCode[slot]; found {
		return id, nil
	}
	if len(code) == 0 || len(code) > longestName || !utf8.Valid(code) {
		return 0, fmt.Errorf("a concept's id must be 1 to %d bytes of UTF-8", longestName)
	}
	id := conceptID(len(b.concepts))
	at, err := b.arena.add(code, id, preferred)
	b.byCode[slot], b.concepts = id, append(b.concepts, concept{at, uint32(len(b.systems) - 1)})
	return id, err
}

func (b *builder) addName(code, text []byte, rank rank) error {
	id, err := b.concept(code)
	switch {
	case err != nil:
		return err
	case !utf8.Valid(text):
		return errors.New("a name is not UTF-8")
	case len(text) == 0 || len(text) > longestName:
		return nil
	}
	if b.offered++; b.justAdded(id, text, rank) {
		return nil
	}
	at, err := b.arena.add(text, id, rank)
	b.byKey.add(b.hashOf(keyOf(string(text))), at)
	if rank != inexact {
		b.namesOf.add(id, at)
	}
	return err
}

// justAdded spots most of the names that UMLS repeats for each of its sources. One that it misses only costs memory.
func (b *builder) justAdded(id conceptID, text []byte, rank rank) bool {
	const lookBack = 16
	for i := len(b.namesOf) - 1; i >= max(0, len(b.namesOf)-lookBack); i-- {
		owner, at := b.namesOf.pair(i)
		if owner != id {
			break
		}
		if bytes.Equal(b.arena.text(at), text) && b.arena.name(at).rank <= rank {
			return true
		}
	}
	return false
}

func (b *builder) addLink(broader, narrower []byte) error {
	parent, err := b.concept(broader)
	if err != nil {
		return err
	}
	child, err := b.concept(narrower)
	if err == nil && child != parent {
		b.narrower.add(parent, child)
	}
	return err
}

func (b *builder) finish() *Terminology {
	b.concepts = slices.Clone(b.concepts)
	b.byKey.seal()
	b.namesOf.seal()
	b.narrower.seal()
	b.broader = b.narrower.inverse()

	hash := sha256.New()
	hash.Write([]byte(strings.Join(b.systems, " ")))
	for _, chunk := range b.arena {
		hash.Write(chunk)
	}
	link := make([]byte, 8)
	for _, pair := range b.narrower {
		binary.LittleEndian.PutUint64(link, pair)
		hash.Write(link)
	}
	b.id = hex.EncodeToString(hash.Sum(nil)[:6])
	return b.Terminology
}
