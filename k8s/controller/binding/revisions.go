package binding

import (
	"context"
	"encoding/json"

	lru "github.com/hashicorp/golang-lru/v2"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const revisionsCached = 512

// revisionCache reads ControllerRevisions, which never change. They are not watched: every StatefulSet has ten.
type revisionCache struct {
	cache, kube client.Reader
	byName      *lru.Cache[client.ObjectKey, *plan.Revision]
}

func newRevisionCache(cache, kube client.Reader) *revisionCache {
	byName, _ := lru.New[client.ObjectKey, *plan.Revision](revisionsCached) // It fails only for a size below 1.
	return &revisionCache{cache: cache, kube: kube, byName: byName}
}

// get returns the revision that a binding names, or nil if that is gone or damaged.
func (r *revisionCache) get(ctx context.Context, b *v1alpha1.Binding) (*plan.Revision, error) {
	key := client.ObjectKey{Namespace: b.Namespace, Name: plan.RevisionName(b.Spec.Placement, b.Spec.Revision)}
	if revision, known := r.byName.Get(key); known {
		return revision, nil
	}

	// Mostly it is the placement's present content, which costs no request. Any failure shows in the hash.
	var p v1alpha1.Placement
	_ = r.cache.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: b.Spec.Placement}, &p)
	revision := plan.NewRevision(&p.Spec.PlacementContent)
	if revision.Hash != b.Spec.Revision {
		var stored appsv1.ControllerRevision
		if err := r.kube.Get(ctx, key, &stored); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		var content v1alpha1.PlacementContent
		_ = json.Unmarshal(stored.Data.Raw, &content) // The hash shows whether it is whole.
		revision = plan.NewRevision(&content)
	}
	if revision.Hash != b.Spec.Revision {
		return nil, nil
	}
	r.byName.Add(key, revision)
	return revision, nil
}
