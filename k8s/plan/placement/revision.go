package placement

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// copyLimit keeps a patch that copies a field into itself, again and again, from filling the memory.
const copyLimit = 1 << 20

// Revision is manifests and overrides as one snapshot. It is never changed.
type Revision struct {
	Hash    string
	Content *v1alpha1.PlacementContent

	selectors []labels.Selector
}

// NewRevision returns the snapshot of a placement's content.
func NewRevision(content *v1alpha1.PlacementContent) *Revision {
	snapshot := content.DeepCopy()
	for i, manifest := range snapshot.Manifests {
		object := parse(manifest.Raw)
		dropServerFields(object)
		snapshot.Manifests[i] = runtime.RawExtension{Raw: encode(object.Object)}
	}
	r := &Revision{Hash: Hash(snapshot), Content: snapshot}
	for _, override := range snapshot.Overrides {
		r.selectors = append(r.selectors, selectorOf(override.ClusterSelector))
	}
	return r
}

// Hash is stored in bindings, so it depends only on the JSON with its keys sorted. Unlike
// revision.Hash it keeps empty values: in a manifest, `emptyDir: {}` says something.
func Hash(value any) string {
	var tree any
	_ = json.Unmarshal(encode(value), &tree)
	sum := sha256.Sum256(encode(tree))
	return hex.EncodeToString(sum[:8])
}

func encode(value any) []byte {
	text, _ := json.Marshal(value) // Every value here has come from JSON.
	return text
}

// For returns what a cluster gets of the revision.
func (r *Revision) For(cluster *v1alpha1.Cluster) v1alpha1.Assignment {
	assignment := v1alpha1.Assignment{Revision: r.Hash}
	clusterLabels := labels.Set(cluster.SelectableLabels())
	for i, selector := range r.selectors {
		if selector.Matches(clusterLabels) {
			assignment.Overrides = append(assignment.Overrides, int32(i))
		}
	}
	return assignment
}

func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	if selector == nil {
		return labels.Everything()
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// Render returns the objects with the overrides applied: all of them, or an error. It checks each
// result, because a revision may have been stored by anyone with rights in the namespace.
func (r *Revision) Render(namespace string, overrides []int32) ([]*unstructured.Unstructured, error) {
	objects := make([]*unstructured.Unstructured, len(r.Content.Manifests))
	for i, manifest := range r.Content.Manifests {
		objects[i] = parse(manifest.Raw)
		if err := checkManifest(objects[i], namespace); err != nil {
			return nil, fmt.Errorf("manifests[%d]: %w", i, err)
		}
	}
	for _, i := range overrides {
		if i < 0 || int(i) >= len(r.Content.Overrides) {
			return nil, fmt.Errorf("the revision has no overrides[%d]", i)
		}
		override := &r.Content.Overrides[i]
		if err := applyOverride(objects, override, namespace); err != nil {
			return nil, fmt.Errorf("overrides[%d] of %s %s: %w", i, override.Target.Kind, override.Target.Name, err)
		}
	}
	for _, object := range objects {
		dropServerFields(object)
		object.SetNamespace(namespace)
	}
	// Workloads go last, so that new pods find their ConfigMaps and their ServiceAccount.
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return trueLast(podSpecOf(a) != nil, podSpecOf(b) != nil)
	})
	return objects, nil
}

// applyOverride replaces the override's target among the objects with its patched form.
func applyOverride(objects []*unstructured.Unstructured, override *v1alpha1.Override, namespace string) error {
	i, err := findTarget(objects, override.Target)
	if err != nil {
		return err
	}
	patch, err := jsonpatch.DecodePatch(encode(override.Patch))
	if err != nil {
		return errors.New("it is not a JSON patch") // The library's error quotes values.
	}
	options := &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: copyLimit}
	text, err := patch.ApplyWithOptions(encode(objects[i].Object), options)
	if err != nil {
		return err
	}
	if len(text) > 2*copyLimit {
		return errors.New("the result is over 2 MiB")
	}
	patched := parse(text)
	if NameOf(patched) != NameOf(objects[i]) {
		return errors.New("an override cannot change apiVersion, kind or metadata.name")
	}
	objects[i] = patched
	return checkManifest(patched, namespace)
}
