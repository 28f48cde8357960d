package view

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Pool shows a pool. Its status has every count, because few pods stand by and they seldom change.
func Pool(pool *v1alpha1.StandbyPool) *store.StandbyPool {
	return &store.StandbyPool{
		Namespace:       pool.Namespace,
		Name:            pool.Name,
		UID:             string(pool.UID),
		ResourceVersion: pool.ResourceVersion,
		Generation:      pool.Generation,
		Target:          targetOf(pool.Spec.Target),
		Replicas:        pool.Spec.Replicas,
		Standby:         pool.Status.Standby,
		Ready:           pool.Status.Ready,
		Failing:         pool.Status.Failing,
		Cause:           pool.Status.Cause,
		Promoted:        pool.Status.Promoted,
		ColdStarts:      pool.Status.ColdStarts,
		Conditions:      conditionsAt(pool.Status.Conditions, pool.Generation),
		CreatedAt:       pool.CreationTimestamp.UTC(),
	}
}
