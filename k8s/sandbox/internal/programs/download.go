package programs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// downloadTimeout ends a stalled download, which would otherwise hold the cache's lock for ever.
const downloadTimeout = 20 * time.Minute

// release is one file that a program's makers publish.
type release struct {
	id        string // names its folder in the cache
	url       string
	checksums string // the URL of its SHA-256, alone or in the format of sha256sum
	member    string // the program's path inside a .tar.gz, or "" if the file is the program
}

func kubernetesRelease(f *finder, name, version string) release {
	url := fmt.Sprintf("%s/release/v%s/bin/%s/%s/%s", f.kubernetesHost, version, runtime.GOOS, runtime.GOARCH, name)
	return release{
		id:  fmt.Sprintf("kubernetes-v%s-%s-%s", version, runtime.GOOS, runtime.GOARCH),
		url: url, checksums: url + ".sha256",
	}
}

func etcdRelease(f *finder, name string) release {
	id := fmt.Sprintf("etcd-v%s-%s-%s", etcdVersion, runtime.GOOS, runtime.GOARCH)
	base := f.etcdReleases + "/download/v" + etcdVersion + "/"
	return release{id: id, url: base + id + ".tar.gz", checksums: base + "SHA256SUMS", member: id + "/" + name}
}

func helmRelease(_ *finder, name string) release {
	platform := runtime.GOOS + "-" + runtime.GOARCH
	id := "helm-v" + helmVersion + "-" + platform
	url := "https://get.helm.sh/" + id + ".tar.gz"
	return release{id: id, url: url, checksums: url + ".sha256sum", member: platform + "/" + name}
}

func (f *finder) releaseDir(r release) string { return filepath.Join(f.cache, "releases", r.id) }

// download gives the program its name only once it is verified and whole. The caller holds the
// cache's lock, so the scratch files have fixed names and an interrupted download is overwritten.
func (f *finder) download(ctx context.Context, name string, r release) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	f.say("Downloading %s", r.url)
	if err := os.MkdirAll(f.releaseDir(r), 0o755); err != nil {
		return "", err
	}
	target := filepath.Join(f.releaseDir(r), name)
	fetched, unpacked := target+".download", target+".unpacked"
	defer func() { _, _ = os.Remove(fetched), os.Remove(unpacked) }()

	if err := fetchVerified(ctx, r, fetched); err != nil {
		return "", err
	}
	if r.member == "" {
		return target, publish(fetched, target)
	}
	if err := unpack(fetched, r.member, unpacked); err != nil {
		return "", fmt.Errorf("unpacking %s from %s: %w", r.member, r.url, err)
	}
	return target, publish(unpacked, target)
}

func fetchVerified(ctx context.Context, r release, to string) error {
	want, err := publishedChecksum(ctx, r)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := writeFile(to, func(w io.Writer) error { return get(ctx, r.url, io.MultiWriter(w, hash)) }); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s has the checksum %s, but %s says %s", r.url, got, r.checksums, want)
	}
	return nil
}

func publishedChecksum(ctx context.Context, r release) (string, error) {
	var text bytes.Buffer
	if err := get(ctx, r.checksums, &text); err != nil {
		return "", err
	}
	for line := range strings.Lines(text.String()) {
		fields := strings.Fields(line)
		if len(fields) == 0 || len(fields[0]) != hex.EncodedLen(sha256.Size) {
			continue
		}
		if len(fields) == 1 || path.Base(strings.TrimPrefix(fields[1], "*")) == path.Base(r.url) {
			return fields[0], nil
		}
	}
	return "", fmt.Errorf("%s holds no checksum for %s", r.checksums, path.Base(r.url))
}

func get(ctx context.Context, url string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	if _, err := io.Copy(to, response.Body); err != nil {
		return fmt.Errorf("reading %s: %w", url, err)
	}
	return nil
}

func unpack(archive, member, to string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return os.ErrNotExist
		} else if err != nil {
			return err
		}
		if path.Clean(header.Name) == member {
			return writeFile(to, func(w io.Writer) error {
				_, err := io.Copy(w, entries)
				return err
			})
		}
	}
}

func writeFile(name string, fill func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Sync(), file.Close())
}

func publish(from, to string) error {
	if err := os.Chmod(from, 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}
