// Package starter is the model inside the binary, with its policy and data.
// It lets kwanza run before anyone has labelled a message.
package starter

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed model
var files embed.FS

// Policy is the starter's configuration file.
//
//go:embed policy.yaml
var Policy []byte

//go:embed samples.txt
var samples string

// Model returns the starter's model folder.
func Model() fs.FS {
	folder, _ := fs.Sub(files, "model") // fails only for a malformed name
	return folder
}

// Samples returns model-written messages that the starter was not trained on, in the mix of a helpdesk's day.
func Samples() []string { return strings.Split(strings.TrimSpace(samples), "\n") }
