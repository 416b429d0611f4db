package terms

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
)

// oboSystem is the URI by which FHIR knows an ontology: its address at the OBO Foundry, unless HL7 has given it another.
func oboSystem(prefix string) string {
	if strings.EqualFold(prefix, "HP") {
		return "http://human-phenotype-ontology.org"
	}
	return "http://purl.obolibrary.org/obo/" + strings.ToLower(prefix) + ".owl"
}

// term is a [Term] stanza. Its tags may come in any order, so it is added only once it is whole.
type term struct {
	id       string
	names    []name
	parents  []string
	obsolete bool
}

var (
	oboTag = regexp.MustCompile(`^[\w-]+$`)
	// oboTrailer is what may follow a value: {qualifiers="…"} and a ! comment.
	oboTrailer = regexp.MustCompile(`(\s+\{[\w:/.#-]+\s*=.*\})?(\s+!.*)?$`)
	oboSynonym = regexp.MustCompile(`^"((?:[^"\\]|\\.)*)"\s*(\w*)`)
	oboEscape  = regexp.MustCompile(`\\.`)
)

func (b *builder) readOBO(ctx context.Context, file io.Reader) error {
	b.systems = append(b.systems, oboSystem("obo"))
	var current *term
	err := eachLine(ctx, file, func(data []byte) error {
		line := string(data)
		tag, value, cut := strings.Cut(line, ":")
		tag, value = strings.TrimSpace(tag), strings.TrimSpace(value)
		switch {
		case line[0] == '!':
		case line[0] == '[':
			finished := current
			if current = nil; strings.HasPrefix(line, "[Term]") {
				current = &term{}
			}
			return b.addTerm(finished)
		case !cut || !oboTag.MatchString(tag):
			return errors.New(`it is not "tag: value"; an ontology must be in OBO format, not OWL or JSON, and unpacked`)
		case current != nil:
			return current.set(tag, value)
		case tag == "ontology":
			ontology, _, _ := strings.Cut(plain(value), "/")
			if strings.HasSuffix(ontology, ":") {
				b.systems[len(b.systems)-1] = plain(value)
			} else {
				b.systems[len(b.systems)-1] = oboSystem(ontology)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.addTerm(current)
}

func (t *term) set(tag, value string) error {
	switch tag {
	case "id":
		if t.id != "" {
			return errors.New("a [Term] has a second id")
		}
		t.id = plain(value)
	case "name":
		t.names = append(t.names, name{text: plain(value), rank: preferred})
	case "is_a":
		t.parents = append(t.parents, plain(value))
	case "is_obsolete":
		t.obsolete = strings.EqualFold(plain(value), "true")
	case "synonym", "exact_synonym":
		parts := oboSynonym.FindStringSubmatch(value)
		if parts == nil {
			return errors.New("a synonym must stand in double quotes")
		}
		synonym := name{text: unescape(parts[1]), rank: inexact}
		if parts[2] == "EXACT" || tag == "exact_synonym" {
			synonym.rank = exact
		}
		t.names = append(t.names, synonym)
	}
	return nil
}

func (b *builder) addTerm(t *term) error {
	switch {
	case t == nil || t.obsolete:
		return nil
	case t.id == "":
		return errors.New("the [Term] that ends here has no id")
	}
	for _, name := range t.names {
		if err := b.addName([]byte(t.id), []byte(name.text), name.rank); err != nil {
			return err
		}
	}
	for _, parent := range t.parents {
		if err := b.addLink([]byte(parent), []byte(t.id)); err != nil {
			return err
		}
	}
	return nil
}

func plain(value string) string { return unescape(value[:oboTrailer.FindStringIndex(value)[0]]) }

// unescape makes a name one line, so an escaped tab or line end becomes a space.
func unescape(value string) string {
	return strings.TrimSpace(oboEscape.ReplaceAllStringFunc(value, func(escape string) string {
		if strings.Contains("ntW", escape[1:]) {
			return " "
		}
		return escape[1:]
	}))
}
