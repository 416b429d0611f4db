package train

import (
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// workshop is the folder where a run keeps its work, each piece under a fingerprint of
// all that went into it. So a later run finds what it can use, and never what it cannot.
type workshop struct {
	dir  string
	lock *flock.Flock
}

// workshopFor fails at once if out is taken or cannot be written, not after hours of training.
func workshopFor(out string) (*workshop, error) {
	out, err := filepath.Abs(out)
	if err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(out); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; remove it or choose another --out", out)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return openWorkshop(out + ".unfinished")
}

func openWorkshop(dir string) (*workshop, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	w := &workshop{dir, flock.New(filepath.Join(dir, "lock"))}
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another kwanza is at work in %s", dir)
	}
	return w, os.RemoveAll(w.product())
}

// product is where the model folder is put together.
func (w *workshop) product() string { return filepath.Join(w.dir, "model") }

func (w *workshop) deliver(out string) error {
	_ = os.Remove(out) // if it is there and empty; anything else fails the rename
	return os.Rename(w.product(), out)
}

// leave removes the workshop, unless the run is unfinished and has weights in it.
func (w *workshop) leave(finished bool) (kept bool) {
	defer w.lock.Close()
	entries, _ := os.ReadDir(w.dir) // what cannot be listed cannot be resumed
	for _, entry := range entries {
		kept = kept || !finished && filepath.Ext(entry.Name()) == snapshotEnding
	}
	if !kept {
		_ = os.RemoveAll(w.dir)
	}
	return kept
}

// store writes a file whole or not at all.
func (w *workshop) store(name string, write func(io.Writer) error) error {
	file, err := os.Create(filepath.Join(w.dir, "writing"))
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(w.dir, name))
}

// remembered returns what compute gave before under this name, or else computes and stores it.
func remembered[T any](w *workshop, name string, compute func() (T, error)) (value T, err error) {
	name += ".json"
	if data, err := os.ReadFile(filepath.Join(w.dir, name)); err == nil {
		err = json.Unmarshal(data, &value)
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	return value, w.store(name, func(file io.Writer) error { return json.MarshalWrite(file, value) })
}

// fingerprint names a piece of work by its kind and its inputs, which must hold no pointers.
func fingerprint(kind string, inputs ...any) string {
	hash := sha256.New()
	for _, input := range inputs {
		fmt.Fprintln(hash, input)
	}
	return fmt.Sprintf("%s-%x", kind, hash.Sum(nil)[:12])
}
