package screen

import (
	"unicode/utf8"

	"kwanza/triage"
)

// The kinds of n-gram. Each kind is scaled to its own length, or the many character n-grams would drown the words.
const (
	words = iota
	characters
	kinds
)

var kindLength = [kinds]float32{words: 0.8, characters: 1}

// keptDigits of a number are read. The rest count as zeros, so that no phone number or id is learned.
const keptDigits = 3

// ngrams are the hashes of a text's words and word pairs, and of the runs of two to four characters in each word.
type ngrams [kinds][]uint32

// The seeds keep a word, a pair and a run that are spelled alike apart.
const wordSeed, pairSeed, runSeed = 1, 2, 3

// mix is part of the stored format: a screen knows its n-grams only by these hashes.
func mix(hash, next uint64) uint64 { return (hash ^ hash>>29 + next) * 0x9e3779b97f4a7c15 }

func key(hash uint64) uint32 { return uint32(hash >> 32) }

// read replaces g with the n-grams of a text. A sign or emoji is a word of its own.
func (g *ngrams) read(text string) {
	whole, runs := g[words][:0], g[characters][:0]
	previous := uint64(0)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == ' ' {
			text = text[size:]
			continue
		}
		if inWord(r) {
			size = wordLength(text)
		}
		var word uint64
		runs, word = appendRuns(runs, text[:size])
		whole = append(whole, key(word), key(mix(mix(pairSeed, previous), word)))
		previous, text = word, text[size:]
	}
	g[words], g[characters] = append(whole, key(mix(mix(pairSeed, previous), 0))), runs
}

// appendRuns adds a word's character n-grams, with a space at either end, and returns the word's own hash.
func appendRuns(runs []uint32, word string) ([]uint32, uint64) {
	whole, length, digits := uint64(wordSeed), 1, 0
	one, two, three := mix(runSeed, ' '), uint64(0), uint64(0)
	add := func(r uint64) {
		four := mix(three, r)
		one, two, three = mix(runSeed, r), mix(one, r), mix(two, r)
		runs = append(runs, key(two), key(three), key(four))
		length++
		runs = runs[:len(runs)-max(0, 4-length)] // near the word's start, the longer ones do not exist
	}
	for _, r := range word {
		if r == '\'' {
			continue
		}
		if '0' <= r && r <= '9' {
			if digits++; digits > keptDigits {
				r = '0'
			}
		}
		whole = mix(whole, uint64(r))
		add(uint64(r))
	}
	add(' ')
	return runs, whole
}

func wordLength(text string) int {
	for i, r := range text {
		if !inWord(r) {
			return i
		}
	}
	return len(text)
}

func inWord(r rune) bool { return 'a' <= r && r <= 'z' || r == '\'' || triage.InWord(r) }
