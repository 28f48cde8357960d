package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	kubectl "sigs.k8s.io/yaml"
)

// asKubectl has YAML that must give the very JSON that kubectl's library does. Revisions are hashes of that.
var asKubectl = []string{
	"a: [yes, No, on, OFF, y, n, 'yes', \"no\", !!str on, true, ~, null, '']",
	"{on: 1, 8080: 2, 1.50: 3, 0x10: 4, 2025-01-01: 5, '<<': 6}",
	"a: [0, -0, 007, 089, -1, +1, 1_000, 0x1F, 0o17, 0b11, 1e3, 1.10, 010.5, .5, 12:30, 1e999]",
	"a: [9223372036854775807, 18446744073709551615, 99999999999999999999]",
	"a: [2025-01-01, 2025-01-01T10:00:00Z, <<, =, !!binary aGk=, !custom text, !!float 1, '060', <&>]",
	"{defaultMode: 0644, mode: 0400, fileMode: 0755}",
	"{op: add, value: 0600, path: /spec/volumes/0/secret/defaultMode}",
	"a: &a {x: 1}\nb: *a\nc: {<<: *a, z: 2}",
	"a: |\n  all:\n  \tmake\nb: >-\n  one\n  two\nc: |+\n  kept\n\nd: |\n  last",
	"a: |\r\n  one\r\n  two\r\n",
	"{\n\t\"a\": [1,\n\t\t2]\n}",
	"# comment\n---\na: 1\n...\n",
}

var accepted = map[string]string{
	"a: &a {x: 1, z: 2}\nb: {<<: *a, x: 3}":            `{"a":{"x":1,"z":2},"b":{"x":3,"z":2}}`,
	"a: &a {x: 1, z: 2}\nb: {x: 3, <<: *a}":            `{"a":{"x":1,"z":2},"b":{"x":3,"z":2}}`,
	"<<: [{x: 1}, {x: 2, z: 2}]":                       `{"x":1,"z":2}`,
	"%YAML 1.1\n---\na: yes":                           `{"a":true}`,
	"# comment\r\n\r\n%YAML 1.2\r\n---\r\na: yes":      `{"a":"yes"}`,
	"a: |\n  %YAML 1.2":                                `{"a":"%YAML 1.2\n"}`,
	"---\n---\na: 1\n---\n# nothing\n":                 `{"a":1}`,
	"a:\t1\n\t\nb: 2":                                  `{"a":1,"b":2}`,
	"\ufeff{\"a\": 1}":                                 `{"a": 1}`,
	"\xff\xfea\x00:\x00 \x001\x00":                     `{"a":1}`,
	"# nothing":                                        "",
	"{a: 1}":                                           `{"a":1}`,
	"a: []\nb:\n  c: " + strings.Repeat("x,", 200_000): `{"a":[],"b":{"c":"` + strings.Repeat("x,", 200_000) + `"}}`,
}

var refused = map[string]string{
	"{\"a\": {}}\n}":              "JSON: line 2",
	"{\"a\": 1}\n{\"b\": 2}":      "JSON: line 2",
	"{\"a\": 1,\n\"\\u0061\": 2}": `JSON: line 2: duplicate field "a"`,
	"{a: 1}\nb: 2":                "line 2",
	"  a: 1\nb: 2":                "line 2: text goes on",
	"a: 1\n---\nb: 2":             "line 2: there are several",
	"a: 1\n...\nb: 2":             "line 3: there are several",
	"a: 1\n---\n]":                "line 3",
	"a: 1\n--- !!null\nb: 2":      "line 2: there are several",
	"a: 1\n--- !!null\n- b":       "line 2: there are several",
	"#\n#\n---\na: 1\na: 2":       `line 5: duplicate field "a"`,
	"1: a\n'1': b":                `line 2: duplicate field "1"`,
	"a:\n\tb: 1":                  "line 2: it is indented with a tab",
	"a:\n  - b: 1\n  \tc: 1":      "line 3: it is indented with a tab",
	"a:\u00a01\nb: 2":             "line 1: a no-break space",
	"a: 1\nb\nc: 1":               "line 2",
	"a: [\n1,\n2":                 "from line 1",
	"a: 1\nb: \x01":               "line 2",
	"a: 1\nb: *c":                 "line 2",
	"a: 1\nb: 060": "line 2: 060 is ambiguous, because a leading zero can mean octal; " +
		"write 60, or 0o60",
	"mode: &m 0644\nreplicas: *m":        "0644 is ambiguous",
	"{path: /spec/replicas, value: 010}": "010 is ambiguous",
	"a: .inf":                            "line 1: JSON has no number",
	"a: !!int b":                         "line 1",
	"a: {{ .Values.a }}":                 "render it first",
	"<<: 1":                              "takes a mapping",
	"a: &a [*a]":                         "depth",
	"a: &a {<<: *a}":                     "depth",
	"%YAML 2.0\n---\na: 1":               "line 1",
	"a: caf\xe9":                         "UTF-8",
}

func TestYAMLMeansWhatItDoesToKubectl(t *testing.T) {
	for _, text := range asKubectl {
		want, err := kubectl.YAMLToJSONStrict([]byte(strings.TrimSuffix(text, "\n") + "\n"))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Request.File([]byte(text), YAML); !bytes.Equal(got, want) {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAccepted(t *testing.T) {
	for text, want := range accepted {
		if got, err := Request.File([]byte(text), Undeclared); err != nil || string(got) != want {
			t.Errorf("%.80q gives %.80s, %v; want %.80s", text, got, err, want)
		}
	}
}

func TestRefused(t *testing.T) {
	for text, want := range refused {
		if got, err := Request.File([]byte(text), Undeclared); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	limits := Limits{MiB: 1, Values: 20}
	for text, tooLarge := range map[string]bool{
		`{"a": [` + strings.Repeat("1,", 17) + "1]}":                  false,
		`{"a": [` + strings.Repeat("1,", 18) + "1]}":                  true,
		strings.Repeat("- 1\n", 19):                                   false,
		strings.Repeat("- 1\n", 20):                                   true,
		"- &a [1, 2, 3, 4]\n" + strings.Repeat("- *a\n", 3):           true,
		"- &a " + strings.Repeat("x", 600_000) + "\n- *a":             true,
		"- &a " + strings.Repeat("x", 600_000) + "\n- *a : 1":         true,
		"- " + strings.Repeat("<", 200_000):                           true,
		"- [" + strings.Repeat(" ", 10_000) + strings.Repeat("?", 99): true,
	} {
		_, err := limits.File([]byte(text), Undeclared)
		if errors.Is(err, ErrTooLarge) != tooLarge || (err != nil) != tooLarge {
			t.Errorf("%.60q gives %v", text, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, text := range asKubectl {
		f.Add([]byte(text))
	}
	for _, cases := range []map[string]string{accepted, refused} {
		for text := range cases {
			f.Add([]byte(text[:min(len(text), 200)]))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, format := range []Format{Undeclared, JSON, YAML} {
			document, err := Request.File(content, format)
			if syntax, ok := errors.AsType[*SyntaxError](err); ok && (syntax.Line < 1 || len(err.Error()) > 1500) {
				t.Fatalf("the error is %q", err)
			}
			if err != nil || document == nil {
				continue
			}
			// Two keys with the tag !!binary can become one in JSON.
			if err := Request.CheckJSON(document); err != nil && !bytes.Contains(content, []byte("binary")) {
				t.Fatalf("the result %s is %v", document, err)
			}
			if !json.Valid(document) {
				t.Fatalf("the result %s is not JSON", document)
			}
			// Nothing after a mapping may be dropped.
			text, _ := Text(content)
			longer := string(text) + "\n---\nmore: 1\n"
			got, err := Request.Document([]byte(longer), format)
			if err == nil && bytes.HasPrefix(document, []byte("{")) {
				t.Fatalf("%q gives %s", longer, got)
			}
		}
	})
}
