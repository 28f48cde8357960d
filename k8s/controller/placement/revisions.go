package placement

import (
	"context"
	"encoding/json"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/revisions"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// neededRevisions names the ControllerRevisions that a cluster may be given, has been given, or may still run.
func neededRevisions(fleet *plan.Fleet) sets.Set[string] {
	names := sets.New[string]()
	for _, revision := range fleet.Revisions() {
		names.Insert(plan.RevisionName(fleet.Name, revision.Hash))
	}
	for i := range fleet.Bindings {
		b := &fleet.Bindings[i]
		for _, hash := range []string{b.Spec.Revision, b.Status.Sent.Revision} {
			if hash != "" {
				names.Insert(plan.RevisionName(fleet.Name, hash))
			}
		}
	}
	return names
}

// revisionStore keeps a ControllerRevision for as long as a cluster may need it. It remembers the
// names that each placement has, so that it asks kube-apiserver only when those change.
type revisionStore struct {
	// byPlacement has a storedRevisions for each placement's key.
	byPlacement sync.Map
}

type storedRevisions struct {
	// owner tells the placement from an earlier one of the same name.
	owner types.UID
	names sets.Set[string]
}

// stored returns the names of a placement's ControllerRevisions, or nil if they are not known.
func (r *revisionStore) stored(fleet *plan.Fleet) sets.Set[string] {
	value, _ := r.byPlacement.Load(client.ObjectKeyFromObject(fleet))
	if known, ok := value.(storedRevisions); ok && known.owner == fleet.UID {
		return known.names
	}
	return nil
}

func (r *revisionStore) forget(placement types.NamespacedName) { r.byPlacement.Delete(placement) }

// create stores the revisions that a binding may be given now. It must come before any binding names one.
func (r *revisionStore) create(ctx context.Context, kube client.Client, fleet *plan.Fleet) error {
	if fleet.DeletionTimestamp != nil {
		return nil
	}
	for _, revision := range fleet.Revisions() {
		name := plan.RevisionName(fleet.Name, revision.Hash)
		if r.stored(fleet).Has(name) {
			continue
		}
		wanted := &appsv1.ControllerRevision{Revision: fleet.Generation, ObjectMeta: metav1.ObjectMeta{
			Namespace:       fleet.Namespace,
			Name:            name,
			Labels:          map[string]string{v1alpha1.LabelPlacement: fleet.Name},
			OwnerReferences: fleet.Owner(),
		}}
		wanted.Data.Raw, _ = json.Marshal(revision.Content) // It has come from JSON.
		if err := revisions.Keep(ctx, kube, wanted); err != nil {
			return err
		}
	}
	return nil
}

// prune deletes the revisions that are no longer needed. The fleet must have been read from kube-apiserver.
func (r *revisionStore) prune(ctx context.Context, kube client.Client, fleet *plan.Fleet) error {
	needed := neededRevisions(fleet)
	stored := r.stored(fleet)
	if stored == nil || !needed.IsSuperset(stored) {
		isNeeded := func(revision *appsv1.ControllerRevision) bool { return needed.Has(revision.Name) }
		if err := revisions.Prune(ctx, kube, fleet, v1alpha1.LabelPlacement, isNeeded); err != nil {
			return err
		}
	}
	r.byPlacement.Store(client.ObjectKeyFromObject(fleet), storedRevisions{owner: fleet.UID, names: needed})
	return nil
}
