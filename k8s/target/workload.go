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
	// borrowedFields names the fields of the spec that a rollout may write, besides the template.
	borrowedFields() []string
	// isSteeredBy reports whether each value that the record's last write set is still there. What that
	// write left unset, kube-apiserver or an admission policy may have filled in.
	isSteeredBy(h *hold) bool
	// looksSteered reports whether a workload that has lost its marks still has values that only its rollout would set.
	looksSteered(w *heldWorkload, original *borrowed) bool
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
	return source.eachPodOf(
		ctx,
		w.workload.parts(),
		owners,
		func(pod *corev1.Pod) { w.workload.addPod(source, w, pod) },
	)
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
	w.hold = readHold(live.meta, uid)
	if w.hold == nil && (holder == uid || w.wasAbandoned(recorded)) {
		w.hold = recorded
	}
	if w.hold == nil {
		return
	}
	h := *w.hold
	w.hold, w.previous, w.seen.Held = &h, &h.Previous, true
	if recorded != nil {
		h.Original.MinReadySeconds = recorded.Original.MinReadySeconds
		return
	}
	// The claim records what kube-apiserver stored, with the defaults that it or a policy has added.
	w.next = live.template
	if h.Applied != nil && h.Applied.MinReadySeconds == 0 {
		h.Original.MinReadySeconds = w.workload.borrowed().MinReadySeconds
	}
	w.seen.Claim = h.claim(live.meta.UID, w.next)
}

// wasAbandoned reports whether someone has removed the marks and left the borrowed values in place.
func (w *heldWorkload) wasAbandoned(recorded *hold) bool {
	outcome := w.rollout.Status.Outcome
	if recorded == nil || (outcome != nil && outcome.Reason != v1alpha1.ReasonTargetChanged) {
		return false
	}
	return w.workload.looksSteered(w, &recorded.Original)
}

// judge finds what keeps the rollout from taking the workload, or from going on with it.
func (w *heldWorkload) judge() {
	live, target, seen := w.workload.parts(), w.rollout.Spec.Target, &w.seen
	claimed := seen.Held || w.rollout.Status.Claim != nil
	switch refusal := occupied(live.object, target, claimed); {
	case refusal != nil:
		seen.Obstacle = refusal
	case claimed:
		switch what := w.changedByOthers(); {
		case what == "":
		case what != holdLifted && (w.hold.Rewritten || w.isAsWeWroteIt()):
			seen.Obstacle = obstacle(v1alpha1.ReasonTargetChanged,
				"An admission policy %s %s as Tidegate wrote it, so the rollout cannot go on.", what, target)
		default:
			seen.Obstacle = obstacle(
				v1alpha1.ReasonTargetChanged,
				"Someone else %s %s during the rollout, and their change stands.",
				what,
				target,
			)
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

const holdLifted = "lifted the hold on"

func (w *heldWorkload) changedByOthers() string {
	switch {
	case w.hold == nil || w.hold.HandedBack:
		return holdLifted
	case w.hold.Rewritten || !w.templateIsOurs():
		return "changed the template of"
	case w.hold.Applied == nil || w.workload.parts().meta.Labels[v1alpha1.LabelHold] == "":
		return holdLifted
	case !w.workload.isSteeredBy(w.hold):
		return "changed the update strategy of"
	}
	return ""
}

// isAsWeWroteIt reports whether nobody has changed the spec since our last write.
func (w *heldWorkload) isAsWeWroteIt() bool {
	return w.hold != nil && w.hold.Generation == w.workload.parts().meta.Generation
}

func (w *heldWorkload) templateIsOurs() bool {
	if w.hold.Reverted {
		return same(w.workload.parts().template, w.previous)
	}
	return same(w.workload.parts().template, w.next)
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

// same tries the strict comparison first, which is many times faster.
func same[T any](a, b T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
