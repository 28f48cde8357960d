package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// heldFleet returns three clusters that are available on the stable revision, under any hold annotation.
// The word STABLE in it stands for that revision's hash.
func heldFleet(t *testing.T, annotation string) *Fleet {
	p := &v1alpha1.Placement{Spec: *specOf(t, "manifests: ["+web+"]")}
	stable := NewRevision(&p.Spec.PlacementContent).Hash
	p.ObjectMeta = metav1.ObjectMeta{
		Namespace: "shop", Name: "web", UID: "p",
		Labels:      map[string]string{v1alpha1.LabelHold: "r"},
		Annotations: map[string]string{v1alpha1.AnnotationHold: strings.ReplaceAll(annotation, "STABLE", stable)},
	}
	fleet := NewFleet(p, time.Unix(0, 0))
	for i := range 3 {
		cluster := v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Namespaces: []string{"*"}}}
		cluster.Name = fmt.Sprint("c", i)
		b := v1alpha1.Binding{Spec: v1alpha1.BindingSpec{
			Placement: p.Name, Cluster: cluster.Name, State: v1alpha1.BindingBound,
			Assignment: v1alpha1.Assignment{Revision: stable},
		}}
		b.UID, b.OwnerReferences = "b", fleet.Owner()
		Send(&b)
		Report(&b, nil, fleet.Now)
		b.Status.Proven, b.Status.Objects = new(int64(1)), []v1alpha1.PlacedObject{{Name: "web"}}
		fleet.Clusters, fleet.Bindings = append(fleet.Clusters, cluster), append(fleet.Bindings, b)
	}
	return fleet
}

// Whatever the annotation says, no cluster is emptied and only images change. None changes at all
// unless the hold is this rollout's, is for this spec, and lets it.
func FuzzHold(f *testing.F) {
	const own = `{"rollout": "r", "stable": "STABLE", "images": {"Deployment/web/app": "web:v2"}`
	for _, seed := range []string{
		own + `, "replicas": 1, "size": 3}`,
		own + `, "whole": true, "maxUnavailable": "100%"}`,
		own + `, "whole": true, "frozen": true}`,
		own + `, "whole": true, "reverted": true}`,
		own + `, "replicas": -2147483648, "size": 3, "maxSurge": "x"}`,
		own + `, "replicas": 2147483647, "size": 3, "maxUnavailable": -1}`,
		own + `, "whole": true, "rollout": "other"}`,
		own + `, "whole": true, "stable": "0"}`,
		own + `, "whole": "yes"}`,
		`{"rollout": "r", "stable": "STABLE", "images": {"//": ""}, "whole": true}`,
		own, "null", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, annotation string) {
		fleet := heldFleet(t, annotation)
		step, hold := fleet.Plan(), fleet.Hold
		fleet.Observe(fleet.Newest().Hash, &rollout.Observation{})
		if len(step.Release) > 0 {
			t.Fatalf("%d bindings are released", len(step.Release))
		}
		if hold != nil && (hold.Rollout != "r" || hold.Stable != fleet.Stable.Hash) {
			t.Fatalf("another's hold is taken: %+v", hold)
		}
		if hold == nil || hold.Frozen || hold.Reverted {
			if len(step.Write) > 0 {
				t.Fatalf("%d clusters change", len(step.Write))
			}
			return
		}
		if !hold.Whole && len(step.Write) > max(0, int(hold.Replicas)) {
			t.Fatalf("%d clusters change, and %d may", len(step.Write), hold.Replicas)
		}
		for _, b := range step.Write {
			if b.Spec.State != v1alpha1.BindingBound || b.Spec.Revision != fleet.Next.Hash {
				t.Fatalf("a cluster gets %+v", b.Spec)
			}
		}
		stable := Images(fleet.Stable.Content)
		slots := slices.Sorted(maps.Keys(Images(fleet.Next.Content)))
		restored := NewRevision(WithImages(fleet.Next.Content, stable))
		if restored.Hash != fleet.Stable.Hash || len(slots) != len(stable) {
			t.Fatal("the hold changes more than images")
		}
	})
}
