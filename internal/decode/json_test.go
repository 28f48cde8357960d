package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"
)

var errRepeated = errors.New("a field is repeated")

// walkTokens does with encoding/json what jsonWalk does by itself. It also counts the values.
func walkTokens(tokens *json.Decoder, values *int) (fields map[string]bool, err error) {
	*values++
	token, _ := tokens.Token()
	opening, isCollection := token.(json.Delim)
	if !isCollection {
		return nil, nil
	}
	if opening == '{' {
		fields = map[string]bool{}
	}
	for tokens.More() {
		if opening == '{' {
			name, _ := tokens.Token()
			if fields[name.(string)] {
				return nil, errRepeated
			}
			fields[name.(string)] = true
		}
		if _, err := walkTokens(tokens, values); err != nil {
			return nil, err
		}
	}
	_, err = tokens.Token()
	return fields, err
}

func FuzzJSONFields(f *testing.F) {
	for _, text := range []string{
		``, `{`, `1`, ` null `, `"a"`, `{}`, `[]`, `[{"a": 1}, {"a": 1}]`, `{"a": {"a": {}}, "b": [[], [{}]]}`,
		"\t{\"a\"\r\n:-1.5E+3 ,\"b\":[true,false,null,0,1e-9]}\n",
		`{"a": "\"}], \"a\": \\", "b\"": ":", "": ""}`,
		`{"a": 1, "\u0061": 2}`, `{"a": [{"b": 1, "b": 2}]}`, `{"dry\u0052un": true}`, "{\"\xff\": 1, \"\xfe\": 2}",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		text = text[:min(len(text), maxDepth)]
		got, err := Request.JSONFields(text)
		if !json.Valid(text) {
			if err == nil {
				t.Fatalf("%q is accepted", text)
			}
			return
		}
		tokens := json.NewDecoder(bytes.NewReader(text))
		tokens.UseNumber()
		var values int
		want, wantErr := walkTokens(tokens, &values)
		if (err == nil) != (wantErr == nil) || (got == nil) != (want == nil) || !maps.Equal(got, want) {
			t.Fatalf("%q gives %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
		fits := Limits{Values: values}.CheckJSON(text)
		exceeds := Limits{Values: values - 1}.CheckJSON(text)
		if errors.Is(fits, ErrTooLarge) || (err == nil && !errors.Is(exceeds, ErrTooLarge)) {
			t.Fatalf("%q has %d values, but gives %v with that limit and %v with one less", text, values, fits, exceeds)
		}
	})
}

func TestTheDepthOfJSONIsLimited(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(strings.Repeat("[", depth) + "\n1" + strings.Repeat("]", depth))
	}
	if err := Request.CheckJSON(nested(maxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	err := Request.CheckJSON(nested(maxDepth + 1))
	if err == nil || !strings.Contains(err.Error(), "line 2: it is nested") {
		t.Errorf("beyond the limit: %v", err)
	}
}
