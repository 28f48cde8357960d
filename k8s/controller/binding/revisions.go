package binding

import (
	"context"
	"encoding/json"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const revisionsKept = 512

// revisions reads ControllerRevisions, which never change. They are not watched: every StatefulSet has ten.
type revisions struct {
	cache, kube client.Reader
	byName      *lru.Cache[client.ObjectKey, *plan.Revision]
}

func newRevisions(cache, kube client.Reader) *revisions {
	byName, _ := lru.New[client.ObjectKey, *plan.Revision](revisionsKept) // It fails only for a size below 1.
	return &revisions{cache: cache, kube: kube, byName: byName}
}

func (r *revisions) get(ctx context.Context, b *v1alpha1.Binding) (*plan.Revision, error) {
	key := client.ObjectKey{Namespace: b.Namespace, Name: plan.RevisionName(b.Spec.Placement, b.Spec.Revision)}
	if revision, known := r.byName.Get(key); known {
		return revision, nil
	}
	// The placement itself mostly has it.
	var p v1alpha1.Placement
	_ = r.cache.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: b.Spec.Placement}, &p)
	revision := plan.NewRevision(&p.Spec.PlacementContent)
	if revision.Hash != b.Spec.Revision {
		var stored appsv1.ControllerRevision
		var content v1alpha1.PlacementContent
		if err := r.kube.Get(ctx, key, &stored); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		_ = json.Unmarshal(stored.Data.Raw, &content) // The hash shows whether it is whole.
		revision = plan.NewRevision(&content)
	}
	if revision.Hash != b.Spec.Revision {
		return nil, &plan.Obstacle{
			Reason: plan.ReasonInvalid,
			Message: fmt.Sprintf(
				"ControllerRevision %s is gone or damaged, so nothing is applied until the next revision.",
				key.Name,
			),
		}
	}
	r.byName.Add(key, revision)
	return revision, nil
}
