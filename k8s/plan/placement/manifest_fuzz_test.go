package placement

import (
	"encoding/json"
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func FuzzManifests(f *testing.F) {
	const config = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "labels": {"a": "b"}}, ` +
		`"data": {"k": "v"}}`
	const deployment = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "namespace": "shop"},
		"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:v1"}]}}}, "status": {}}`
	overridden := func(operation string) string {
		return `{"manifests": [` + deployment + `, ` + config + `], ` +
			`"overrides": [{"target": {"kind": "ConfigMap", "name": "a"}, "patch": [` + operation + `]}]}`
	}
	f.Add(overridden(`{"op": "replace", "path": "/data/k", "value": "w"}`))
	f.Add(overridden(`{"op": "replace", "path": "/metadata", "value": {"name": "a", "namespace": "other"}}`))
	f.Add(overridden(`{"op": "move", "from": "/kind", "path": "/data/kind"}`))
	f.Add(overridden(`{"op": "copy", "from": "/data", "path": "/data/again"}, ` +
		`{"op": "test", "path": "/data/x", "value": [null]}`))
	f.Add(`{"manifests": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}, "text", null, []]}`)

	f.Fuzz(func(t *testing.T, text string) {
		var spec v1alpha1.PlacementSpec
		if json.Unmarshal([]byte(text), &spec) != nil || len(Validate(&spec, "shop")) > 0 {
			return
		}
		revision := NewRevision(&spec.PlacementContent)
		if again := NewRevision(revision.Content); again.Hash != revision.Hash {
			t.Fatalf("the revision %s is %s once it has been stored", revision.Hash, again.Hash)
		}
		if objects, err := revision.Render("shop", nil); err != nil || len(objects) != len(spec.Manifests) {
			t.Fatalf("%d valid manifests give %d objects: %v", len(spec.Manifests), len(objects), err)
		}
		// An override may fail, but cannot make what a manifest may not be.
		objects, _ := revision.Render("shop", revision.For(&v1alpha1.Cluster{}).Overrides)
		for _, object := range objects {
			kind := object.GroupVersionKind()
			forbidden := kind.Group == "rbac.authorization.k8s.io" || (kind.Group == "" && kind.Kind == "Secret")
			if forbidden || object.GetNamespace() != "shop" || object.GetName() == "" {
				t.Fatalf("%v would be placed", object)
			}
		}
	})
}
