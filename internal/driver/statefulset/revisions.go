package statefulset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
)

// ListRevisions reads the StatefulSet's ControllerRevisions.
func (objectType) ListRevisions(
	ctx context.Context, kube client.Reader, set workload.Object,
) ([]workload.Revision, error) {
	var list appsv1.ControllerRevisionList
	if err := read.Live(kube).ListOwned(ctx, &list, set, set.Selector()); err != nil {
		return nil, err
	}
	var revisions []workload.Revision
	for i := range list.Items {
		stored := &list.Items[i]
		if read.OwnerOf(stored) != set.GetUID() {
			continue
		}
		template, err := templateOf(stored)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, workload.Revision{
			Number:    stored.Revision,
			Label:     stored.Name,
			Template:  template,
			CreatedAt: stored.CreationTimestamp.Time,
		})
	}
	return revisions, nil
}

// GatherStable reads the stable revision's template, if that is not the one that the snapshot has assumed.
func (m *mechanism) GatherStable(ctx context.Context, from read.Source, isKnown bool) (workload.Stable, error) {
	assumed := m.set().Status.UpdateRevision
	if hold := m.snapshot.HoldInPlace(); hold != nil {
		assumed = hold.PreviousRevision
	}
	stable := workload.Stable{Label: assumed}
	if !m.state.Observed {
		return stable, nil
	}
	names := slices.Sorted(maps.Keys(m.running))
	if !isKnown && len(names) > 0 {
		stable.Label = m.lastComplete(names)
	}
	stable.Mixed = stable.Label != assumed ||
		slices.ContainsFunc(names, func(name string) bool { return name != assumed })
	if running := m.running[stable.Label]; running != nil {
		stable.Pods = running.pods
		stable.Ready = running.ready
	}
	// A pending hold has no name for its template if Kubernetes had yet to see that.
	if (stable.Label == assumed && assumed != "") || stable.Label == "" || from.Uncached == nil {
		return stable, nil
	}
	var stored appsv1.ControllerRevision
	err := from.Uncached.Get(ctx, client.ObjectKey{Namespace: m.set().Namespace, Name: stable.Label}, &stored)
	if apierrors.IsNotFound(err) {
		// Its template is lost, so there is only the assumed one to go back to.
		return workload.Stable{Label: cmp.Or(assumed, m.set().Status.CurrentRevision), Mixed: true}, nil
	}
	if err != nil {
		return stable, fmt.Errorf("reading its stable revision %s: %w", stable.Label, err)
	}
	stable.Template, err = templateOf(&stored)
	return stable, err
}

// lastComplete picks the stable revision among those that have pods. status.currentRevision names it, but Kubernetes
// does not move that on while a pod is unready. If it has no pod left, the oldest pod tells.
func (m *mechanism) lastComplete(names []string) string {
	if current := m.set().Status.CurrentRevision; slices.Contains(names, current) {
		return current
	}
	return slices.MinFunc(names, func(a, b string) int {
		return cmp.Or(m.running[a].oldestPod.Compare(m.running[b].oldestPod), cmp.Compare(a, b))
	})
}

// templateOf reads a revision, which is a patch that replaces a StatefulSet's template.
func templateOf(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	var patch appsv1.StatefulSet
	if err := json.Unmarshal(revision.Data.Raw, &patch); err != nil {
		return nil, fmt.Errorf("ControllerRevision %s: %w", revision.Name, err)
	}
	return &patch.Spec.Template, nil
}
