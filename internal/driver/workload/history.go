package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
)

// Running has each revision that has pods, by the value of their revision label.
type Running map[string]RunningRevision

// RunningRevision is what the pods of one revision show.
type RunningRevision struct {
	Pods, Ready int32
	// OldestPod is when the first of them came to run it.
	OldestPod time.Time
}

// Count adds a pod, which has had its revision since the given time.
func (r Running) Count(revision string, since time.Time, ready bool) {
	running := r[revision]
	if running.Pods == 0 || since.Before(running.OldestPod) {
		running.OldestPod = since
	}
	running.Pods++
	if ready {
		running.Ready++
	}
	r[revision] = running
}

// History is what a workload with ControllerRevisions shows of them. Each is given by its pods' label.
type History struct {
	Running Running
	// Update is the revision of the template in place, and Current the last that its controller saw complete, if known.
	Update, Current string
	// NameOf returns the name of a revision's ControllerRevision.
	NameOf func(label string) string
}

// GatherStableIn is Gatherer's GatherStable for such a workload. It reads the stable revision's template, if that is
// not the one that the snapshot has assumed.
func (s *Snapshot) GatherStableIn(ctx context.Context, from read.Source, h History, isKnown bool) (Stable, error) {
	assumed := h.Update
	if hold := s.HoldInPlace(); hold != nil {
		assumed = hold.PreviousRevision
	}
	stable := Stable{Label: assumed}
	if !s.mechanism.IsObserved() {
		return stable, nil
	}
	labels := slices.Sorted(maps.Keys(h.Running))
	if !isKnown && len(labels) > 0 {
		stable.Label = h.lastComplete(labels)
	}
	stable.Mixed = stable.Label != assumed ||
		slices.ContainsFunc(labels, func(label string) bool { return label != assumed })
	stable.Pods = h.Running[stable.Label].Pods
	stable.Ready = h.Running[stable.Label].Ready
	// A pending hold has no name for its template if Kubernetes had yet to see that.
	if (stable.Label == assumed && assumed != "") || stable.Label == "" || from.Uncached == nil {
		return stable, nil
	}
	var stored appsv1.ControllerRevision
	key := client.ObjectKey{Namespace: s.Object.GetNamespace(), Name: h.NameOf(stable.Label)}
	err := from.Uncached.Get(ctx, key, &stored)
	if apierrors.IsNotFound(err) {
		// Its template is lost, so there is only the assumed one to go back to.
		return Stable{Label: cmp.Or(assumed, h.Current), Mixed: true}, nil
	}
	if err != nil {
		return stable, fmt.Errorf("reading its stable revision %s: %w", stable.Label, err)
	}
	stable.Template, err = TemplateOf(&stored)
	return stable, err
}

// lastComplete picks the stable revision among those that have pods. Current names it, but a controller may not move
// that on while a pod is unready. If it has no pod left, the oldest pod tells.
func (h History) lastComplete(labels []string) string {
	if slices.Contains(labels, h.Current) {
		return h.Current
	}
	return slices.MinFunc(labels, func(a, b string) int {
		return cmp.Or(h.Running[a].OldestPod.Compare(h.Running[b].OldestPod), cmp.Compare(a, b))
	})
}
