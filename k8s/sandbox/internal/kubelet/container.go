package kubelet

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A real kubelet backs off from 10 s to 5 min. These values grow in the same way, but tests can wait for them.
const (
	firstBackOff = 500 * time.Millisecond
	maxBackOff   = 30 * time.Second
	// firstPullBackOff is the time to the second pull. Each failed pull is reported for firstBackOff.
	firstPullBackOff = 4 * time.Second
	// exitShown is how long an exited container is reported as terminated before it is in CrashLoopBackOff.
	exitShown = 100 * time.Millisecond
)

const (
	reasonInvalidName = "InvalidImageName"
	reasonPullError   = "ErrImagePull"
	reasonPullBackOff = "ImagePullBackOff"
	reasonCrashLoop   = "CrashLoopBackOff"
	reasonInitPending = "PodInitializing"
	reasonCreating    = "ContainerCreating"

	exitTerminated = 143 // SIGTERM
	exitKilled     = 137 // SIGKILL
)

type role int

const (
	roleApp     role = iota
	roleInit         // runs to completion before the next container starts
	roleSidecar      // an init container with restartPolicy Always
)

type stage int

const (
	stageNotYet  stage = iota // waits for init containers, or for its first pull
	stageWaiting              // cannot be pulled, or backs off after an exit
	stageRunning
	stageExited   // has just exited, and will run again
	stageFinished // will not run again
)

// container is the simulated runtime's record of one container. A copy is independent of the original.
type container struct {
	key    string // unique on the node; seeds container IDs
	name   string
	role   role
	policy corev1.RestartPolicy
	node   traits
	grace  time.Duration
	// probeFailsIn is how long the readiness probe takes to fail, or never if the spec has no probe.
	probeFailsIn time.Duration

	image   image // what runs, or is being tried
	stage   stage
	since   time.Time
	waiting string // the reason, in stageWaiting
	ready   bool
	backOff time.Duration

	// These describe the latest instance that ran, which is an older image's while a pull fails.
	id, imageName, imageID string
	restarts               int32
	exit, previousExit     *corev1.ContainerStateTerminated

	// next is an image in the pod's spec that the kubelet has not seen yet. It sees it at swapAt.
	next   image
	swapAt time.Time
	// launch is the restart in progress, or nil. It is immutable, so copies of the container can share it.
	launch *launch
}

// advance moves the container towards the image that the pod's spec names. It takes at most one
// step between stages, so that each is reported however late the call is.
func (c *container) advance(spec string, t *clock) {
	switch {
	case c.stage == stageFinished:
		return
	case c.stage == stageNotYet:
		img := parseImage(spec)
		c.beginLaunch(img, img.pull, t.now)
	case c.swapIsDue(spec, t):
		img := c.next
		c.next = image{}
		c.beginLaunch(img, img.pullInPlace(), t.now)
	case !c.stepIsDue(t):
	case c.stage == stageRunning:
		c.exited(t.now)
	default:
		c.retry(t.now)
	}
	if c.stage == stageRunning && c.role == roleInit && c.lifetime() == 0 {
		c.exited(t.now) // costs the pod no extra status write
	}
	if due, ok := c.nextStep(); ok {
		t.wakeAt(due)
	}
}

// swapIsDue tracks an in-place image change. One that is undone before the kubelet sees it is forgotten.
func (c *container) swapIsDue(spec string, t *clock) bool {
	leftAlone := c.role == roleInit || (c.role == roleSidecar && !c.node.replacesNativeSidecars)
	if spec == c.image.spec || (leftAlone && c.stage == stageRunning) {
		c.next = image{}
		return false
	}
	if spec != c.next.spec {
		c.next = parseImage(spec)
		c.swapAt = t.now.Add(max(0, c.next.swapAfter))
	}
	return t.reached(c.swapAt)
}

func (c *container) start(img image, now time.Time) {
	c.image, c.since = img, now
	if img.pullFailure != "" {
		c.stage, c.waiting = stageWaiting, img.pullFailure
		c.backOff = min(max(2*c.backOff, firstPullBackOff), maxBackOff)
		return
	}
	if c.id != "" {
		c.restarts++
	}
	c.stage = stageRunning
	c.id = "containerd://" + digest(fmt.Sprint(c.key, "/", c.restarts))
	c.previousExit, c.exit = c.exit, nil
	// A runtime names an image by the first tag under which it got that digest.
	if img.id != c.imageID {
		c.imageName, c.imageID = img.name, img.id
	}
}

// stop records the end of the running instance, if there is one. The caller sets the next stage.
func (c *container) stop(code int32, now time.Time) {
	if c.stage != stageRunning {
		return
	}
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	c.ready = false
	c.exit = &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, ContainerID: c.id, StartedAt: apiTime(c.since), FinishedAt: apiTime(now),
	}
}

// finish stops the container for good. One that never ran stays waiting.
func (c *container) finish(code int32, now time.Time) {
	c.launch = nil
	c.stop(code, now)
	if c.id != "" {
		c.stage = stageFinished
	}
}

// exited handles a container that has exited by itself.
func (c *container) exited(now time.Time) {
	code := c.image.exitCode
	if c.policy == corev1.RestartPolicyNever || (c.policy == corev1.RestartPolicyOnFailure && code == 0) {
		c.finish(code, now)
		return
	}
	c.stop(code, now)
	c.stage, c.since = stageExited, now
	c.backOff = min(max(2*c.backOff, firstBackOff), maxBackOff)
}

// retry takes the next step of a container that does not run. As on a real node, the first restart has no back-off.
func (c *container) retry(now time.Time) {
	switch {
	case c.stage == stageExited && c.backOff > firstBackOff:
		c.stage, c.waiting = stageWaiting, reasonCrashLoop
	case c.stage == stageWaiting && c.waiting == reasonPullError:
		c.waiting = reasonPullBackOff
	default:
		c.start(c.image, now)
	}
}

func (c *container) stepIsDue(t *clock) bool {
	due, ok := c.nextStep()
	return ok && t.reached(due)
}

// nextStep returns when the container leaves its state by itself.
func (c *container) nextStep() (time.Time, bool) {
	switch {
	case c.stage == stageRunning && c.lifetime() != never:
		return c.since.Add(c.lifetime()), true
	case c.stage == stageExited && c.backOff > firstBackOff:
		return c.since.Add(exitShown), true
	case c.stage == stageExited,
		c.stage == stageWaiting && (c.waiting == reasonCrashLoop || c.waiting == reasonPullBackOff):
		return c.since.Add(c.backOff), true
	case c.stage == stageWaiting && c.waiting == reasonPullError:
		return c.since.Add(firstBackOff), true
	default:
		return time.Time{}, false
	}
}

// lifetime is how long an instance runs. An init container completes when another would get ready.
func (c *container) lifetime() time.Duration {
	switch {
	case c.image.exitIn != never:
		return c.image.startup + c.image.exitIn
	case c.role == roleInit && !c.image.neverReady:
		return c.image.startup
	default:
		return never
	}
}

func (c *container) probe(t *clock) bool {
	readyAt := c.since.Add(c.image.startup)
	if c.stage != stageRunning || c.role == roleInit {
		return false
	}
	if c.image.neverReady || !t.reached(readyAt) || c.probeHasFailed(t) {
		return false
	}
	return c.image.unreadyIn == never || !t.reached(readyAt.Add(c.image.unreadyIn))
}

func (c *container) succeeded() bool { return c.stage == stageFinished && c.exit.ExitCode == 0 }

// status returns the container's status. waitingReason is shown if the container has not started yet.
func (c *container) status(spec, waitingReason string) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name: c.name, Image: c.imageName, ImageID: c.imageID, ContainerID: c.id, RestartCount: c.restarts,
		Ready:                c.ready || (c.role == roleInit && c.succeeded()),
		Started:              new(c.stage == stageRunning),
		LastTerminationState: corev1.ContainerState{Terminated: c.previousExit},
	}
	if c.id == "" {
		status.Image = spec // no runtime has normalised it
	}
	switch {
	case c.stage == stageNotYet:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: waitingReason}
	case c.stage == stageWaiting && c.role == roleSidecar && c.exit != nil && c.exit.ExitCode == 0:
		// A kubelet takes any init container that exited with 0 for done, and does not say why it waits.
		status.State.Terminated = c.exit
	case c.stage == stageWaiting:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: c.waiting, Message: c.waitingMessage()}
		status.LastTerminationState.Terminated = c.exit
	case c.stage == stageRunning:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: apiTime(c.since)}
	default:
		status.State.Terminated = c.exit
	}
	return status
}

func (c *container) waitingMessage() string {
	pullError := fmt.Sprintf("failed to pull and unpack image %q: not found", c.image.name)
	switch c.waiting {
	case reasonPullError:
		return pullError
	case reasonPullBackOff:
		if c.node.explainsPullBackOff {
			return fmt.Sprintf("Back-off pulling image %q: %s: %s", c.image.spec, reasonPullError, pullError)
		}
		return fmt.Sprintf("Back-off pulling image %q", c.image.spec)
	case reasonInvalidName:
		return fmt.Sprintf("couldn't parse image name %q: invalid reference format", c.image.spec)
	default:
		return fmt.Sprintf("back-off %s restarting failed container=%s", c.backOff, c.name)
	}
}

// apiTime rounds down to seconds as the API does, so that a status compares equal to its stored form.
func apiTime(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
