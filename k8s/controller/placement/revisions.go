package placement

import (
	"context"
	"encoding/json"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/revisions"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// archive keeps a ControllerRevision for as long as a cluster may need it. It remembers the
// names that each placement has, so that it asks kube-apiserver only when those change.
type archive struct{ sync.Map }

func (r *archive) known(fleet *plan.Fleet) sets.Set[string] {
	stored, _ := r.Load(client.ObjectKeyFromObject(fleet))
	if names, ok := stored.(sets.Set[string]); ok && names.Has(string(fleet.UID)) {
		return names
	}
	return nil
}

// needed has the placement's UID too, which tells it from an earlier one of the same name.
func needed(fleet *plan.Fleet) sets.Set[string] {
	names := sets.New(string(fleet.UID))
	for _, revision := range fleet.Revisions() {
		names.Insert(plan.RevisionName(fleet.Name, revision.Hash))
	}
	for i := range fleet.Bindings {
		for _, hash := range []string{fleet.Bindings[i].Spec.Revision, fleet.Bindings[i].Status.Sent.Revision} {
			if hash != "" {
				names.Insert(plan.RevisionName(fleet.Name, hash))
			}
		}
	}
	return names
}

func (r *archive) inStep(fleet *plan.Fleet) bool { return r.known(fleet).Equal(needed(fleet)) }

// store comes before any binding names a revision.
func (r *archive) store(ctx context.Context, kube client.Client, fleet *plan.Fleet) error {
	for _, revision := range fleet.Revisions() {
		stored := &appsv1.ControllerRevision{Revision: fleet.Generation, ObjectMeta: metav1.ObjectMeta{
			Namespace:       fleet.Namespace,
			Name:            plan.RevisionName(fleet.Name, revision.Hash),
			Labels:          map[string]string{v1alpha1.LabelPlacement: fleet.Name},
			OwnerReferences: fleet.Owner(),
		}}
		if r.known(fleet).Has(stored.Name) {
			continue
		}
		stored.Data.Raw, _ = json.Marshal(revision.Content) // It has come from JSON.
		if err := revisions.Keep(ctx, kube, stored); err != nil {
			return err
		}
	}
	return nil
}

// sweep needs a fleet that was read from kube-apiserver.
func (r *archive) sweep(ctx context.Context, kube client.Client, fleet *plan.Fleet) error {
	keep := needed(fleet)
	if known := r.known(fleet); known == nil || !keep.IsSuperset(known) {
		if err := revisions.Prune(
			ctx,
			kube,
			fleet,
			v1alpha1.LabelPlacement,
			func(stored *appsv1.ControllerRevision) bool { return keep.Has(stored.Name) },
		); err != nil {
			return err
		}
	}
	r.Store(client.ObjectKeyFromObject(fleet), keep)
	return nil
}
