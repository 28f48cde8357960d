package main

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// assemble returns an image of one layer. Nothing in it has a date, so the same binary gives the same digest.
func assemble(binaryPath, licensePath, version string) (v1.Image, error) {
	platform, err := platformOf(binaryPath)
	if err != nil {
		return nil, err
	}
	layer, err := rootLayer(binaryPath, licensePath)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		Variant:      platform.Variant,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/tidegate"},
			// A kubelet can verify runAsNonRoot only if the user is a number.
			User:         "65532:65532",
			ExposedPorts: map[string]struct{}{"8080/tcp": {}, "9090/tcp": {}, "9443/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "tidegate",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// platformOf reads the platform from the binary itself, so that the image cannot claim another.
func platformOf(binaryPath string) (v1.Platform, error) {
	info, err := buildinfo.ReadFile(binaryPath)
	if err != nil {
		return v1.Platform{}, err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return v1.Platform{}, fmt.Errorf("%s was built with GOOS=%s and CGO_ENABLED=%s; the image needs linux and 0",
			binaryPath, settings["GOOS"], settings["CGO_ENABLED"])
	}
	platform := v1.Platform{OS: "linux", Architecture: settings["GOARCH"]}
	if platform.Architecture == "arm" {
		level, _, _ := strings.Cut(settings["GOARM"], ",")
		platform.Variant = "v" + level
	}
	return platform, nil
}

func rootLayer(binaryPath, licensePath string) (v1.Layer, error) {
	binary, err := os.ReadFile(binaryPath)
	if err != nil {
		return nil, err
	}
	license, err := os.ReadFile(licensePath)
	if err != nil {
		return nil, err
	}

	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	// tar takes a name that ends in a slash for a folder.
	for _, file := range []struct {
		name    string
		mode    int64
		content []byte
	}{
		{"LICENSE", 0o644, license},
		{"etc/", 0o755, nil},
		{"etc/ssl/", 0o755, nil},
		{"etc/ssl/certs/", 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, authorities()},
		{"tidegate", 0o755, binary},
	} {
		err := writer.WriteHeader(&tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(file.content))})
		if err != nil {
			return nil, err
		}
		_, err = writer.Write(file.content)
		if err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

// authorities returns Mozilla's root certificates, for OIDC, Redis, checks and notifications. The build
// machine's own list is not used, since it may hold private authorities.
func authorities() []byte {
	var all []byte
	for root := range bundle.Roots() {
		// A file of certificates cannot say that a root is distrusted from some date on, so such a root stays out.
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}
