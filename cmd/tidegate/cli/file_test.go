package cli

import (
	"encoding/json"
	"testing"

	"tidegate.dev/tidegate/internal/decode"
)

func FuzzParseFile(f *testing.F) {
	const rollout = "apiVersion: tidegate.dev/v1alpha1\nkind: Rollout\nspec: {images: {app: 'web:v2'}}\n"
	for _, seed := range []string{
		rollout,
		rollout + "metadata: {name: r, namespace: shop, labels: {a: b}}",
		rollout + "metadata: {name: 20250101, namespace: [a]}",
		rollout + "batches: []",
		`{"apiVersion": {}, "kind": [], "metadata": 1}`,
		"\ufeffbatches:\r\n- replicas: 1\r\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := parseFile(content, decode.Undeclared, "Rollout")
		if err != nil {
			return
		}
		if _, err := json.Marshal(file.spec); err != nil || file.spec == nil {
			t.Fatalf("the spec %v cannot be sent: %v", file.spec, err)
		}
		// Whatever the file says of the object's identity has been taken.
		text, _ := decode.Request.File(content, decode.Undeclared)
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(text, &fields); err != nil {
			t.Fatal(err)
		}
		var metadata struct{ Name, Namespace string }
		var version string
		for name, into := range map[string]any{"metadata": &metadata, "apiVersion": &version} {
			if err := json.Unmarshal(fields[name], into); err != nil && fields[name] != nil {
				t.Fatalf("%s has passed: %v", name, err)
			}
		}
		if metadata.Name != file.name || metadata.Namespace != file.namespace ||
			(version != "" && version != apiVersion) {
			t.Fatalf("%s gives %+v", text, file)
		}
	})
}
