package programs

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func (f *finder) debianDir(p program) string { return filepath.Join(f.cache, "debian", p.debian) }

// unpackFromDebian takes one program out of its package. That needs no root, and starts none of the package's services.
func (f *finder) unpackFromDebian(ctx context.Context, name string, p program) (string, error) {
	scratch := filepath.Join(f.debianDir(p), "unpacking")
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	f.say("Unpacking %s from Debian's package %s into %s", name, p.debian, f.debianDir(p))
	cmd := exec.CommandContext(ctx, "sh", "-c", `apt-get download -qq "$0" && dpkg-deb --extract ./*.deb .`, p.debian)
	cmd.Dir = scratch
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	target := filepath.Join(f.debianDir(p), name)
	return target, publish(filepath.Join(scratch, "usr", "bin", name), target)
}
