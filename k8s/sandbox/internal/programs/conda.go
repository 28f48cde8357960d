package programs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// completeFile marks a finished install. A conda environment holds its own absolute path, so it
// cannot be built elsewhere and renamed into place.
const completeFile = ".complete"

func (f *finder) condaPrefix(p program) string {
	return filepath.Join(f.cache, "conda", strings.ReplaceAll(p.conda, "=", "-"))
}

func (f *finder) condaInstalled(p program) string {
	if _, err := os.Stat(filepath.Join(f.condaPrefix(p), completeFile)); err != nil {
		return ""
	}
	return firstExecutable(filepath.Join(f.condaPrefix(p), "bin"), p.packagedNames())
}

func (f *finder) installFromConda(ctx context.Context, p program, lock *os.File) (string, error) {
	installer := firstExecutable("", []string{"micromamba", "mamba", "conda"})
	if installer == "" {
		return "", errors.New("none of micromamba, mamba and conda is on PATH")
	}
	prefix := f.condaPrefix(p)
	if err := os.RemoveAll(prefix); err != nil { // what an interrupted install left
		return "", err
	}
	f.say("Installing %s from conda-forge into %s", p.conda, prefix)
	cmd := exec.CommandContext(ctx, installer,
		"create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "--override-channels", p.conda)
	// The installer shares the lock, so if it outlives us the next install waits for it.
	cmd.ExtraFiles = []*os.File{lock}
	cmd.WaitDelay = time.Second
	if output, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		output = bytes.TrimSpace(output[max(0, len(output)-2000):])
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(installer), err, output)
	}
	path := firstExecutable(filepath.Join(prefix, "bin"), p.packagedNames())
	if path == "" {
		return "", fmt.Errorf("the package %s holds no %s", p.conda, p.packagedNames()[0])
	}
	return path, os.WriteFile(filepath.Join(prefix, completeFile), nil, 0o644)
}
