// Package decode turns a request's body or a user's file into JSON. It reads all of the text or none of it, and it
// counts before it builds, so that a small text cannot become a large value.
package decode

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth is far beyond any Kubernetes object, and ends an alias that contains itself.
const maxDepth = 200

// Limits bounds a document with its aliases expanded.
type Limits struct {
	// MiB is the most that the document may take as JSON.
	MiB int
	// Values is how many scalars, lists and mappings it may have. Keys do not count.
	Values int
}

var (
	// Request is the limits of whatever is sent to the API.
	Request = Limits{MiB: 1, Values: 100_000}
	// Config is the limits of a file that the server's operator wrote.
	Config = Limits{MiB: 64, Values: 5_000_000}
)

// Format is what a text is declared to be.
type Format string

// The formats. Text that is Undeclared may be either.
const (
	Undeclared Format = ""
	JSON       Format = "JSON"
	YAML       Format = "YAML"
)

// SyntaxError is a fault at one place of a text. The message of every error of this package completes a sentence
// that starts with "the body is".
type SyntaxError struct {
	Format Format
	// Line counts from 1.
	Line int
	// Cause may quote a little of the text.
	Cause string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("not valid %s: line %d: %.300s", e.Format, e.Line, e.Cause)
}

// ErrTooLarge is wrapped by each error that reports one of the Limits.
var ErrTooLarge = errors.New("too large")

// jsonStart tells JSON from a YAML mapping in braces, whose first key usually has no quotes.
var jsonStart = regexp.MustCompile(`^\s*\{\s*"`)

// Text returns a file's content as UTF-8. Windows tools save UTF-16, or start with a byte order mark.
func Text(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("not text in UTF-8; save it in that encoding")
	}
	return text, nil
}

// File returns the one document in a file's content, as JSON.
func (l Limits) File(content []byte, format Format) ([]byte, error) {
	text, err := Text(content)
	if err != nil {
		return nil, err
	}
	return l.Document(text, format)
}

// Document returns the one document in UTF-8 text, as JSON. It returns nil for text that has only blanks or comments.
func (l Limits) Document(text []byte, format Format) ([]byte, error) {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 {
		return nil, nil
	}
	if format == YAML || (format == Undeclared && trimmed[0] != '{') {
		return l.fromYAML(text)
	}
	notJSON := l.CheckJSON(text)
	if notJSON == nil {
		return text, nil
	}
	if format == JSON || errors.Is(notJSON, ErrTooLarge) {
		return nil, notJSON
	}
	document, err := l.fromYAML(text)
	if err != nil && jsonStart.Match(text) {
		return nil, notJSON
	}
	return document, err
}

// MayExpand reports whether text could have aliases, and so be much larger as a document.
func MayExpand(text []byte) bool {
	return bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*')
}

func (l Limits) tooManyValues() error {
	const format = "%w: with any aliases expanded, the limits are %d values and %d MiB"
	return fmt.Errorf(format, ErrTooLarge, l.Values, l.MiB)
}

func (l Limits) tooManyBytes() error {
	const format = "%w: it is over %d MiB once it is turned into JSON and its aliases are expanded"
	return fmt.Errorf(format, ErrTooLarge, l.MiB)
}

func tooDeep(format Format, line int) error {
	return &SyntaxError{format, line, fmt.Sprintf("it is nested beyond the depth of %d", maxDepth)}
}
