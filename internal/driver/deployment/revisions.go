package deployment

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
)

// ListRevisions reads the Deployment's ReplicaSets.
func (objectType) ListRevisions(
	ctx context.Context, kube client.Reader, deployment workload.Object,
) ([]workload.Revision, error) {
	var sets appsv1.ReplicaSetList
	if err := read.Live(kube).ListOwned(ctx, &sets, deployment, deployment.Selector()); err != nil {
		return nil, err
	}
	var revisions []workload.Revision
	for i := range sets.Items {
		if set := &sets.Items[i]; read.OwnerOf(set) == deployment.GetUID() {
			revisions = append(revisions, workload.Revision{
				Number:    numberOf(set),
				Label:     read.RevisionLabel(set),
				Template:  withoutHash(set.Spec.Template),
				CreatedAt: set.CreationTimestamp.Time,
			})
		}
	}
	return revisions, nil
}

// GatherStable reads nothing more. Kubernetes does not record which revision was last complete, but at that time all
// pods were its own, so it is the one that has the oldest pod.
func (m *mechanism) GatherStable(_ context.Context, _ read.Source, isKnown bool) (workload.Stable, error) {
	s := m.snapshot
	var assumed *ownedSet
	var running []*ownedSet
	for _, set := range m.owned {
		isAssumed := hasTemplate(set.ReplicaSet, s.Previous)
		if isAssumed {
			assumed = set
		}
		isIntercepted := s.Hold != nil && set.side == &m.state.New
		if *set.Spec.Replicas > 0 && (isAssumed || !isIntercepted) {
			running = append(running, set)
		}
	}
	if !isKnown && m.returnsToRunning(assumed, running) {
		running = append(running, m.owned[m.arriving.UID])
	}
	stable := assumed
	if !isKnown && len(running) > 0 {
		stable = slices.MinFunc(running, byOldestPod)
	}
	found := workload.Stable{Mixed: slices.ContainsFunc(running, func(set *ownedSet) bool { return set != stable })}
	if stable == nil {
		return found, nil
	}
	found.Label = read.RevisionLabel(stable.ReplicaSet)
	found.Pods = stable.pods
	found.Ready = stable.ready
	if stable != assumed {
		// The template in place may have no pod yet, and counts as another revision all the same.
		found.Template = withoutHash(stable.Spec.Template)
		found.Mixed = true
	}
	return found, nil
}

// returnsToRunning reports whether an intercepted template is that of an earlier revision that has kept a pod, as when
// someone undoes an update that is stuck. The pod that the interception itself starts is too young for that.
func (m *mechanism) returnsToRunning(assumed *ownedSet, others []*ownedSet) bool {
	if m.arriving == nil || assumed == nil {
		return false
	}
	set := m.owned[m.arriving.UID]
	hasKeptAPod := set.pods > 0 && set.oldestPod.Before(assumed.CreationTimestamp.Time)
	return hasKeptAPod && *set.Spec.Replicas > 0 && !slices.Contains(others, set)
}

// byOldestPod puts a ReplicaSet without pods last. Pod times are whole seconds, so the revisions' numbers break a tie.
func byOldestPod(a, b *ownedSet) int {
	return cmp.Or(
		cmp.Compare(min(b.pods, 1), min(a.pods, 1)),
		a.oldestPod.Compare(b.oldestPod),
		cmp.Compare(numberOf(a.ReplicaSet), numberOf(b.ReplicaSet)),
		cmp.Compare(a.Name, b.Name),
	)
}

// numberOf returns 0 for a ReplicaSet that Kubernetes has yet to number.
func numberOf(set *appsv1.ReplicaSet) int64 {
	number, _ := strconv.ParseInt(set.Annotations[read.AnnotationRevision], 10, 64)
	return number
}
