package config

import (
	_ "embed"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

//go:embed template.yaml
var templateText string

//go:embed notes.yaml
var noteTemplateText string

var plainWord = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

var functions = template.FuncMap{
	"yaml": func(text string) string {
		if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
			return text
		}
		return strconv.Quote(text)
	},
}

var (
	fileTemplate = template.Must(template.New("").Funcs(functions).Parse(templateText))
	noteTemplate = template.Must(template.New("").Funcs(functions).Parse(noteTemplateText))
)

// WriteTemplate writes a commented configuration for the model in a folder.
func WriteTemplate(w io.Writer, model string, intents []string) error {
	return fileTemplate.Execute(w, map[string]any{"Model": model, "Intents": intents})
}

// WriteNoteTemplate is WriteTemplate for a model for notes.
func WriteNoteTemplate(w io.Writer, model string, labels Vocabulary) error {
	return noteTemplate.Execute(w, map[string]any{"Model": model, "Labels": labels})
}
