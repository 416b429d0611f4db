package dataset

import (
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"

	"kwanza/triage"
)

// nearDuplicate is the share of three-letter runs that two texts must have in common to count as one.
const nearDuplicate = 0.6

// Split holds out about share of each label's examples. Near-duplicates stay
// on one side, or the held-out scores would flatter the model, and every
// label keeps an example to train on.
func Split(examples []Example, share float64, rng *rand.Rand) (train, dev []Example) {
	totals, held := map[string]int{}, map[string]int{}
	for _, example := range examples {
		totals[example.Label]++
	}
	groups := groupNearDuplicates(examples)
	rng.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	for _, group := range groups {
		counts, fits := map[string]int{}, true
		for _, example := range group {
			counts[example.Label]++
		}
		for label, count := range counts {
			fits = fits && held[label]+count <= quota(share, totals[label])
		}
		if !fits {
			train = append(train, group...)
			continue
		}
		dev = append(dev, group...)
		for label, count := range counts {
			held[label] += count
		}
	}
	return train, dev
}

// SplitDocuments holds out about share of the documents, and keeps at least one.
// Texts that differ only in case or spacing stay on one side. Both sides keep their order.
func SplitDocuments(documents []Document, share float64, rng *rand.Rand) (kept, held []Document) {
	texts, copies := make([]string, len(documents)), map[string]int{}
	for i, document := range documents {
		texts[i] = triage.Normalize(document.Text)
		copies[texts[i]]++
	}
	distinct := slices.Sorted(maps.Keys(copies))
	room, chosen := quota(share, len(documents)), map[string]bool{}
	for _, i := range rng.Perm(len(distinct)) {
		if text := distinct[i]; copies[text] <= room {
			chosen[text], room = true, room-copies[text]
		}
	}
	for i, document := range documents {
		if chosen[texts[i]] {
			held = append(held, document)
		} else {
			kept = append(kept, document)
		}
	}
	return kept, held
}

// quota is how many of total may be held out.
func quota(share float64, total int) int { return min(int(share*float64(total)+0.999), total-1) }

// groupNearDuplicates compares only texts that share a MinHash band, so that its time grows with the data and not its square.
func groupNearDuplicates(examples []Example) [][]Example {
	const bands, comparedPerBucket = 32, 8
	parent := make([]int, len(examples))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	runs := make([][]uint64, len(examples))
	for i, example := range examples {
		parent[i], runs[i] = i, letterRuns(example.Text)
	}
	for band := range bands {
		buckets := map[uint64][]int{}
		for i := range examples {
			key := minHashBand(runs[i], band)
			for _, other := range buckets[key] {
				if root(other) != root(i) && overlap(runs[i], runs[other]) >= nearDuplicate {
					parent[root(i)] = root(other)
				}
			}
			buckets[key] = append(buckets[key][max(0, len(buckets[key])-comparedPerBucket):], i)
		}
	}
	groups := make([][]Example, len(examples))
	for i, example := range examples {
		groups[root(i)] = append(groups[root(i)], example)
	}
	return slices.DeleteFunc(groups, func(group []Example) bool { return group == nil })
}

// letterRuns returns the sorted hashes of a text's distinct three-letter runs.
func letterRuns(text string) []uint64 {
	runes := []rune("  " + triage.ModelText(text) + " ")
	var hashes []uint64
	for i := range len(runes) - 2 {
		hash := fnv.New64a()
		hash.Write([]byte(string(runes[i : i+3])))
		hashes = append(hashes, hash.Sum64())
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func minHashBand(runs []uint64, band int) (key uint64) {
	const hashesPerBand = 3
	for n := range hashesPerBand {
		least := ^uint64(0)
		for _, run := range runs {
			least = min(least, rand.NewPCG(run, uint64(band*hashesPerBand+n)).Uint64())
		}
		key = key*31 + least
	}
	return key
}

// overlap is the Jaccard index of two sorted sets.
func overlap(a, b []uint64) float64 {
	shared := 0
	for _, run := range a {
		if _, found := slices.BinarySearch(b, run); found {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}
