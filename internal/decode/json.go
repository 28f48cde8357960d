package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// CheckJSON accepts exactly one JSON value within the limits. It refuses a repeated field too, because one of its two
// values would be lost.
func (l Limits) CheckJSON(text []byte) error {
	_, err := l.JSONFields(text)
	return err
}

// JSONFields is CheckJSON that also returns the names of the value's own fields. They are nil unless it is an object.
func (l Limits) JSONFields(text []byte) (map[string]bool, error) {
	if json.Valid(text) {
		walk := jsonWalk{limits: l, text: text}
		return walk.value(0)
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The offset is that of the byte after the fault.
		return nil, &SyntaxError{JSON, lineAt(text, max(syntax.Offset-1, 0)), syntax.Error()}
	}
	return nil, err
}

// jsonWalk goes through JSON without building it. It checks no syntax, so the text must be valid. The tokens of a
// json.Decoder would do the same at several times the cost, which every GraphQL read would pay.
type jsonWalk struct {
	limits Limits
	text   []byte
	offset int
	values int
}

// value passes over one value, and returns the names of its fields if it is an object.
func (w *jsonWalk) value(depth int) (fields map[string]bool, err error) {
	first := w.peek()
	w.values++
	switch {
	case w.values > w.limits.Values:
		return nil, w.limits.tooManyValues()
	case depth > maxDepth:
		return nil, tooDeep(JSON, w.line())
	case first == '{':
		fields = map[string]bool{}
	case first != '[':
		w.scalar()
		return nil, nil
	}
	w.offset++
	for w.peek() != '}' && w.peek() != ']' {
		if fields != nil {
			if err := w.field(fields); err != nil {
				return nil, err
			}
		}
		if _, err := w.value(depth + 1); err != nil {
			return nil, err
		}
	}
	w.offset++
	return fields, nil
}

// field passes over a field's name, and adds it to those that its object has.
func (w *jsonWalk) field(seen map[string]bool) error {
	name := unquote(w.scalar())
	if seen[name] {
		return &SyntaxError{JSON, w.line(), fmt.Sprintf("duplicate field %.63q", name)}
	}
	seen[name] = true
	return nil
}

// peek passes over blanks, commas and colons, and returns the byte after them.
func (w *jsonWalk) peek() byte {
	w.offset = len(w.text) - len(bytes.TrimLeft(w.text[w.offset:], " \t\r\n,:"))
	return w.text[w.offset]
}

// scalar passes over a string, a number, true, false or null, and returns its text.
func (w *jsonWalk) scalar() []byte {
	start := w.offset
	if w.text[start] != '"' {
		w.offset = len(w.text) - len(bytes.TrimLeft(w.text[start:], "+-.0123456789Eaeflnrstu"))
		return w.text[start:w.offset]
	}
	for w.offset++; w.text[w.offset] != '"'; w.offset++ {
		if w.text[w.offset] == '\\' {
			w.offset++
		}
	}
	w.offset++
	return w.text[start:w.offset]
}

func (w *jsonWalk) line() int { return lineAt(w.text, int64(w.offset)) }

// unquote returns the content of a valid string, as encoding/json reads it.
func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	var content string
	_ = json.Unmarshal(quoted, &content)
	return content
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}
