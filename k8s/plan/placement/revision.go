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
		snapshot.Manifests[i] = runtime.RawExtension{Raw: encode(tidy(parse(manifest.Raw)).Object)}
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
	assignment, has := v1alpha1.Assignment{Revision: r.Hash}, labels.Set(cluster.SelectableLabels())
	for i, selector := range r.selectors {
		if selector.Matches(has) {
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
		if err := check(objects[i], namespace); err != nil {
			return nil, fmt.Errorf("manifests[%d]: %w", i, err)
		}
	}
	for _, i := range overrides {
		if i < 0 || int(i) >= len(r.Content.Overrides) {
			return nil, fmt.Errorf("the revision has no overrides[%d]", i)
		}
		override := &r.Content.Overrides[i]
		at, err := find(objects, override.Target)
		if err == nil {
			objects[at], err = patched(objects[at], override.Patch, namespace)
		}
		if err != nil {
			return nil, fmt.Errorf("overrides[%d] of %s %s: %w", i, override.Target.Kind, override.Target.Name, err)
		}
	}
	for _, object := range objects {
		tidy(object).SetNamespace(namespace)
	}
	// New pods must find their ConfigMaps and their account.
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return rank(podSpecOf(a) != nil) - rank(podSpecOf(b) != nil)
	})
	return objects, nil
}

func patched(
	object *unstructured.Unstructured,
	operations []v1alpha1.PatchOperation,
	namespace string,
) (*unstructured.Unstructured, error) {
	patch, err := jsonpatch.DecodePatch(encode(operations))
	if err != nil {
		return nil, errors.New("it is not a JSON patch") // The library's error quotes values.
	}
	text, err := patch.ApplyWithOptions(
		encode(object.Object),
		&jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: copyLimit},
	)
	if err != nil {
		return nil, err
	}
	switch result := parse(text); {
	case len(text) > 2*copyLimit:
		return nil, errors.New("the result is over 2 MiB")
	case NameOf(result) != NameOf(object):
		return nil, errors.New("an override cannot change apiVersion, kind or metadata.name")
	default:
		return result, check(result, namespace)
	}
}

// rank sorts false before true.
func rank(is bool) int {
	if is {
		return 1
	}
	return 0
}
