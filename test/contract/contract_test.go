// Package contract fails on a change that would break a program written against what was released.
package contract

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/test/internal/rig"
)

var (
	update = flag.Bool("update", false, "record each document that breaks nothing")
	force  = flag.Bool("force", false, "with -update, record the others too")
)

// comparer returns what a change breaks.
type comparer func(t *testing.T, before, after []byte) (breaks string)

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	rig.Must(t, err)
	return text
}

func openAPI(t *testing.T) []byte {
	document := rest.Mount(chi.NewRouter(), func(next http.Handler) http.Handler { return next }, nil, "0")
	text, err := json.MarshalIndent(document, "", " ")
	rig.Must(t, err)
	return text
}

// hold compares a document with its record, and with -update records it.
func hold(t *testing.T, name string, current []byte, compare comparer) {
	path := filepath.Join("testdata", name+".gz")
	var recorded []byte
	compressed, err := os.ReadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		reader, err := gzip.NewReader(bytes.NewReader(compressed))
		rig.Must(t, err)
		recorded, err = io.ReadAll(reader)
		rig.Must(t, err)
	}
	if bytes.Equal(recorded, current) {
		return
	}
	if recorded != nil && !*force {
		if breaks := compare(t, recorded, current); breaks != "" {
			t.Fatalf("the change to %s breaks its users:\n%s", name, breaks)
		}
	}
	if !*update {
		t.Fatalf("%s has changed and breaks nothing; put it on record with make contract", name)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(current)
	rig.Must(t, err)
	rig.Must(t, writer.Close())
	rig.Must(t, os.MkdirAll("testdata", 0o755))
	rig.Must(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

func TestNothingOnRecordIsBroken(t *testing.T) {
	hold(t, "schema.graphqls", read(t, "../../schema.graphqls"), compareSchemas)
	hold(t, "openapi.json", openAPI(t), compareOpenAPI)
	current, _ := filepath.Glob("../../deploy/crds/*.yaml")
	recorded, _ := filepath.Glob("testdata/*.yaml.gz")
	for _, path := range append(current, recorded...) {
		name := strings.TrimSuffix(filepath.Base(path), ".gz")
		hold(t, name, read(t, "../../deploy/crds/"+name), compareCRDs)
	}
}

func TestBreaksAreCaught(t *testing.T) {
	schema := read(t, "../../schema.graphqls")
	crd := read(t, "../../deploy/crds/tidegate.dev_standbypools.yaml")
	for _, c := range []struct {
		document       []byte
		compare        comparer
		from, to, want string
	}{
		{schema, compareSchemas, "hasPatch:", "patched:", "hasPatch"},
		{schema, compareSchemas, "hasPatch: Boolean!", "hasPatch: Boolean! more: Int", ""},
		{openAPI(t), compareOpenAPI, `/abort"`, `/cancel"`, "abort"},
		{openAPI(t), compareOpenAPI, `"hasPatch"`, `"patched"`, "hasPatch"},
		{crd, compareCRDs, "coldStarts:", "colds:", "status.coldStarts is gone"},
		{crd, compareCRDs, "maximum: 1000", "maximum: 100", "spec.replicas: maximum"},
		{crd, compareCRDs, "maximum: 1000", "maximum: 2000", ""},
	} {
		changed := bytes.ReplaceAll(c.document, []byte(c.from), []byte(c.to))
		got := c.compare(t, c.document, changed)
		if bytes.Equal(changed, c.document) || !strings.Contains(got, c.want) || (c.want == "" && got != "") {
			t.Errorf("%s to %s gives %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func files(t *testing.T, before, after []byte) []string {
	paths := []string{filepath.Join(t.TempDir(), "before.json"), filepath.Join(t.TempDir(), "after.json")}
	rig.Must(t, errors.Join(os.WriteFile(paths[0], before, 0o600), os.WriteFile(paths[1], after, 0o600)))
	return paths
}

func output(t *testing.T, cmd *exec.Cmd) string {
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	rig.Must(t, err)
	return strings.TrimSpace(string(text))
}

func compareSchemas(t *testing.T, before, after []byte) string {
	const script = `
		import { buildSchema, findBreakingChanges } from "graphql";
		import { readFileSync } from "node:fs";
		const schemas = process.argv.slice(1).map((path) => buildSchema(readFileSync(path, "utf8")));
		for (const change of findBreakingChanges(...schemas)) console.log(change.description);`
	args := append([]string{"--input-type=module", "--eval", script}, files(t, before, after)...)
	return output(t, rig.Node(t, "node", args...))
}

func compareOpenAPI(t *testing.T, before, after []byte) (breaks string) {
	args := []string{"tool", "-modfile=tools/go.mod", "oasdiff", "breaking", "--format=json"}
	cmd := exec.Command("go", append(args, files(t, before, after)...)...)
	cmd.Dir = "../.."
	var changes []struct{ ID, Operation, Path, Text string }
	rig.Must(t, json.Unmarshal([]byte(output(t, cmd)), &changes))
	for _, change := range changes {
		// docs/api.md tells clients to expect new values.
		if change.ID != "response-property-enum-value-added" {
			breaks += change.Operation + " " + change.Path + ": " + change.Text + "\n"
		}
	}
	return breaks
}
