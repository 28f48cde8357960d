package sandbox

import (
	"errors"
	"os"
	"path/filepath"

	"tidegate.dev/tidegate/k8s/sandbox/internal/filelock"
)

const (
	workdirPattern = "tidegate-sandbox-*"
	ownerFile      = "owner.lock"
	tmpfs          = "/dev/shm"
)

// workdir is a temporary folder that is locked for as long as its owner lives.
type workdir struct {
	path string
	lock *os.File
}

func newWorkdir() (*workdir, error) {
	path, err := os.MkdirTemp("", workdirPattern)
	if err != nil {
		return nil, err
	}
	// The lock file is renamed into place only once it is held, or another Start could take the folder for abandoned.
	d := &workdir{path: path}
	d.lock, err = os.Create(d.file(ownerFile + ".new"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(path))
	}
	if _, err := filelock.Try(d.lock); err != nil {
		return nil, errors.Join(err, d.remove())
	}
	if err := os.Rename(d.lock.Name(), d.file(ownerFile)); err != nil {
		return nil, errors.Join(err, d.remove())
	}
	return d, nil
}

func (d *workdir) file(name string) string { return filepath.Join(d.path, name) }

// inMemory is like file, but on tmpfs where there is one.
func (d *workdir) inMemory(name string) string {
	if os.Mkdir(d.tmpfsTwin(), 0o700) != nil {
		return d.file(name)
	}
	return filepath.Join(d.tmpfsTwin(), name)
}

func (d *workdir) tmpfsTwin() string { return filepath.Join(tmpfs, filepath.Base(d.path)+"-data") }

func (d *workdir) remove() error {
	return errors.Join(os.RemoveAll(d.tmpfsTwin()), os.RemoveAll(d.path), d.lock.Close())
}

// removeAbandonedWorkdirs clears up after owners that were killed. Failures are ignored, since another
// user's leftovers must not keep a sandbox from starting.
func removeAbandonedWorkdirs() {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), workdirPattern, ownerFile))
	for _, path := range locks {
		lock, err := os.Open(path)
		if err != nil {
			continue
		}
		if abandoned, _ := filelock.Try(lock); abandoned {
			_ = (&workdir{path: filepath.Dir(path), lock: lock}).remove()
		} else {
			_ = lock.Close()
		}
	}
}
