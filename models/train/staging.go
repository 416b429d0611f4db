package train

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// staging is a folder being written, which takes its name only once it is whole.
type staging struct {
	dir, out string
}

// stage fails at once if out is taken or cannot be written, not after hours of training.
func stage(out string) (staging, error) {
	out = filepath.Clean(out)
	if entries, err := os.ReadDir(out); len(entries) > 0 {
		return staging{}, fmt.Errorf("%s is not empty; remove it or choose another --out", out)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return staging{}, err
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return staging{}, err
	}
	dir, err := os.MkdirTemp(filepath.Dir(out), filepath.Base(out)+".unfinished-")
	if err != nil {
		return staging{}, err
	}
	return staging{dir, out}, os.Chmod(dir, 0o755)
}

func (s *staging) commit() error {
	finished := s.dir
	s.dir = ""
	_ = os.Remove(s.out) // if it is there and empty; anything else fails the rename
	if err := os.Rename(finished, s.out); err != nil {
		return fmt.Errorf("the model is in %s: %w", finished, err)
	}
	return nil
}

func (s *staging) discard() { _ = os.RemoveAll(s.dir) }
