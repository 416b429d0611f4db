package hl7

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kwanza/gateway/attachment"
)

// content is what the OBX and NTE segments of one document or order hold.
type content struct {
	text string
	// err is why a part could not be read. The text has the others.
	err error
	// statuses has OBX-11 of each observation that stands.
	statuses []string
	hasBody  bool // some of the text is from OBX, and not just from comments
	linked   bool // an OBX points at something that is kept elsewhere
	// retracted says that the sender took back every observation, or all that had text.
	retracted bool
}

func (c content) has(statuses ...string) bool {
	return slices.ContainsFunc(c.statuses, func(status string) bool { return slices.Contains(statuses, status) })
}

// passage is a run of OBX segments that answer one question (OBX-3), or of comments.
type passage struct {
	question string
	comment  bool
	lines    []string
}

// content leaves out coded and numeric observations, which need no reading.
func (m *message) content(segments []segment) content {
	var c content
	var passages []passage
	add := func(next passage, line string) {
		if last := len(passages) - 1; last < 0 || passages[last].question != next.question || passages[last].comment != next.comment {
			passages = append(passages, next)
		}
		last := &passages[len(passages)-1]
		last.lines = append(last.lines, line)
	}
	questions := map[string]bool{}
	var struck, anyStruck, textStruck bool
	for _, s := range segments {
		if s.name() == "NTE" && !struck { // a comment falls with the observation above it
			add(passage{comment: true}, m.text(s.field(3)))
		}
		if s.name() != "OBX" {
			continue
		}
		kind, status := m.code(s, 2), m.code(s, 11)
		isText := slices.Contains([]string{"TX", "FT", "ST", "ED", ""}, kind)
		if struck = status == "D" || status == "W" || status == "X"; struck {
			anyStruck, textStruck = true, textStruck || isText
			continue
		}
		question := cmp.Or(m.value(s.field(3), 2), m.value(s.field(3), 5))
		questions[question], c.statuses, c.linked = true, append(c.statuses, status), c.linked || kind == "RP"
		if isText {
			text, err := m.observation(kind, s.field(5))
			add(passage{question: question}, text)
			c.err, c.hasBody = cmp.Or(c.err, err), c.hasBody || strings.TrimSpace(text) != ""
		}
	}
	c.retracted = anyStruck && len(c.statuses) == 0 || textStruck && !c.hasBody && c.err == nil
	c.join(passages, len(questions) > 1)
	if c.linked && !c.hasBody {
		c.err = cmp.Or(c.err, errors.New("OBX-5 points at a document that is kept elsewhere (RP), and that is not fetched"))
	}
	return c
}

// join puts each question before its answer if there are several, since
// "Family history" or "Transfusion" gives the answer its meaning.
func (c *content) join(passages []passage, labelled bool) {
	var texts []string
	for _, p := range passages {
		text, err := withoutMarkup(strings.TrimSpace(strings.Join(p.lines, "\n")))
		c.err = cmp.Or(c.err, err)
		switch question := strings.TrimSuffix(p.question, ":"); {
		case text == "":
		case !labelled || question == "":
			texts = append(texts, text)
		case strings.Contains(text, "\n"):
			texts = append(texts, question+":\n"+text)
		default:
			texts = append(texts, question+": "+text)
		}
	}
	c.text = strings.Join(texts, "\n\n")
}

// withoutMarkup reads the RTF or HTML that some senders spread over text fields.
func withoutMarkup(text string) (string, error) {
	switch head := strings.ToLower(text[:min(len(text), 16)]); {
	case strings.HasPrefix(head, `{\rtf`):
		return attachment.Text("text/rtf", []byte(text))
	case strings.HasPrefix(head, "<html"), strings.HasPrefix(head, "<!doctype html"):
		return attachment.Text("text/html", []byte(text))
	}
	return text, nil
}

func (m *message) observation(kind, field string) (string, error) {
	if kind != "ED" || field == "" {
		return m.text(field), nil
	}
	var texts []string
	var failure error
	for repetition := range strings.SplitSeq(field, m.repetition) {
		text, err := m.encapsulated(strings.SplitN(repetition, m.component, 5))
		texts, failure = append(texts, text), cmp.Or(failure, err)
	}
	return strings.Join(texts, "\n"), failure
}

// encapsulated reads an ED value: source, type, subtype, encoding and data.
func (m *message) encapsulated(parts segment) (string, error) {
	contentType := mediaType(strings.ToLower(m.code(parts, 1)), strings.ToLower(m.code(parts, 2)))
	if err := attachment.Check(contentType); err != nil {
		return "", err
	}
	var data []byte
	var err error
	switch encoded := m.unescape(parts.field(4)); m.code(parts, 3) {
	case "BASE64":
		data, err = base64.StdEncoding.DecodeString(encoded)
	case "HEX":
		data, err = hex.DecodeString(encoded)
	case "A":
		data = []byte(encoded)
	default:
		return "", errors.New("the encoding in OBX-5.4 must be A, Hex or Base64")
	}
	if err != nil {
		return "", errors.New("the data in OBX-5.5 is not in the encoding that OBX-5.4 names")
	}
	if m.charset != "" && !utf8.Valid(data) && !strings.Contains(contentType, "charset") {
		contentType += fmt.Sprintf("; charset=%q", m.charset)
	}
	return attachment.Text(contentType, data)
}

// mediaType accepts MIME's names and those of HL7's tables 0191 and 0291.
func mediaType(kind, subtype string) string {
	switch {
	case strings.Contains(subtype, "/"):
		return subtype
	case strings.Contains(kind, "/"):
		return kind
	case subtype == "rtf" || subtype == "html" || subtype == "plain":
		return "text/" + subtype
	case subtype == "txt" || subtype == "text" || subtype == "" && (kind == "text" || kind == "tx" || kind == "ft"):
		return "text/plain"
	}
	return cmp.Or(map[string]string{"": "application", "ap": "application", "im": "image"}[kind], kind) + "/" + cmp.Or(subtype, "unknown")
}
