// Package attachment reads the text of a document: plain, HTML or RTF. Lines,
// list items and table rows stay apart, and a row's cells stay together, as in
// "Fever: No". Its errors quote nothing from the document.
package attachment

import (
	"errors"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

type reader func(charset string, data []byte) (string, error)

var readers = map[string]reader{
	"text/plain":            readPlain,
	"text/markdown":         readPlain,
	"text/html":             readHTML,
	"application/xhtml":     readHTML,
	"application/xhtml+xml": readHTML,
	"text/rtf":              readRTF,
	"application/rtf":       readRTF,
	"application/x-rtf":     readRTF,
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text returns a document's text, with lines that end in "\n". A document
// without any, such as a scan in HTML, is an error.
func Text(contentType string, data []byte) (string, error) {
	read, label, err := readerOf(contentType)
	if err != nil {
		return "", err
	}
	if len(data) == 0 {
		return "", errors.New("the attachment is empty")
	}
	text, err := read(label, data)
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(text) == "":
		return "", errors.New("the attachment holds no text")
	}
	return lineEnds.Replace(text), nil
}

// Check returns the error that [Text] gives for any document of this type, so that none need be fetched.
func Check(contentType string) error {
	_, _, err := readerOf(contentType)
	return err
}

func readerOf(contentType string) (read reader, charset string, err error) {
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, "", errors.New("the attachment has no valid content type")
	}
	if readers[mediaType] == nil {
		return nil, "", fmt.Errorf("the attachment is %.80s; only plain text, HTML and RTF are read", mediaType)
	}
	return readers[mediaType], parameters["charset"], nil
}

func readPlain(charset string, data []byte) (string, error) {
	text, err := Decode(charset, data)
	if text = strings.TrimRight(text, "\x00"); strings.HasPrefix(text, "%PDF-") || strings.ContainsRune(text, 0) {
		return "", errors.New("the attachment is labelled as text, but holds a PDF or other binary data")
	}
	return text, err
}

// Decode converts bytes in the named charset. Without a name they are UTF-8,
// or else what a browser would take them for.
func Decode(label string, data []byte) (string, error) {
	if known, _ := charset.Lookup(label); label != "" && known == nil {
		return "", fmt.Errorf("the charset %.40q is unknown", label)
	}
	// Left to itself, the library would judge by the first kilobyte.
	if label != "" || !utf8.Valid(data) {
		encoding, _, _ := charset.DetermineEncoding(data, fmt.Sprintf("text/plain; charset=%q", label))
		var err error
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("decode the text: %w", err)
		}
	}
	return strings.TrimPrefix(strings.ToValidUTF8(string(data), "\ufffd"), "\ufeff"), nil
}
