package data

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	maxDownloadBytes = 256 << 20
	downloadTimeout  = 30 * time.Minute
)

// remote is a published file, with the SHA-256 of its uncompressed content.
type remote struct{ url, sha256 string }

func (r remote) check(digest hash.Hash) error {
	if got := hex.EncodeToString(digest.Sum(nil)); got != r.sha256 {
		return fmt.Errorf("its SHA-256 is %s, not %s", got, r.sha256)
	}
	return nil
}

// locate returns the path of a copy in $HARMONIUM_DATA or the user's cache, which it fills if need be.
func (r remote) locate(ctx context.Context) (string, error) {
	name := strings.TrimSuffix(path.Base(r.url), ".gz")
	cache, err := os.UserCacheDir()
	if err == nil {
		cache = filepath.Join(cache, "harmonium")
	}
	for _, dir := range []string{os.Getenv("HARMONIUM_DATA"), cache} {
		for _, suffix := range []string{"", ".gz"} {
			found := filepath.Join(dir, name+suffix)
			if _, err := os.Stat(found); dir != "" && err == nil {
				return found, nil
			}
		}
	}
	target := filepath.Join(cache, name)
	if err == nil {
		err = r.download(ctx, target)
	}
	if err != nil {
		return "", fmt.Errorf("cannot download %s: %w; fetch it by hand and save it as %s, or in a folder named by $HARMONIUM_DATA", r.url, err, target)
	}
	return target, nil
}

// download writes target only once the whole file has arrived and matches its checksum.
func (r remote) download(ctx context.Context, target string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(target), ".download-*")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	digest, body := sha256.New(), io.Reader(response.Body)
	if strings.HasSuffix(r.url, ".gz") && !response.Uncompressed {
		body, err = gzip.NewReader(body)
	}
	if err == nil {
		_, err = io.Copy(io.MultiWriter(part, digest), io.LimitReader(body, maxDownloadBytes))
	}
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	if err := r.check(digest); err != nil {
		return err
	}
	return os.Rename(part.Name(), target)
}
