package placement

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

// dataKinds are those whose deletion can delete stored data.
var dataKinds = []schema.GroupKind{
	{Kind: "PersistentVolumeClaim"},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"},
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshot"},
}

// CauseClaimsForbidden marks a custom resource that is kept because the cluster's credential may not list
// PersistentVolumeClaims, so that nobody knows whether it owns one.
const CauseClaimsForbidden = "ClaimsForbidden"

// Removal is what becomes of an object in a member that the placement no longer wants there.
type Removal int

// The removals.
const (
	RemovalDelete Removal = iota
	RemovalKeep
	// RemovalKeepIfItOwnsClaims is for a custom resource, such as an operator's database, whose claims
	// Kubernetes would delete with it.
	RemovalKeepIfItOwnsClaims
)

// RemovalOf judges the object as the member has it. A misspelt annotation keeps it, since that can be mended.
func RemovalOf(live *unstructured.Unstructured) Removal {
	kind := live.GroupVersionKind().GroupKind()
	asked, annotated := live.GetAnnotations()[v1alpha1.AnnotationOnRemoval]
	switch {
	case asked == v1alpha1.OnRemovalDelete:
		return RemovalDelete
	case annotated || slices.Contains(dataKinds, kind):
		return RemovalKeep
	case strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io"):
		return RemovalKeepIfItOwnsClaims
	}
	return RemovalDelete
}

// explainKept names the objects that are kept only for lack of a right. It is empty if there are none.
func explainKept(kept []v1alpha1.PlacedObject) string {
	var unchecked []string
	for _, object := range kept {
		if object.Cause == CauseClaimsForbidden {
			unchecked = append(unchecked, object.String())
		}
	}
	if len(unchecked) == 0 {
		return ""
	}
	return fmt.Sprintf("Kept in case of data, because the cluster's credential may not list "+
		"PersistentVolumeClaims: %s.", names.Of(unchecked...))
}

// checkRemoval refuses a misspelt annotation in a manifest.
func checkRemoval(object *unstructured.Unstructured) error {
	asked, annotated := object.GetAnnotations()[v1alpha1.AnnotationOnRemoval]
	if annotated && asked != v1alpha1.OnRemovalKeep && asked != v1alpha1.OnRemovalDelete {
		return fmt.Errorf("the annotation %s must be %s or %s",
			v1alpha1.AnnotationOnRemoval, v1alpha1.OnRemovalKeep, v1alpha1.OnRemovalDelete)
	}
	return nil
}

// onlyListsKept is true for a cluster that has been emptied but for what is kept. Its binding stays as the
// record of that, and plays no part in the placement's budgets or status.
func (f *Fleet) onlyListsKept(c *candidate) bool {
	if c.chosen || f.DeletionTimestamp != nil || !c.cluster.Admits(f.Namespace) {
		return false
	}
	return c.isEmpty() && len(c.stored.Status.Kept) > 0 && c.stored.DeletionTimestamp == nil
}
