package terms

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"kwanza/triage"
)

const obo, umls = "testdata/diseases.obo", "testdata/umls"

func load(t *testing.T, paths ...string) *Terminology {
	terminology, err := Load(t.Context(), paths...)
	require.NoError(t, err)
	return terminology
}

func contents(t require.TestingT, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, folder, name, content string) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func assertCodes(t *testing.T, find func(string) (triage.Code, bool), codes map[string]string) {
	t.Helper()
	for mention, want := range codes {
		code, found := find(mention)
		assert.Equal(t, want, code.Code, mention)
		assert.Equal(t, want != "", found, mention)
	}
}

func within(terminology *Terminology, code string) (codes []string) {
	for _, code := range terminology.Within(triage.Code{Code: code}) {
		codes = append(codes, code.Code)
	}
	return codes
}

func TestAMentionIsCodedHoweverItIsWritten(t *testing.T) {
	assertCodes(t, load(t, obo).Code, map[string]string{
		"Nonsmall–cell\n lung CANCERS": "DOID:3", "allergies": "HP:8", "rash": "HP:8", "UTIs": "HP:8", `"childhood" leukemia`: "DOID:2",
		"her-2": "DOID:7", "HER2-": "", "T1-2": "", "": "", "-": "",
	})
}

func TestOnlyASureNameGivesACode(t *testing.T) {
	assertCodes(t, load(t, obo).Code, map[string]string{
		"cancer": "DOID:1", "malignant tumor": "DOID:1", "growth": "", "blood cancer": "", "hardening": "", "consumption": "", "part of": "",
	})
}

func TestAnAbbreviationCodesNoWordAndNoRival(t *testing.T) {
	assertCodes(t, load(t, obo).Code, map[string]string{
		"ALL": "DOID:2", "all": "", "All": "", "alls": "", "AIDS": "DOID:7", "aids": "", "aid": "", "AID": "", "MS": "", "nsclc": "DOID:3",
	})
}

func TestCodesAreSpeltAsInFHIR(t *testing.T) {
	terminology := load(t, obo, umls)
	for mention, want := range map[string]triage.Code{
		"NSCLC":      {System: "http://purl.obolibrary.org/obo/doid.owl", Code: "DOID:3", Display: "non-small cell lung cancer"},
		"rashes":     {System: "http://human-phenotype-ontology.org", Code: "HP:8", Display: "allergy"},
		"malignancy": {System: "http://www.nlm.nih.gov/research/umls", Code: "C1", Display: "Malignant Neoplasms"},
	} {
		code, _ := terminology.Code(mention)
		assert.Equal(t, want, code)
	}
}

func TestTheEarlierFileWinsATie(t *testing.T) {
	assertCodes(t, load(t, obo, umls, obo).Code, map[string]string{"lung cancer": "DOID:4", "ALL": "DOID:2"})
	assertCodes(t, load(t, umls, obo).Code, map[string]string{"lung cancer": "C2", "ALL": "C5"})
}

func TestRelatedNamesAreOneStepAway(t *testing.T) {
	terminology := load(t, obo)
	assert.Equal(t, []string{`"childhood" leukemia`, "acute lymphoblastic leukemia"}, terminology.Related("ALL", Synonyms))
	assert.Equal(t, []string{"acute lymphoblastic leukemia", "lung cancer"}, terminology.Related("cancers", Narrower))
	assert.Equal(t, []string{"cancer"}, terminology.Related("lung cancer", Broader))
	assert.Empty(t, terminology.Related("all", Broader))
}

func TestUMLSGivesItsCurrentEnglishNamesAndItsHierarchy(t *testing.T) {
	terminology := load(t, umls)
	assertCodes(t, terminology.Code, map[string]string{"malignant neoplasm": "C1", "tumeur maligne": "", "phthisis": ""})
	assert.Equal(t, []string{"Malignancy", "Malignant Neoplasms"}, terminology.Related("carcinoma", Synonyms))
	assert.Equal(t, []string{"Lung Cancer", "Mesothelioma"}, terminology.Related("carcinoma", Narrower))
	assert.Equal(t, []string{"Malignant Neoplasms"}, terminology.Related("lung cancer", Broader))
	assert.Equal(t, []string{"C2", "C3", "C1", "C6"}, within(terminology, "C2"), "the links form a cycle")
}

func TestResolveTakesANameOrACode(t *testing.T) {
	assertCodes(t, load(t, obo, umls).Resolve, map[string]string{
		" doid:4 ": "DOID:4", "C3": "C3", umlsSystem + "|C3": "C3", "http://loinc.org|C3": "", "aids": "DOID:7", "ms": "", "DOID:9": "",
	})
}

func TestANilTerminologyKnowsNothing(t *testing.T) {
	terminology := load(t)
	require.Nil(t, terminology)
	assertCodes(t, terminology.Code, map[string]string{"cancer": ""})
	assertCodes(t, terminology.Resolve, map[string]string{"C1": ""})
	assert.Empty(t, terminology.Related("cancer", Synonyms))
	assert.Equal(t, []string{"C1"}, within(terminology, "C1"))
	assert.Empty(t, terminology.ID())
}

func TestTheIDFollowsTheContentAlone(t *testing.T) {
	folder, id := t.TempDir(), load(t, obo).ID()
	assert.Equal(t, id, load(t, write(t, folder, "a.obo", "\ufeff"+strings.ReplaceAll(contents(t, obo), "\n", "\r\n"))).ID())
	assert.NotEqual(t, id, load(t, write(t, folder, "b.obo", strings.Replace(contents(t, obo), "is_a: DOID:4", "is_a: DOID:1", 1))).ID())
	write(t, folder, "META/"+linksFile, contents(t, umls+"/"+linksFile))
	names := write(t, folder, "META/"+namesFile, contents(t, umls+"/"+namesFile))
	assert.Equal(t, load(t, names).ID(), load(t, folder).ID())
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "cut/"+linksFile, "")
	for path, cause := range map[string]string{
		write(t, folder, "a.owl", `<rdf:RDF xmlns="http://example.org">`): "line 1: it is not \"tag: value\"",
		write(t, folder, "b.obo", "format-version: 1.2"):                  "names no concept",
		write(t, folder, "c.obo", "[Term]\nname: gout"):                   "has no id",
		write(t, folder, "d.obo", "[Term]\nid: X:1\nsynonym: gout"):       "line 3: a synonym must stand in double quotes",
		write(t, folder, "e.obo", strings.Repeat("a", longestLine+1)):     "longer than 1 MB",
		write(t, folder, "alone/"+namesFile, ""):                          "MRREL.RRF is missing",
		write(t, folder, "cut/"+namesFile, "C1|ENG|P"):                    "line 1: it has 2 fields",
		folder: "holds no MRCONSO.RRF",
	} {
		_, err := Load(t.Context(), path)
		assert.ErrorContains(t, err, cause)
	}
}

func TestLoadingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Load(ctx, umls)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestEveryNameOfALargeTerminologyIsFound(t *testing.T) {
	const concepts = 20_000
	b := newBuilder()
	b.systems = []string{umlsSystem}
	for i := range concepts {
		require.NoError(t, b.addName(fmt.Append(nil, "C", i), fmt.Append(nil, "disease number ", i), preferred))
	}
	terminology := b.finish()
	require.Greater(t, len(terminology.arena), 1)
	for i := range concepts {
		code, _ := terminology.Code(fmt.Sprint("disease number ", i))
		require.Equal(t, fmt.Sprint("C", i), code.Code)
	}
}

func TestWithinIsWhatTheLinksReach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const concepts = 8
		var file strings.Builder
		parents := make([][]int, concepts)
		for i := range parents {
			fmt.Fprintf(&file, "[Term]\nid: X:%d\nname: disease %d\n", i, i)
			parents[i] = rapid.SliceOfN(rapid.IntRange(0, concepts-1), 0, 2).Draw(t, "parents")
			for _, parent := range parents[i] {
				fmt.Fprintf(&file, "is_a: X:%d\n", parent)
			}
		}
		reached, want := map[int]bool{0: true}, []string{"X:0"}
		for range concepts {
			for child := range parents {
				for _, parent := range parents[child] {
					if reached[parent] && !reached[child] {
						reached[child], want = true, append(want, fmt.Sprint("X:", child))
					}
				}
			}
		}
		b := newBuilder()
		require.NoError(t, b.readOBO(t.Context(), strings.NewReader(file.String())))
		assert.ElementsMatch(t, want, within(b.finish(), "X:0"))
	})
}

func assertCodeResolves(t *testing.T, terminology *Terminology, mention string) {
	if code, found := terminology.Code(mention); found {
		assert.Equal(t, code, terminology.Within(code)[0])
		assert.NotContains(t, terminology.Related(mention, Synonyms), mention)
	}
}

func FuzzOBO(f *testing.F) {
	f.Add(contents(f, obo), "cancer")
	f.Fuzz(func(t *testing.T, file, mention string) {
		if b := newBuilder(); b.readOBO(t.Context(), strings.NewReader(file)) == nil {
			assertCodeResolves(t, b.finish(), mention)
		}
	})
}

func FuzzUMLS(f *testing.F) {
	f.Add(contents(f, umls+"/"+namesFile), contents(f, umls+"/"+linksFile), "carcinoma")
	f.Fuzz(func(t *testing.T, names, links, mention string) {
		if b := newBuilder(); b.readNames(t.Context(), strings.NewReader(names)) == nil && b.readLinks(t.Context(), strings.NewReader(links)) == nil {
			assertCodeResolves(t, b.finish(), mention)
		}
	})
}
