package placement

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestWhatHoldsDataIsKeptUnlessItAsksToBeDeleted(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, annotation string
		want                         Removal
	}{
		{"v1", "PersistentVolumeClaim", "", RemovalKeep},
		{"v1", "PersistentVolumeClaim", "Delete", RemovalDelete},
		{"v1", "PersistentVolumeClaim", "delete", RemovalKeep},
		{"snapshot.storage.k8s.io/v1", "VolumeSnapshot", "", RemovalKeep},
		{"groupsnapshot.storage.k8s.io/v1beta1", "VolumeGroupSnapshot", "", RemovalKeep},
		{"v1", "ConfigMap", "", RemovalDelete},
		{"v1", "ConfigMap", "Keep", RemovalKeep},
		{"apps/v1", "StatefulSet", "", RemovalDelete},
		{"networking.k8s.io/v1", "Ingress", "", RemovalDelete},
		{"db.example.com/v1", "Database", "", RemovalKeepIfItOwnsClaims},
		{"db.example.com/v1", "Database", "Delete", RemovalDelete},
	} {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": c.apiVersion, "kind": c.kind}}
		if c.annotation != "" {
			object.SetAnnotations(map[string]string{v1alpha1.AnnotationOnRemoval: c.annotation})
		}
		if got := RemovalOf(object); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAMisspeltRemovalIsRefused(t *testing.T) {
	const manifests = "manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {%s: keep}}}]"
	errs := Validate(specOf(t, fmt.Sprintf(manifests, v1alpha1.AnnotationOnRemoval)), "shop")
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), "must be Keep or Delete") {
		t.Errorf("got %v", errs)
	}
}

func TestABindingSaysWhatIsKeptForLackOfARight(t *testing.T) {
	const note = "Kept in case of data, because the cluster's credential may not list PersistentVolumeClaims: Queue b."
	claim := v1alpha1.PlacedObject{Kind: "PersistentVolumeClaim", Name: "a"}
	queue := v1alpha1.PlacedObject{Kind: "Queue", Name: "b", Cause: CauseClaimsForbidden}
	for _, c := range []struct {
		kept     []v1alpha1.PlacedObject
		obstacle *Obstacle
		want     string
	}{
		{[]v1alpha1.PlacedObject{claim}, nil, ""},
		{[]v1alpha1.PlacedObject{claim, queue}, nil, note},
		{[]v1alpha1.PlacedObject{queue}, &Obstacle{Reason: ReasonWithdrawn, Message: "Removed."}, "Removed. " + note},
		{[]v1alpha1.PlacedObject{queue}, &Obstacle{Reason: ReasonStarting, Message: "Not ready."}, "Not ready."},
	} {
		b := &v1alpha1.Binding{Status: v1alpha1.BindingStatus{Kept: c.kept}}
		Report(b, c.obstacle, time.Unix(0, 0))
		if got := HealthOf(b).Message; got != c.want {
			t.Errorf("%v: got %q, want %q", c.kept, got, c.want)
		}
	}
}
