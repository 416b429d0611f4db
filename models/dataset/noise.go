package dataset

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	keyboardRows = []string{"qwertyuiop", "asdfghjkl", "zxcvbnm"}
	// The first letters of Greek, Cyrillic, Arabic, Devanagari, Ethiopic and Chinese.
	otherScripts = []rune{0x3b1, 0x430, 0x627, 0x915, 0x1200, 0x4e00}
)

// noiseWords are the ways in which a word can mean nothing: a pocket, a toddler, a wrong encoding.
var noiseWords = []func(*rand.Rand) string{
	func(rng *rand.Rand) string { return draw(rng, "abcdefghijklmnopqrstuvwxyz", 2+rng.IntN(10)) },
	func(rng *rand.Rand) string { return draw(rng, "bcdfghjklmnpqrstvwxz", 2+rng.IntN(6)) },
	func(rng *rand.Rand) string { return draw(rng, "abcdefghijklmnopqrstuvwxyz0123456789", 3+rng.IntN(14)) },
	func(rng *rand.Rand) string { return draw(rng, `0123456789#*`, 4+rng.IntN(8)) },
	func(rng *rand.Rand) string { return draw(rng, `!?.,;:@#$%^&*()-_=+/\|<>~[]{}ãâ¤§`, 1+rng.IntN(8)) },
	func(rng *rand.Rand) string { return draw(rng, pick(rng, keyboardRows), 3+rng.IntN(9)) },
	func(rng *rand.Rand) string {
		row := pick(rng, keyboardRows)
		start := rng.IntN(len(row) - 3)
		return row[start:min(len(row), start+4+rng.IntN(7))]
	},
	func(rng *rand.Rand) string {
		return strings.Repeat(draw(rng, "abcdefghijklmnopqrstuvwxyz", 1+rng.IntN(3)), 3+rng.IntN(8))
	},
	func(rng *rand.Rand) (word string) {
		for range 1 + rng.IntN(3) {
			word += pick(rng, strings.Fields("bl br dr fl fr gl gr kl kr pl pr qu sk sn sp tr vr wr x z zh")) +
				draw(rng, "aeiouy", 1) + draw(rng, "bfgkprxz", rng.IntN(3))
		}
		return word
	},
}

// Noise returns a text that means nothing. A model that has seen some learns to say so.
func Noise(rng *rand.Rand) string {
	word := pick(rng, noiseWords)
	switch rng.IntN(8) {
	case 0:
		first := pick(rng, otherScripts)
		word = func(rng *rand.Rand) string {
			return strings.Map(func(r rune) rune { return first + r - 'a' }, draw(rng, "abcdefghijklmnopqrs", 2+rng.IntN(6)))
		}
	case 1, 2:
		word = func(rng *rand.Rand) string { return pick(rng, noiseWords)(rng) }
	}
	words := make([]string, 1+rng.IntN(1+rng.IntN(8)))
	for i := range words {
		words[i] = word(rng)
	}
	return strings.Join(words, " ")
}

// Smudge puts noise before or after a text, whose meaning must survive it.
func Smudge(text string, rng *rand.Rand) string {
	if rng.IntN(2) == 0 {
		return Noise(rng) + " " + text
	}
	return text + " " + Noise(rng)
}

// DropWords leaves out each word by a chance, but never all of them.
func DropWords(text string, chance float64, rng *rand.Rand) string {
	kept := slices.DeleteFunc(strings.Fields(text), func(string) bool { return rng.Float64() < chance })
	return cmp.Or(strings.Join(kept, " "), text)
}

func pick[T any](rng *rand.Rand, choices []T) T { return choices[rng.IntN(len(choices))] }

func draw(rng *rand.Rand, alphabet string, n int) string {
	letters, word := []rune(alphabet), make([]rune, n)
	for i := range word {
		word[i] = pick(rng, letters)
	}
	return string(word)
}
