package contract

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// The sample module has a type, Reader, which moves under internal between the two versions.
var (
	sampleBefore = map[string]string{
		"read/read.go": `package read
			const Limit = 10
			type Reader struct{ Size int }
			func (*Reader) Get(string) error { return nil }`,
		"serve/serve.go": `package serve
			import "sample/read"
			func New(*read.Reader) {}`,
	}
	sampleAfter = map[string]string{
		"internal/query/query.go": `package query
			type Source struct{ Size int }
			func (*Source) Get(string) error { return nil }
			type Twin struct{ Source }`,
		"read/read.go": `package read
			import "sample/internal/query"
			const Limit = 10
			type Reader = query.Source`,
		"serve/serve.go": `package serve
			import "sample/internal/query"
			func New(*query.Source) {}`,
	}
)

func TestGoAPIBreaksAreCaught(t *testing.T) {
	for _, c := range []struct{ name, from, to, want string }{
		{"a move behind an alias", "", "", ""},
		{"a new field", "Size int", "Size, More int", ""},
		{"a renamed field", "Size int", "Length int", "read.Reader.Size: removed"},
		{"a changed field", "Size int", "Size string", "read.Reader.Size: changed"},
		{"a removed method", "Get(", "get(", "Get: removed"},
		{"a changed method", "Get(string)", "Get(int)", "Get: changed"},
		{"a removed alias", "type Reader", "type reader", "read.Reader: removed"},
		{"a definition for the alias", "Reader = query.Source", "Reader struct{ query.Source }", "serve.New: changed"},
		{"a parameter of a look-alike type", "New(*query.Source)", "New(*query.Twin)", "serve.New: changed"},
		{"a changed constant", "Limit = 10", "Limit = 11", "read.Limit: value changed"},
		{"a removed package", "package serve", "//go:build ignore\n\npackage serve", "package sample/serve: removed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := loadModule(t, writeSample(t, sampleBefore, "", ""))
			after := loadModule(t, writeSample(t, sampleAfter, c.from, c.to))
			wantBreak(t, strings.Join(goAPIBreaks(before, after), "\n"), c.want)
		})
	}
}

// writeSample writes a module with one replacement made in its files, and returns its folder.
func writeSample(t *testing.T, files map[string]string, from, to string) string {
	dir := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module sample\ngo 1.26\n"), 0o600))
	for name, source := range files {
		path := filepath.Join(dir, name)
		rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		rig.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(source, from, to)), 0o600))
	}
	return dir
}

// wantBreak fails unless the breaks mention want. An empty want allows no break at all.
func wantBreak(t *testing.T, breaks, want string) {
	t.Helper()
	if !strings.Contains(breaks, want) || (want == "" && breaks != "") {
		t.Errorf("got the breaks %q, want %q", breaks, want)
	}
}
