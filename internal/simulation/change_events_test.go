package simulation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// supersede starts a rollout as the API does.
func (h *changeHistory) supersede(spec v1alpha1.RolloutSpec) {
	r := newAfter(h.runs, spec)
	r.Spec.Supersede = len(h.liveRuns()) > 0 || h.chance(50)
	tracef("API: images=%v restart=%t retryOf=%s", spec.Images, spec.Restart, spec.RetryOf)
	if h.ruled != nil {
		h.ruled.createByAnyone(r)
		return
	}
	h.create(r)
}

func (h *changeHistory) useAPI() {
	spec := h.randomRollout(h.newImage(25))
	hold := steeringOf(h.object())
	switch {
	case hold != nil && hold.Rejected && h.chance(60):
		spec.Images = nil
		spec.RetryOf = h.object().GetAnnotations()[v1alpha1.AnnotationHeldBy]
	case h.chance(30):
		spec.Images = nil
		spec.Restart = true
	case h.chance(20):
		spec.Images["app"] = h.earlierImage()
	}
	h.supersede(spec)
}

func (h *changeHistory) earlierImage() string { return fmt.Sprint("web:", 1+h.random.IntN(h.images)) }

// getInBetween is what may happen just before one of a controller's writes.
func (h *changeHistory) getInBetween() {
	if h.isInBetween {
		return
	}
	h.isInBetween = true
	if h.chance(15) {
		h.target.sync(true)
	}
	if h.chance(2) {
		last := h.lastHold
		h.useTool()
		h.wasOvertaken = h.wasOvertaken || h.lastHold != last
	}
	h.isInBetween = false
}

func (h *changeHistory) noteScaling(size int32) {
	tracef("SCALE: %d", size)
	if !h.scaled {
		h.scaledFrom = 0
	}
	h.scaledFrom = max(h.scaledFrom, h.size())
	h.scaled = true
	h.everScaled = true
	h.restedAtZero = h.restedAtZero && h.size() == 0
}

// scale goes through the subresource, which the webhook does not see.
func (h *changeHistory) scale(size int32) {
	h.noteScaling(size)
	object := h.object().DeepCopyObject().(client.Object)
	setSize(object, size)
	h.store.update(object)
}

// restAtZero scales to 0 and gives Tidegate the time to act. No pod may then return on an unapproved template.
func (h *changeHistory) restAtZero() {
	h.scale(0)
	for range 8 {
		h.round()
	}
	h.restedAtZero = true
	if h.policy != nil && h.chance(30) {
		h.applyImage(h.newImage(25), 1+h.randomSize())
	} else {
		h.scale(1 + h.randomSize())
	}
}

func (h *changeHistory) failPod() {
	pods := all[*corev1.Pod](h.store)
	if len(pods) == 0 {
		return
	}
	h.failures++
	pod := pick(h.world, pods...)
	if h.chance(50) {
		h.store.lose(pod)
	} else if isReady(pod) {
		h.kubelet.blip(pod)
	}
}

// step is one random event.
func (h *changeHistory) step() {
	live := h.liveRuns()
	switch n := h.random.IntN(440); {
	case n < 130 && len(live) > 0:
		pick(h.world, live...).reconcile(true)
	case n < 165:
		h.reconcileIntercepted(true)
	case n < 360:
		h.target.sync(true)
	case n < 405:
		h.tick()
	case n < 420 && len(live) > 0:
		pick(h.world, live...).randomCommand()
	case n < 422 && len(live) > 0:
		pick(h.world, live...).command(v1alpha1.ActionAbort)
	case n < 423:
		h.runAhead()
	case n < 432:
		h.useTool()
	case n < 434:
		if h.policy == nil || h.chance(50) {
			h.useAPI()
		}
	case h.calm:
	case n < 436:
		h.scale(h.randomSize())
	case n < 437:
		h.restAtZero()
	default:
		h.failPod()
	}
	h.wasOvertaken = false
	h.followStable()
}
