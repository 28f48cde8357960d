package sidecarset

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/revisions"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	labelSet      = "tidegate.dev/sidecar-set"
	keptRevisions = 10
)

// acceptSpec judges a spec that the status does not know yet, and puts the verdict into the status.
func (r *reconciler) acceptSpec(ctx context.Context, set *v1alpha1.SidecarSet) error {
	status := &set.Status
	if status.ObservedGeneration == set.Generation {
		if status.Refusal == "" && status.AcceptedSettings == nil {
			r.accept(ctx, set) // An earlier release accepted this spec, and recorded less of it.
		}
		return nil
	}

	refusal, err := sidecars.Check(ctx, r.kube, set, r.systemNamespace)
	if err != nil {
		return err
	}
	if refusal != nil {
		status.Refusal = refusal.Fields
		status.ObservedGeneration = set.Generation
	} else {
		r.accept(ctx, set)
	}
	// The webhook is registered before the stored status says that the spec was seen, so a pod that is created after
	// that gets its sidecars.
	return r.register(ctx)
}

func (r *reconciler) accept(ctx context.Context, set *v1alpha1.SidecarSet) {
	sidecar.Accept(set)
	earlier, err := r.keepRevision(ctx, set)
	if err != nil {
		log.FromContext(ctx).Error(err, "The revision is not kept")
	}
	set.Status.EarlierShapes = sidecar.EarlierShapes(sidecar.Stable(set), earlier, set.Status.EarlierShapes)
}

// keepRevision stores the accepted template for people to look up, and returns the earlier ones, newest first.
// Those only explain why a pod needs recreating: no decision rests on them.
func (r *reconciler) keepRevision(ctx context.Context, set *v1alpha1.SidecarSet) ([]*sidecar.Revision, error) {
	newest := &appsv1.ControllerRevision{
		Data:     *set.Status.Accepted,
		Revision: set.Generation,
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace,
			Name:      sidecar.NewSet(set).RevisionName(set.Status.Revision),
			Labels:    map[string]string{labelSet: set.Name},
			OwnerReferences: []metav1.OwnerReference{
				{
					APIVersion: v1alpha1.GroupVersion.String(),
					Kind:       string(v1alpha1.KindSidecarSet),
					Name:       set.Name,
					UID:        set.UID,
				},
			},
		},
	}
	var earlier []*sidecar.Revision
	others := 0
	keep := func(stored *appsv1.ControllerRevision) bool {
		if stored.Name == newest.Name {
			return others == 0 // A template that has come back is stored anew, or it would pass for an old one.
		}
		var template v1alpha1.SidecarTemplate
		if err := json.Unmarshal(stored.Data.Raw, &template); err == nil {
			earlier = append(earlier, sidecar.NewRevision(&template))
		}
		others++
		return others < keptRevisions
	}
	if err := revisions.Prune(ctx, r.kube, set, labelSet, keep); err != nil {
		return earlier, err
	}
	return earlier, revisions.Keep(ctx, r.kube, newest)
}
