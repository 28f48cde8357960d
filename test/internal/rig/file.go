package rig

import (
	"os"
	"testing"
)

// ReplaceFile gives a file new content in one step, as a kubelet does in a volume.
func ReplaceFile(t testing.TB, path, content string) {
	t.Helper()
	Must(t, os.WriteFile(path+".new", []byte(content), 0o600))
	Must(t, os.Rename(path+".new", path))
}
