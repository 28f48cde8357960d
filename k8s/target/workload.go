package target

import (
	"context"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// workload is what differs between the kinds that have a pod template.
type workload interface {
	// parts returns the object, which starts empty, and its shared fields.
	parts() parts
	clone() workload
	borrowed() borrowed
	// handBack restores each borrowed field that nobody else has changed.
	handBack(h *hold)

	// These three fill in w.pods and w.seen. begin returns the owners whose pods addPod must then be given.
	begin(ctx context.Context, source Source, w *heldWorkload) (owners []types.UID, err error)
	addPod(source Source, w *heldWorkload, pod *corev1.Pod)
	finish(ctx context.Context, source Source, w *heldWorkload)

	// unfit says why the workload cannot go in batches. It is empty if it can.
	unfit() string
	// take sets the borrowed fields so that a new template starts no pod.
	take(h *hold)
	// move plans an Advance, a Hold, a Withdraw or a Revert.
	move(w *heldWorkload, action rollout.Action) Write
	// tidy undoes what the borrowed fields have left in the dependents, once the given template is
	// in place. It returns nil if there is nothing.
	tidy(h *hold, inPlace *corev1.PodTemplateSpec) Write
}

type parts struct {
	object   client.Object
	meta     *metav1.ObjectMeta
	template *corev1.PodTemplateSpec
	selector *metav1.LabelSelector
}

// heldWorkload is a workload as one rollout sees it: before, while or after it holds it.
type heldWorkload struct {
	workload workload
	rollout  *v1alpha1.Rollout
	now      time.Time

	// hold is nil unless this rollout holds the workload.
	hold *hold
	// previous and next are nil where they cannot be known.
	previous, next *corev1.PodTemplateSpec
	pods           []member
	seen           rollout.Observation
	// found is false if the workload is gone.
	found bool
}

func (w *heldWorkload) Observe() *rollout.Observation { return &w.seen }

func (w *heldWorkload) load(ctx context.Context, source Source) error {
	owners, err := w.begin(ctx, source)
	if err == nil {
		err = w.addOwnPods(ctx, source, owners)
	}
	if err == nil {
		w.finish(ctx, source)
	}
	return err
}

// begin reads all but the pods, and returns their owners.
func (w *heldWorkload) begin(ctx context.Context, source Source) (owners []types.UID, err error) {
	r := w.rollout
	var recorded *hold
	if r.Status.Claim != nil {
		if recorded, w.next, err = holdFromClaim(r); err != nil {
			return nil, err
		}
		w.previous = &recorded.Previous
	}
	if w.seen.Obstacle, err = source.get(ctx, r, w.workload.parts().object); err != nil || w.seen.Obstacle != nil {
		return nil, err
	}
	w.found = true
	w.findHold(recorded)
	if w.next == nil && !r.Status.Phase.Ended() {
		live := w.workload.parts()
		w.previous = live.template
		if w.next, w.seen.Obstacle, err = nextTemplate(ctx, source, r, live); err != nil {
			return nil, err
		}
	}
	return w.workload.begin(ctx, source, w)
}

func (w *heldWorkload) addOwnPods(ctx context.Context, source Source, owners []types.UID) error {
	return source.eachPodOf(ctx, w.workload.parts(), owners, func(pod *corev1.Pod) { w.workload.addPod(source, w, pod) })
}

func (w *heldWorkload) finish(ctx context.Context, source Source) {
	if w.found {
		w.workload.finish(ctx, source, w)
		w.judge()
	}
}

func (w *heldWorkload) findHold(recorded *hold) {
	live, uid := w.workload.parts(), w.rollout.UID
	holder := types.UID(live.meta.Labels[v1alpha1.LabelHold])
	if uid == "" || w.rollout.Status.Phase.Ended() || (holder != "" && holder != uid) {
		return
	}
	if w.hold = readHold(live.meta, uid); w.hold == nil && holder == uid {
		w.hold = recorded
	}
	w.seen.Held = w.hold != nil
	if w.seen.Held && recorded == nil {
		w.previous, w.next = &w.hold.Previous, live.template
		w.seen.Claim = w.hold.claim(live.meta.UID, w.next)
	}
}

// judge finds what keeps the rollout from taking the workload, or from going on with it.
func (w *heldWorkload) judge() {
	live, target, seen := w.workload.parts(), w.rollout.Spec.Target, &w.seen
	claimed := seen.Held || w.rollout.Status.Claim != nil
	switch refusal := occupied(live.object, target, claimed); {
	case refusal != nil:
		seen.Obstacle = refusal
	case claimed:
		if what := w.changedByOthers(); what != "" {
			seen.Obstacle = obstacle(v1alpha1.ReasonTargetChanged, "Someone else %s %s during the rollout, and their change stands.", what, target)
		}
		// kube-apiserver's defaults may have undone the whole change.
		seen.NoChange = seen.Claim != nil && same(w.previous, w.next)
	case seen.Obstacle != nil:
	case w.workload.unfit() != "":
		seen.Obstacle = obstacle(v1alpha1.ReasonTargetUnsupported, "target: %s %s.", target, w.workload.unfit())
	case !seen.Current:
		seen.Blocked = fmt.Sprintf("Kubernetes has not acted on the latest spec of %s", target)
	default:
		seen.NoChange = same(w.previous, w.next)
	}
}

func (w *heldWorkload) changedByOthers() string {
	switch {
	case w.hold != nil && !w.templateIsOurs():
		return "changed the template of"
	case w.hold == nil || w.hold.Applied == nil || w.workload.parts().meta.Labels[v1alpha1.LabelHold] == "":
		return "lifted the hold on"
	case !same(*w.hold.Applied, w.workload.borrowed()):
		return "changed the update strategy of"
	}
	return ""
}

func (w *heldWorkload) templateIsOurs() bool {
	return same(w.workload.parts().template, w.template(w.hold.Reverted))
}

func (w *heldWorkload) template(reverted bool) *corev1.PodTemplateSpec {
	if reverted {
		return w.previous
	}
	return w.next
}

func (w *heldWorkload) Plan(action rollout.Action) Write {
	if w.hold != nil && w.hold.Generation == unknownGeneration && action.Verb != rollout.Release {
		return w.noteGeneration()
	}
	switch action.Verb {
	case rollout.Claim:
		return w.claim()
	case rollout.Release:
		return w.release(action.Keep)
	case rollout.Advance, rollout.Hold, rollout.Withdraw, rollout.Revert:
		return w.workload.move(w, action)
	case rollout.Wait:
	}
	return nil
}

// claim waits for Kubernetes: until it has acted on the spec, a second revision may be about to start.
func (w *heldWorkload) claim() Write {
	if !w.seen.Current {
		return nil
	}
	h := hold{Rollout: w.rollout.UID, Previous: *w.previous, Original: w.workload.borrowed(), Unready: max(0, w.seen.Size-w.seen.Ready)}
	edited := w.workload.clone()
	edited.take(&h)
	return w.write(patchUnchanged, w.workload, edited, h)
}

// steer replaces the current workload with a copy whose borrowed fields have been edited.
func (w *heldWorkload) steer(current, edited workload, reverted bool) Write {
	h := *w.hold
	h.Reverted = reverted
	return w.write(patchSameSpec, current, edited, h)
}

// write stores the edited workload with its hold.
func (w *heldWorkload) write(strictly func(before, after client.Object) Write, current, edited workload, h hold) Write {
	late := h
	h.Generation, late.Generation = current.parts().meta.Generation+1, unknownGeneration
	return orDespiteNoise(strictly(current.parts().object, w.stamp(edited.clone(), h)), current, w.stamp(edited, late))
}

func (w *heldWorkload) stamp(edited workload, h hold) client.Object {
	next := edited.parts()
	*next.template, h.Applied = *w.template(h.Reverted).DeepCopy(), new(edited.borrowed())
	mark(next.meta, w.rollout, raw(&h).Raw)
	return next.object
}

// release never leaves an unapproved template behind: with its own strategy back, the workload would roll it out.
func (w *heldWorkload) release(keep bool) Write {
	edited := w.workload.clone()
	next := edited.parts()
	if !keep && same(next.template, w.next) {
		*next.template = *w.previous.DeepCopy()
	}
	edited.handBack(w.hold)
	unmark(next.meta)
	write := orDespiteNoise(patchUnchanged(w.workload.parts().object, next.object), w.workload, next.object)
	tidy := w.workload.tidy(w.hold, next.template)
	return func(ctx context.Context, kube client.Client) error {
		if err := write(ctx, kube); err != nil || tidy == nil {
			return err
		}
		return tidy(ctx, kube)
	}
}

// same tries the strict comparison first, which is many times faster.
func same[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
