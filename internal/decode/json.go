package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// CheckJSON accepts exactly one JSON value within the limits. It refuses a repeated field too, because one of its two
// values would be lost.
func (l Limits) CheckJSON(text []byte) error {
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The offset is that of the byte after the fault.
		return &SyntaxError{JSON, lineAt(text, max(syntax.Offset-1, 0)), syntax.Error()}
	}
	if err != nil {
		return err
	}
	walk := jsonWalk{limits: l, text: text, tokens: json.NewDecoder(bytes.NewReader(text))}
	walk.tokens.UseNumber()
	return walk.value(0)
}

// jsonWalk goes through valid JSON without building it.
type jsonWalk struct {
	limits Limits
	text   []byte
	tokens *json.Decoder
	values int
}

func (w *jsonWalk) value(depth int) error {
	token, err := w.tokens.Token()
	if err != nil {
		return err
	}
	w.values++
	if w.values > w.limits.Values {
		return w.limits.tooManyValues()
	}
	if depth > maxDepth {
		return tooDeep(JSON, w.line())
	}
	opening, isCollection := token.(json.Delim)
	if !isCollection {
		return nil
	}
	fields := map[json.Token]bool{}
	for w.tokens.More() {
		if opening == '{' {
			if err := w.field(fields); err != nil {
				return err
			}
		}
		if err := w.value(depth + 1); err != nil {
			return err
		}
	}
	_, err = w.tokens.Token()
	return err
}

func (w *jsonWalk) field(seen map[json.Token]bool) error {
	name, err := w.tokens.Token()
	if err != nil {
		return err
	}
	if seen[name] {
		return &SyntaxError{JSON, w.line(), fmt.Sprintf("duplicate field %.63q", name)}
	}
	seen[name] = true
	return nil
}

func (w *jsonWalk) line() int { return lineAt(w.text, w.tokens.InputOffset()) }

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}
