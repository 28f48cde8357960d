package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// launch is work that a kubelet has begun on a container: stop the old instance, pull an image, start it.
//
// A real kubelet reports a pod's status before that work, and does not look at the pod again until the work is
// done. So a launch cannot be taken back, and the old instance is reported as running although it is gone.
type launch struct {
	image image
	// stoppedAt is when the old instance ends, and exitCode how.
	stoppedAt time.Time
	exitCode  int32
	doneAt    time.Time
}

// beginLaunch starts the image at once if there is nothing to wait for.
func (c *container) beginLaunch(img image, pull time.Duration, now time.Time) {
	work := &launch{image: img, stoppedAt: now}
	if c.stage == stageRunning {
		work.stoppedAt = now.Add(min(c.image.shutdown, c.grace))
		work.exitCode = c.exitCodeOnRequest(c.grace)
	}
	work.doneAt = work.stoppedAt.Add(pull)
	c.launch = work
	if !work.doneAt.After(now) {
		c.finishLaunch(now)
	}
}

func (c *container) finishLaunch(now time.Time) {
	work := c.launch
	c.launch = nil
	c.stop(work.exitCode, work.stoppedAt)
	c.backOff = 0 // The back-off of a container is kept by image.
	c.start(work.image, now)
}

// exitCodeOnRequest is how the running instance ends when the kubelet stops it.
func (c *container) exitCodeOnRequest(grace time.Duration) int32 {
	switch {
	case c.image.shutdown > grace:
		return exitKilled
	case c.image.uncleanStop:
		return exitTerminated
	case c.policy != corev1.RestartPolicyAlways:
		return exitTerminated // work that was cut short must not count as a Job's success
	default:
		return 0
	}
}

// probeHasFailed reports whether the readiness probe has noticed that the old instance is gone. Probes run beside a
// launch, so this is the only way for a container to be reported as unready before its successor is reported.
func (c *container) probeHasFailed(t *clock) bool {
	return c.launch != nil && c.probeFailsIn != never && t.reached(c.launch.stoppedAt.Add(c.probeFailsIn))
}

// timeToFail is the longest that a probe takes to mark a dead container as unready.
func timeToFail(probe *corev1.Probe) time.Duration {
	if probe == nil {
		return never
	}
	return time.Duration(probe.PeriodSeconds) * time.Duration(probe.FailureThreshold) * time.Second
}

// busy reports whether any launch of the pod is under way, and asks for a step at the end of each.
func (r *podRun) busy(t *clock) bool {
	busy := false
	for i := range r.containers {
		if work := r.containers[i].launch; work != nil && !t.reached(work.doneAt) {
			busy = true
		}
	}
	return busy
}
