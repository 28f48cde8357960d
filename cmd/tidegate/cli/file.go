package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/server/rest"
)

const fileUsage = "YAML or JSON `file` with the spec, or the whole manifest; - is standard input"

// document is a request's body. The CLI sends its fields as they are, and leaves their validation to the server.
type document map[string]any

// apiVersion is that of Tidegate's manifests. Other projects have kinds of the same names.
const apiVersion = "tidegate.dev/v1alpha1"

var (
	manifestFields = []string{"apiVersion", "kind", "metadata", "spec", "status"}
	// metadataFields are those of any Kubernetes object. Only the first two are used.
	metadataFields = []string{
		"name", "namespace", "generateName", "labels", "annotations", "finalizers", "ownerReferences",
		"managedFields", "uid", "resourceVersion", "generation", "selfLink", "creationTimestamp",
		"deletionTimestamp", "deletionGracePeriodSeconds",
	}
	fileFormats = map[string]decode.Format{".json": decode.JSON, ".yaml": decode.YAML, ".yml": decode.YAML}
)

// manifest is what a file says. Name and namespace are empty for a bare spec.
type manifest struct {
	name, namespace string
	spec            document
}

// readFile returns the spec in a file. A whole manifest also gives its name, and sets the session's namespace.
func (s *session) readFile(cmd *cobra.Command, path, kind string) (spec document, name string, err error) {
	if path == "" {
		return document{}, "", nil
	}
	content, err := readLimited(cmd.InOrStdin(), path)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	file, err := parseFile(content, fileFormats[strings.ToLower(filepath.Ext(path))], kind)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	if file.namespace != "" && s.namespace != "" && file.namespace != s.namespace {
		return nil, "", fmt.Errorf("%s is for namespace %s, not %s", path, file.namespace, s.namespace)
	}
	s.namespace = cmp.Or(file.namespace, s.namespace)
	return file.spec, file.name, nil
}

// readLimited reads a file that must fit in a request. The path - is standard input.
func readLimited(in io.Reader, path string) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	content, err := io.ReadAll(io.LimitReader(in, rest.MaxBodyBytes+1))
	if len(content) > rest.MaxBodyBytes {
		return nil, errors.New("the file is over 1 MiB")
	}
	return content, err
}

func parseFile(content []byte, format decode.Format, kind string) (manifest, error) {
	text, err := decode.Request.File(content, format)
	if err != nil {
		return manifest{}, fmt.Errorf("the file is %w", err)
	}
	var fields document
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&fields)
	if err != nil || fields == nil {
		return manifest{}, errors.New("the file is empty, or is not a mapping of fields")
	}
	// No spec has any of these.
	for _, field := range []string{"apiVersion", "kind", "metadata"} {
		if _, whole := fields[field]; whole {
			return parseManifest(fields, kind)
		}
	}
	return manifest{spec: fields}, nil
}

func parseManifest(fields document, kind string) (manifest, error) {
	if field, found := unknownField(fields, manifestFields); found {
		return manifest{}, fmt.Errorf("%.63q stands outside spec; check its indentation", field)
	}
	if fields["apiVersion"] != apiVersion {
		given := fmt.Sprint(cmp.Or(fields["apiVersion"], ""))
		return manifest{}, fmt.Errorf("apiVersion: must be %s, not %.63q", apiVersion, given)
	}
	if fields["kind"] != kind {
		return manifest{}, fmt.Errorf("kind: %.63q is not a %s", fmt.Sprint(cmp.Or(fields["kind"], "")), kind)
	}
	spec, isMapping := fields["spec"].(map[string]any)
	if !isMapping {
		return manifest{}, errors.New("spec: must be a mapping of fields; check their indentation")
	}
	metadata, isMapping := fields["metadata"].(map[string]any)
	if !isMapping && fields["metadata"] != nil {
		return manifest{}, errors.New("metadata: must be a mapping, such as {name: web}")
	}
	if field, found := unknownField(metadata, metadataFields); found {
		return manifest{}, fmt.Errorf("metadata: there is no such field as %.63q", field)
	}
	name, nameErr := metadataText(metadata, "name")
	namespace, namespaceErr := metadataText(metadata, "namespace")
	return manifest{name: name, namespace: namespace, spec: spec}, errors.Join(nameErr, namespaceErr)
}

func unknownField(fields map[string]any, known []string) (name string, found bool) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			return name, true
		}
	}
	return "", false
}

func metadataText(metadata map[string]any, field string) (string, error) {
	text, isText := metadata[field].(string)
	if !isText && metadata[field] != nil {
		given := fmt.Sprint(metadata[field])
		return "", fmt.Errorf("metadata.%s: expected a string, not %.63s; put it in quotes", field, given)
	}
	return text, nil
}
