package checks

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// valuesOf returns what a check's variables stand for. Target may be nil.
//
// The revisions are read off the pods, since those are what the metrics are of. The claim only helps out where the
// pods cannot tell: when no stable one is left, or when those of a superseded rollout are among them.
func valuesOf(rollout *v1alpha1.Rollout, target driver.Snapshot) check.Values {
	values := check.Values{Namespace: rollout.Namespace, Rollout: rollout.Name, Target: rollout.Spec.Target}
	if claim := rollout.Status.Claim; claim != nil {
		values.StableRevision = claim.StableRevision
	}
	if facts, _ := kind.Of(rollout.Spec.Target.Kind); target == nil || !facts.Workload {
		return values
	}
	updated, outdated := sets.New[string](), sets.New[string]()
	for _, pod := range target.Pods() {
		switch {
		case !podinfo.Active(pod.Object):
		case pod.Updated:
			updated.Insert(pod.Revision)
		default:
			outdated.Insert(pod.Revision)
		}
	}
	values.NewRevision = sole(updated)
	if target.Observe().Strays == 0 {
		values.StableRevision = cmp.Or(sole(outdated), values.StableRevision)
	}
	return values
}

// sole returns "" unless there is exactly one revision.
func sole(revisions sets.Set[string]) string {
	if revisions.Len() != 1 {
		return ""
	}
	return revisions.UnsortedList()[0]
}
