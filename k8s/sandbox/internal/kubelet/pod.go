package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// unreadyAnnotation, set to "true" on a pod, fails the readiness probes of its containers.
const unreadyAnnotation = "sandbox.tidegate.dev/unready"

// clock is the time of one step, and collects the earliest time at which another is needed.
type clock struct{ now, wake time.Time }

// reached reports whether t has come, and asks for a step at t if it has not.
func (c *clock) reached(t time.Time) bool {
	if c.now.Before(t) {
		c.wakeAt(t)
		return false
	}
	return true
}

func (c *clock) wakeAt(t time.Time) {
	if c.wake.IsZero() || t.Before(c.wake) {
		c.wake = t
	}
}

// podRun is the simulated runtime's record of one pod.
type podRun struct {
	uid        types.UID
	ip         string
	started    time.Time
	deleted    time.Time   // when the deletion was first seen
	containers []container // init containers first, each group in the order of the spec
	phase      corev1.PodPhase
	node       traits
	// generation and gates are the pod's as the kubelet last saw them.
	generation int64
	gates      conditionState
}

func newPodRun(pod *corev1.Pod, node traits, ip string, now time.Time) podRun {
	run := podRun{uid: pod.UID, node: node, ip: ip, started: now}
	grace := time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0)) * time.Second
	add := func(spec *corev1.Container, r role, policy corev1.RestartPolicy) {
		run.containers = append(run.containers, container{
			key: string(pod.UID) + "/" + spec.Name, name: spec.Name, role: r, policy: policy,
			node: node, grace: grace, probeFailsIn: timeToFail(spec.ReadinessProbe),
		})
	}
	for i := range pod.Spec.InitContainers {
		switch spec := &pod.Spec.InitContainers[i]; {
		case spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways:
			add(spec, roleSidecar, corev1.RestartPolicyAlways)
		case pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
			add(spec, roleInit, corev1.RestartPolicyNever)
		default:
			add(spec, roleInit, corev1.RestartPolicyOnFailure)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i], roleApp, pod.Spec.RestartPolicy)
	}
	return run
}

// step returns the pod's record at now, and when it next changes by itself (zero for never).
// It does no I/O and leaves run as it was, so a step whose report is refused can be dropped.
func step(run podRun, pod *corev1.Pod, now time.Time) (next podRun, wake time.Time) {
	run.containers = slices.Clone(run.containers)
	t := &clock{now: now}
	switch {
	case ended(run.phase):
	case pod.DeletionTimestamp != nil:
		run.generation, run.gates = pod.Generation, gatesOpen(pod)
		run.shutDown(pod, t)
	default:
		if !run.busy(t) {
			run.advance(pod, t)
		}
		run.probe(pod, t)
	}
	if ended(run.phase) {
		return run, time.Time{}
	}
	return run, t.wake
}

func (r *podRun) advance(pod *corev1.Pod, t *clock) {
	specSeen := true
	for i := range r.containers {
		c := &r.containers[i]
		if c.launch != nil {
			c.finishLaunch(t.now)
		}
		c.advance(specImage(pod, i), t)
		if c.launch != nil {
			t.wakeAt(c.launch.doneAt)
		}
		specSeen = specSeen && c.next.spec == ""
		if c.blocksStart() {
			break
		}
	}
	if specSeen {
		r.generation = pod.Generation
	}
	r.gates = gatesOpen(pod)
	r.phase = r.currentPhase()
	if ended(r.phase) {
		for i := range r.containers {
			r.containers[i].finish(0, t.now) // native sidecars
		}
	}
}

func (r *podRun) probe(pod *corev1.Pod, t *clock) {
	for i := range r.containers {
		c := &r.containers[i]
		c.ready = c.probe(t) && pod.Annotations[unreadyAnnotation] != "true"
	}
}

// blocksStart reports whether the containers after this one have to wait for it.
func (c *container) blocksStart() bool {
	return (c.role == roleInit && !c.succeeded()) || (c.role == roleSidecar && c.id == "")
}

// shutDown stops each container once its slow-stop, or else the grace period, has run out.
func (r *podRun) shutDown(pod *corev1.Pod, t *clock) {
	if r.deleted.IsZero() {
		r.deleted = t.now
	}
	var grace time.Duration
	if pod.DeletionGracePeriodSeconds != nil {
		grace = time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second
	}
	stopping, clean := false, true
	// Backwards, because native sidecars outlive the containers that started after them.
	for i := len(r.containers) - 1; i >= 0; i-- {
		c := &r.containers[i]
		if c.stage == stageRunning &&
			((c.role == roleSidecar && stopping) || !t.reached(r.deleted.Add(min(c.image.shutdown, grace)))) {
			stopping = true
			continue
		}
		c.finish(c.exitCodeOnRequest(grace), t.now)
		clean = clean && (c.role == roleSidecar || c.succeeded())
	}
	switch {
	case stopping:
	case clean:
		r.phase = corev1.PodSucceeded
	default:
		r.phase = corev1.PodFailed
	}
}

func (r *podRun) currentPhase() corev1.PodPhase {
	live, failed := false, false
	for i := range r.containers {
		switch c := &r.containers[i]; {
		case c.role == roleInit && c.stage == stageFinished && !c.succeeded():
			return corev1.PodFailed
		case c.id == "":
			return corev1.PodPending
		case c.role != roleApp:
		case c.stage != stageFinished:
			live = true
		case !c.succeeded():
			failed = true
		}
	}
	switch {
	case live:
		return corev1.PodRunning
	case failed:
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

// specImage returns the image of podRun.containers[i]. A pod's container lists never change in length or order.
func specImage(pod *corev1.Pod, i int) string {
	if i < len(pod.Spec.InitContainers) {
		return pod.Spec.InitContainers[i].Image
	}
	return pod.Spec.Containers[i-len(pod.Spec.InitContainers)].Image
}

func ended(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}
