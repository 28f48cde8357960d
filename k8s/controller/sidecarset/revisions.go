package sidecarset

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/revisions"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	labelSet      = "tidegate.dev/sidecar-set"
	keptRevisions = 10
)

// keepRevision stores the accepted template for people to look up, and returns the earlier ones, newest first.
// Those only explain why a pod needs recreating: no decision rests on them.
func (c *reconciler) keepRevision(ctx context.Context, set *v1alpha1.SidecarSet) ([]*sidecar.Revision, error) {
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
	err := revisions.Prune(ctx, c.kube, set, labelSet, func(stored *appsv1.ControllerRevision) bool {
		if stored.Name == newest.Name {
			return others == 0 // A template that has come back is stored anew, or it would pass for an old one.
		}
		var template v1alpha1.SidecarTemplate
		if json.Unmarshal(stored.Data.Raw, &template) == nil {
			earlier = append(earlier, sidecar.NewRevision(&template))
		}
		others++
		return others < keptRevisions
	})
	if err != nil {
		return earlier, err
	}
	return earlier, revisions.Keep(ctx, c.kube, newest)
}
