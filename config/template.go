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

var plainWord = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

var fileTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"yaml": func(text string) string {
		if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
			return text
		}
		return strconv.Quote(text)
	},
}).Parse(templateText))

// WriteTemplate writes a commented configuration for the model in a folder.
func WriteTemplate(w io.Writer, model string, intents []string) error {
	return fileTemplate.Execute(w, map[string]any{"Model": model, "Intents": intents})
}
