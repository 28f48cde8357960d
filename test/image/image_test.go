// Package image tests what `make image` builds, without a container runtime.
package image

import (
	"archive/tar"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheImageRunsARolloutWithTheChartsArguments(t *testing.T) {
	image := buildAndPush(t, "v1.2.3")
	file, err := image.ConfigFile()
	rig.Must(t, err)
	config := file.Config
	if file.OS != "linux" || file.Architecture != runtime.GOARCH {
		t.Errorf("the platform is %s", file.Platform())
	}
	// The chart sets runAsNonRoot and no user, and its arguments follow the entrypoint.
	if config.User != "65532:65532" || len(config.Entrypoint) != 1 {
		t.Fatalf("the user is %q and the entrypoint %q", config.User, config.Entrypoint)
	}

	root := unpack(t, image)
	authorities, err := os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	rig.Must(t, err)
	if !x509.NewCertPool().AppendCertsFromPEM(authorities) {
		t.Error("there are no certificate authorities where Go looks for them")
	}
	entrypoint := filepath.Join(root, config.Entrypoint[0])
	wantStatic(t, entrypoint)
	version, err := exec.Command(entrypoint, "version").Output()
	rig.Must(t, err)
	rig.WantWords(t, string(version), "tidegate v1.2.3 ")

	t.Setenv("TIDEGATE_TEST_BINARY", entrypoint)
	r := rig.New(t)
	rig.Must(t, r.Install())
	_, err = r.Run("controller")
	rig.Must(t, err)
	server, err := r.Run("api")
	rig.Must(t, err)
	rig.WantWords(t, server.As("").Do(http.MethodGet, "/", nil).String(), "/assets/")

	namespace := r.Namespace(t)
	r.CreateReady(t, rig.Deployment(namespace, "web", "web:v1", 2))
	api := server.As(r.Token("ci", "*=admin"))
	rollout := api.Start(t, namespace, `{target: {kind: Deployment, name: web}, images: {app: "web:v2"}}`)
	rollout.Await(store.PhaseSucceeded, "Completed")
}

// buildAndPush returns the image in the archive, once it has seen that a registry got the same.
func buildAndPush(t *testing.T, version string) v1.Image {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	repository := server.Listener.Addr().String() + "/team/tidegate"
	// The developer's own logins and credential helpers stay out of it.
	dir := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte("{}"), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)

	// Another platform would take minutes to compile.
	output, err := exec.Command("make", "-C", "../..", "image", "PUSH=1", "DIST="+dir,
		"IMAGE="+repository, "VERSION="+version, "IMAGE_PLATFORM=linux/"+runtime.GOARCH).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	tag, err := name.NewTag(repository + ":" + version)
	rig.Must(t, err)
	archive := filepath.Join(dir, "tidegate_"+version+"_linux_"+runtime.GOARCH+".image.tar")
	image, err := tarball.ImageFromPath(archive, &tag)
	rig.Must(t, err)
	archived, err := image.ConfigName()
	rig.Must(t, err)

	pulled, err := remote.Image(tag)
	rig.Must(t, err)
	rig.Must(t, validate.Image(pulled))
	pushed, err := pulled.ConfigName()
	rig.Must(t, err)
	if pushed != archived {
		t.Errorf("the registry has the image %s, and the archive %s", pushed, archived)
	}
	return image
}

// unpack returns a folder with the image's files. They belong to root, so the image's user has the rights of others.
func unpack(t *testing.T, image v1.Image) (root string) {
	root = t.TempDir()
	stream := mutate.Extract(image)
	defer func() { _ = stream.Close() }()
	files := tar.NewReader(stream)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		rig.Must(t, err)
		mode := header.FileInfo().Mode()
		if owner, others := mode>>6&0o7, mode&0o7; others != owner&^0o2 {
			t.Errorf("%s has the mode %s; others should have the owner's rights, less writing", header.Name, mode)
		}

		path := filepath.Join(root, header.Name)
		if mode.IsDir() {
			rig.Must(t, os.Mkdir(path, mode.Perm()))
			continue
		}
		content, err := io.ReadAll(files)
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(path, content, mode.Perm()))
	}
}

// wantStatic checks that a program needs no loader, which this machine has and the image lacks.
func wantStatic(t *testing.T, path string) {
	program, err := elf.Open(path)
	rig.Must(t, err)
	defer func() { _ = program.Close() }()
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			t.Errorf("%s is linked dynamically", path)
		}
	}
}
