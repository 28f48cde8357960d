// Package programs finds the programs that the sandbox runs, and installs the missing ones.
package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tidegate.dev/tidegate/k8s/sandbox/internal/filelock"
)

// finder looks for programs and installs them. Tests replace its folders and addresses.
type finder struct {
	cache                        string
	kubernetesHost, etcdReleases string
	log                          io.Writer
}

// Find returns the path of a program: from PATH, else from the cache folder, else installed there
// from conda-forge, Debian or its makers' release. log may be nil.
func Find(ctx context.Context, name string, log io.Writer) (string, error) {
	return newFinder(log).find(ctx, name)
}

func newFinder(log io.Writer) *finder {
	if log == nil {
		log = io.Discard
	}
	return &finder{
		cache:          cacheDir(),
		kubernetesHost: "https://dl.k8s.io",
		etcdReleases:   "https://github.com/etcd-io/etcd/releases",
		log:            log,
	}
}

// cacheDir returns "" if there is none, which matters only once something must be installed.
func cacheDir() string {
	dir := os.Getenv("TIDEGATE_CACHE_DIR")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(base, "tidegate")
	}
	dir, _ = filepath.Abs(dir)
	return dir
}

func (f *finder) find(ctx context.Context, name string) (string, error) {
	p, known := catalog[name]
	if !known {
		return "", fmt.Errorf("unknown program %q; choose from %s", name,
			strings.Join(slices.Sorted(maps.Keys(catalog)), ", "))
	}
	if path := firstExecutable("", p.commands); path != "" {
		return path, nil
	}
	if path := f.cached(name, p); path != "" {
		return path, nil
	}
	path, err := f.install(ctx, name, p)
	switch {
	case err == nil:
		return path, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("installing %s: %w", name, ctx.Err())
	case p.conda == "":
		return "", fmt.Errorf("%s is not on PATH and could not be installed.\nInstall %s and put it on PATH.\n"+
			"What was tried:\n- apt: %w", name, p.byHand, err)
	default:
		return "", fmt.Errorf("%s is not on PATH and could not be installed.\n"+
			"Install %s and put it on PATH, or install micromamba (https://mamba.readthedocs.io), "+
			"through which the conda-forge package %s is fetched for you.\nWhat was tried:\n%w",
			name, p.byHand, p.conda, err)
	}
}

// cached needs no lock: an install becomes visible only when it is whole, and is then never touched.
func (f *finder) cached(name string, p program) string {
	if f.cache == "" {
		return ""
	}
	if p.debian != "" {
		return firstExecutable(f.debianDir(p), p.commands)
	}
	if path := f.condaInstalled(p); path != "" || p.release == nil {
		return path
	}
	return firstExecutable(f.releaseDir(p.release(f, name)), []string{name})
}

func (f *finder) install(ctx context.Context, name string, p program) (string, error) {
	lock, err := f.lockCache(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if path := f.cached(name, p); path != "" {
		return path, nil // whoever held the lock installed it
	}
	if p.debian != "" {
		return f.unpackFromDebian(ctx, name, p)
	}
	path, condaErr := f.installFromConda(ctx, p, lock)
	if condaErr == nil {
		return path, nil
	}
	condaErr = fmt.Errorf("- conda-forge: %w", condaErr)
	if p.release == nil || ctx.Err() != nil {
		return "", condaErr
	}
	path, err = f.download(ctx, name, p.release(f, name))
	if err != nil {
		return "", errors.Join(condaErr, fmt.Errorf("- release download: %w", err))
	}
	return path, nil
}

// lockCache admits one install at a time, whatever the program: they share conda's package cache.
func (f *finder) lockCache(ctx context.Context) (*os.File, error) {
	if f.cache == "" {
		return nil, errors.New("there is no cache folder; set TIDEGATE_CACHE_DIR")
	}
	if err := os.MkdirAll(f.cache, 0o755); err != nil {
		return nil, fmt.Errorf("%w; set TIDEGATE_CACHE_DIR to a folder that you can write", err)
	}
	lock, err := os.OpenFile(filepath.Join(f.cache, "install.lock"), os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	if locked, _ := filelock.Try(lock); !locked {
		f.say("Waiting for another install into %s", f.cache)
		if err := filelock.Wait(ctx, lock); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	return lock, nil
}

// firstExecutable looks in dir, or on PATH if dir is empty. It returns "" if it finds none of names.
func firstExecutable(dir string, names []string) string {
	for _, name := range names {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

func (f *finder) say(format string, args ...any) { _, _ = fmt.Fprintf(f.log, format+"\n", args...) }
