package cli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// replaceFile makes a file appear whole or not at all. With durable, it is on the disk when that returns.
func replaceFile(path string, durable bool, content func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // such as a pipe or a link
		return writeFile(path, false, content)
	}
	partial := path + ".partial"
	err := writeFile(partial, durable, content)
	if info, absent := os.Stat(path); err == nil && absent == nil {
		err = os.Chmod(partial, info.Mode())
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // the first error is the one to report
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		defer dir.Close()
		if durable {
			_ = dir.Sync() // which not every system allows
		}
	}
	return nil
}

func writeFile(path string, durable bool, content func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = content(file); err == nil && durable {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// sealVersion starts a file that holds a Go value, and a SHA-256 of both ends it.
const sealVersion = "harmonium state 1\n"

func (f folder) seal(name string, value any) error {
	return f.write(name, func(w io.Writer) error {
		sum := sha256.New()
		_, err := io.WriteString(io.MultiWriter(w, sum), sealVersion)
		if err := cmp.Or(err, gob.NewEncoder(io.MultiWriter(w, sum)).Encode(value)); err != nil {
			return err
		}
		_, err = w.Write(sum.Sum(nil))
		return err
	})
}

// unseal leaves value as it is if there is no such file.
func (f folder) unseal(name string, value any, remedy string) error {
	if !f.has(name) {
		return nil
	}
	raw, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	content := raw[:max(len(raw)-sha256.Size, 0)]
	if sum := sha256.Sum256(content); !bytes.Equal(sum[:], raw[len(content):]) {
		return fmt.Errorf("%s is damaged: %s", f.path(name), remedy)
	}
	content, known := bytes.CutPrefix(content, []byte(sealVersion))
	if !known || gob.NewDecoder(bytes.NewReader(content)).Decode(value) != nil {
		return fmt.Errorf("%s is from a later version: go on with that, or %s", f.path(name), remedy)
	}
	return nil
}
