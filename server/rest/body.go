package rest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	yamltree "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// MaxBodyBytes bounds a request's body.
const MaxBodyBytes = 1 << 20

var errExpands = errors.New("the body is over 1 MiB once it is turned into JSON and its aliases are expanded")

// ReadBody returns a request's body as UTF-8.
func ReadBody(_ http.ResponseWriter, r *http.Request) ([]byte, *Problem) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBodyBytes+1))
	if len(body) > MaxBodyBytes {
		// Closing on a client that still sends would reset the connection, and lose it the reply.
		_, _ = io.CopyN(io.Discard, r.Body, 16*MaxBodyBytes)
		return nil, NewProblem(http.StatusRequestEntityTooLarge, "the body is over 1 MiB")
	}
	if err != nil {
		return nil, NewProblem(http.StatusBadRequest, "the body could not be read: "+err.Error())
	}
	if body, err = Text(body); err != nil {
		return nil, NewProblem(http.StatusBadRequest, err.Error())
	}
	return body, nil
}

// Text returns a file's content as UTF-8. Windows tools save UTF-16, or start with a byte order mark.
func Text(body []byte) ([]byte, error) {
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), body)
	if err != nil || !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 {
		return nil, errors.New("the body is not text in UTF-8; save it in that encoding")
	}
	return body, nil
}

// ToJSON reads JSON or YAML. curl -d calls anything a form, so text that is declared as neither is
// judged by its first character.
func ToJSON(body []byte, contentType string) (_ []byte, err error) {
	declared, text := strings.ToLower(contentType), bytes.TrimSpace(body)
	if len(text) == 0 {
		return nil, nil
	}
	var notJSON error
	if strings.Contains(declared, "json") || (!strings.Contains(declared, "yaml") && text[0] == '{') {
		if notJSON = checkJSON(body); notJSON == nil || strings.Contains(declared, "json") {
			return body, notJSON
		}
	}
	// In a file that curl -d has made one line, the first comment would swallow all that follows it.
	joined := strings.Contains(declared, "form") && !bytes.ContainsAny(body, "\r\n")
	switch body, err = fromYAML(body); {
	case len(body) > MaxBodyBytes, errors.Is(err, errExpands):
		return nil, errExpands
	case err != nil && notJSON != nil:
		return nil, notJSON
	case joined && (err != nil || bytes.ContainsRune(text, '#')):
		return nil, errors.New("the body is not JSON, and curl -d takes the line ends out of a YAML file; send it with --data-binary")
	case err == nil && body == nil:
		return nil, errors.New("the body holds only comments, or null")
	}
	return body, err
}

// asJSON hands every body on as JSON.
func (a *api) asJSON(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, problem := ReadBody(w, r)
		if problem != nil {
			problem.Write(w)
			return
		}
		switch body, err := ToJSON(body, r.Header.Get("Content-Type")); {
		case errors.Is(err, errExpands):
			NewProblem(http.StatusRequestEntityTooLarge, err.Error()).Write(w)
		case err != nil:
			NewProblem(http.StatusBadRequest, err.Error()).Write(w)
		default:
			body = a.withNumbers(r, body)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			r.Header.Set("Content-Type", "application/json")
			next.ServeHTTP(w, r)
		}
	})
}

// checkJSON refuses a repeated field too: one of its two values would be lost.
func checkJSON(body []byte) error {
	var value any
	repeated, err := strictjson.UnmarshalStrict(body, &value, strictjson.DisallowDuplicateFields)
	if isSyntax, offset := strictjson.SyntaxErrorOffset(err); isSyntax {
		return fmt.Errorf("the body is not valid JSON: line %d: %w", 1+bytes.Count(body[:min(int(offset), len(body))], []byte("\n")), err)
	}
	if err = errors.Join(append(repeated, err)...); err != nil {
		return fmt.Errorf("the body is not valid JSON: %w", err)
	}
	return nil
}

func fromYAML(body []byte) (only json.RawMessage, err error) {
	for documents := k8syaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(body))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return only, nil
		}
		if err == nil && expands(document) {
			return nil, errExpands
		}
		if err == nil {
			document, err = yaml.YAMLToJSONStrict(document)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("the body is neither a JSON object nor valid YAML: %w", err)
		case string(document) == "null":
		case only != nil:
			return nil, errors.New("the body holds several YAML documents; send one")
		default:
			only = document
		}
	}
}

// expands finds an alias bomb without setting it off. The decoder's own guard counts nodes, so it
// misses one long string that is used many times.
func expands(document []byte) bool {
	var root yamltree.Node
	if !bytes.ContainsRune(document, '*') || yamltree.Unmarshal(document, &root) != nil {
		return false
	}
	sizes := map[*yamltree.Node]int{}
	var size func(*yamltree.Node) int
	size = func(node *yamltree.Node) int {
		if node.Alias != nil {
			return sizes[node.Alias]
		}
		total := len(node.Value) + 1
		for _, child := range node.Content {
			total = min(total+size(child), MaxBodyBytes+1)
		}
		if node.Anchor != "" {
			sizes[node] = total
		}
		return total
	}
	return size(&root) > MaxBodyBytes
}
