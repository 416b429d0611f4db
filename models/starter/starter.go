// Package starter is the models inside the binary, with their policies and data.
// They let kwanza run before anyone has labelled a message or a note.
package starter

import (
	_ "embed" // for the policies and samples
	"io/fs"
	"strings"
)

// The starters' names in results, also from a copy of their folders.
const (
	Name     = "starter"
	NoteName = "notes-starter"
)

// Is reports whether a model's id is a starter's.
func Is(id string) bool {
	return strings.HasPrefix(id, Name+"@") || strings.HasPrefix(id, NoteName+"@")
}

// Policy is the starter's configuration file.
//
//go:embed policy.yaml
var Policy []byte

// NotePolicy is the section of that file for the starter for notes.
//
//go:embed notes/policy.yaml
var NotePolicy []byte

//go:embed notes/samples.txt
var sampleNotes string

//go:embed samples.txt
var samples string

// Model returns the starter's model folder.
func Model() fs.FS { return openFolder("model", encoder) }

// NoteModel returns the model folder of the starter for notes.
func NoteModel() fs.FS { return openFolder("notes/model", noteEncoder) }

// SampleNotes returns model-written notes that the starter was not trained on.
func SampleNotes() []string { return strings.Split(strings.TrimSpace(sampleNotes), "\n---\n") }

// Samples returns model-written messages that the starter was not trained on, in the mix of a helpdesk's day.
func Samples() []string { return strings.Split(strings.TrimSpace(samples), "\n") }
