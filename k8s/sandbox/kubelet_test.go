//go:build linux

package sandbox

import (
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	ready   = "Running ready: running"
	unready = "Running unready: running"
)

func TestImageWords(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		image   string
		policy  corev1.RestartPolicy
		init    []corev1.Container
		want    []string
		atLeast time.Duration
	}{
		{image: "web:slow-start-700ms", want: []string{unready, ready}, atLeast: 700 * time.Millisecond},
		{image: "web:never-ready", want: []string{unready}},
		{image: "web:unready-after-300ms", want: []string{ready, unready}, atLeast: 300 * time.Millisecond},
		{image: "web:pull-error", want: []string{
			"Pending unready: ErrImagePull", "Pending unready: ImagePullBackOff", "Pending unready: ErrImagePull",
		}},
		{image: "web:slow-pull-400ms", want: []string{"Pending unready: ContainerCreating", ready},
			atLeast: 400 * time.Millisecond},
		{image: "Not/An:Image!", want: []string{"Pending unready: InvalidImageName"}},
		{image: "crash-loop", atLeast: 1500 * time.Millisecond, want: []string{
			unready, "Running unready: exit-1", unready + " x1",
			"Running unready: exit-1 x1", "Running unready: CrashLoopBackOff x1", unready + " x2",
		}},
		{image: "web:crash-after-200ms", want: []string{
			ready, "Running unready: exit-1", ready + " x1", "Running unready: exit-1 x1",
			"Running unready: CrashLoopBackOff x1",
		}},
		{
			image: "job:crash-after-100ms", policy: corev1.RestartPolicyNever,
			want: []string{ready, "Failed unready: exit-1"},
		},
		{
			image: "job:exit-after-200ms", policy: corev1.RestartPolicyOnFailure,
			init: []corev1.Container{nativeSidecar("agent")},
			want: []string{"Running ready: running running", "Succeeded unready: exit-0 exit-0"},
		},
		{
			image: "after-init",
			init:  []corev1.Container{{Name: "a", Image: "a"}, {Name: "b", Image: "b:exit-after-200ms"}},
			want:  []string{"Pending unready: exit-0 running PodInitializing", "Running ready: exit-0 exit-0 running"},
		},
		{
			image: "after-failed-init", policy: corev1.RestartPolicyNever,
			init: []corev1.Container{{Name: "a", Image: "crash-loop"}},
			want: []string{"Pending unready: running PodInitializing", "Failed unready: exit-1 PodInitializing"},
		},
		{
			image: "beside-slow-sidecar", init: []corev1.Container{nativeSidecar("agent:slow-start-200ms")},
			want: []string{"Running unready: running running", "Running ready: running running"},
		},
		{
			image: "beside-missing-sidecar", init: []corev1.Container{nativeSidecar("agent:pull-error")},
			want: []string{"Pending unready: ErrImagePull PodInitializing"},
		},
	} {
		t.Run(test.image, func(t *testing.T) {
			t.Parallel()
			spec := podSpec(test.image)
			spec.RestartPolicy, spec.InitContainers = test.policy, test.init
			p := newPod(t, common, spec)
			p.expect(nil, test.want...)
			p.tookAtLeast(test.atLeast)
		})
	}
}

func TestStatusOfAnOrdinaryPod(t *testing.T) {
	t.Parallel()
	pod := newPod(t, common, podSpec("x")).expect(nil, ready)
	c := app(pod)
	if c.Image != "docker.io/library/x:latest" || !strings.HasPrefix(c.ImageID, "docker.io/library/x@sha256:") ||
		!strings.HasPrefix(c.ContainerID, "containerd://") || !*c.Started || !c.Ready ||
		c.State.Running.StartedAt.IsZero() {
		t.Errorf("container status: %+v", c)
	}
	for _, kind := range []corev1.PodConditionType{
		corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady,
	} {
		if c := condition(pod, kind); c.Status != corev1.ConditionTrue || c.LastTransitionTime.IsZero() {
			t.Errorf("%s: %+v", kind, c)
		}
	}
	other := newPod(t, common, podSpec("x")).expect(nil, ready)
	if pod.Status.StartTime == nil || pod.Status.PodIP == other.Status.PodIP ||
		c.ContainerID == app(other).ContainerID {
		t.Errorf("two pods:\n%+v\n%+v", pod.Status, other.Status)
	}
}

func TestImageChangeShowsTheOldContainerFirst(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web:v1"))
	before := p.expect(nil, ready)
	p.setImage("web:v2-swap-after-1100ms-slow-start-200ms")
	after := p.expect(before, unready+" x1", ready+" x1")
	p.tookAtLeast(1300 * time.Millisecond)
	was, is := app(before), app(after)
	if is.ContainerID == was.ContainerID || is.ImageID == was.ImageID || !strings.Contains(is.Image, "web:v2") ||
		is.LastTerminationState.Terminated.ContainerID != was.ContainerID {
		t.Errorf("before: %+v\nafter: %+v", was, is)
	}
	moved := func(kind corev1.PodConditionType) bool {
		return !condition(before, kind).LastTransitionTime.Time.Equal(condition(after, kind).LastTransitionTime.Time)
	}
	if !moved(corev1.PodReady) || moved(corev1.PodInitialized) {
		t.Errorf("only transitions move a condition's time:\n%v\n%v", before.Status.Conditions, after.Status.Conditions)
	}
}

func TestImageChangeOfANativeSidecarSparesTheApp(t *testing.T) {
	t.Parallel()
	spec := podSpec("web")
	spec.NodeSelector = addNode(t, common, "v1.32.0")
	spec.InitContainers = []corev1.Container{nativeSidecar("agent:v1")}
	p := newPod(t, common, spec)
	pod := p.expect(nil, "Running ready: running running")
	p.patch(`{"spec":{"initContainers":[{"name":"agent","image":"agent:v2"}]}}`)
	pod = p.expect(pod, "Running ready: running x1 running")
	p.tookAtLeast(300 * time.Millisecond)

	// After a clean exit, the status does not say that the next image cannot be pulled.
	p.patch(`{"spec":{"initContainers":[{"name":"agent","image":"agent:pull-error"}]}}`)
	p.expect(pod, "Running unready: exit-0 x1 running")
}

func TestAnOldKubeletLeavesANativeSidecarRunning(t *testing.T) {
	t.Parallel()
	spec := podSpec("web:v1")
	spec.NodeSelector = addNode(t, common, "v1.31.9-eks-1a2b3c")
	spec.InitContainers = []corev1.Container{nativeSidecar("agent:v1")}
	p := newPod(t, common, spec)
	pod := p.expect(nil, "Running ready: running running")
	p.patch(`{"spec":{"initContainers":[{"name":"agent","image":"agent:v2"}],
		"containers":[{"name":"app","image":"web:v2"}]}}`)
	pod = p.expect(pod, "Running ready: running running x1")
	if pod.Status.ObservedGeneration != 0 {
		t.Errorf("it reports generation %d", pod.Status.ObservedGeneration)
	}
}

func TestAPodStaysReadyWhileItsContainerIsStoppedAndPulled(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web:v1-slow-stop-400ms-unclean-stop"))
	pod := p.expect(nil, ready)
	p.setImage("web:v2-slow-pull-600ms")
	pod = p.expect(pod, ready+" x1")
	p.tookAtLeast(time.Second)
	if last := app(pod).LastTerminationState.Terminated; last.ExitCode != 143 {
		t.Errorf("lastState: %+v", last)
	}
}

func TestOnlyAProbeSpeaksDuringAPull(t *testing.T) {
	t.Parallel()
	spec := podSpec("web:v1")
	spec.Containers[0].ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
		PeriodSeconds: 1, FailureThreshold: 1,
	}
	p := newPod(t, common, spec)
	before := p.expect(nil, ready)
	p.setImage("web:v2-slow-pull-1h")
	if during := p.expect(before, unready); app(during).ContainerID != app(before).ContainerID {
		t.Errorf("during the pull: %+v", app(during))
	}
	p.tookAtLeast(time.Second)
}

func TestAnImageChangeThatHasBegunIsFinishedFirst(t *testing.T) {
	t.Parallel()
	spec := podSpec("web:v1")
	spec.Containers[0].ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
		PeriodSeconds: 1, FailureThreshold: 1,
	}
	p := newPod(t, common, spec)
	p.expect(nil, ready)
	p.setImage("web:v2-slow-pull-8s")
	pod := p.await("the probe to fail", func(pod *corev1.Pod) bool { return !isReady(pod) })
	p.setImage("web:v1")
	pod = p.expect(pod, ready+" x1")
	if image := app(pod).Image; !strings.Contains(image, "web:v2") {
		t.Errorf("the first restart runs %s", image)
	}
	p.expect(pod, ready+" x2")
}

func TestImageChangeWithinOneDigestKeepsTheFirstName(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web:v1-same-digest"))
	before := p.expect(nil, ready)
	p.setImage("web:v2-same-digest")
	was, is := app(before), app(p.expect(before, ready+" x1"))
	if is.ContainerID == was.ContainerID || is.ImageID != was.ImageID || is.Image != was.Image {
		t.Errorf("before: %+v\nafter: %+v", was, is)
	}
}

func TestImageChangeThatCannotBePulledStopsTheOldContainer(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web:v1"))
	before := p.expect(nil, ready)
	p.setImage("web:pull-error")
	stuck := p.expect(before, "Running unready: ErrImagePull", "Running unready: ImagePullBackOff")
	if last := app(stuck).LastTerminationState.Terminated; last == nil || last.ContainerID != app(before).ContainerID {
		t.Errorf("lastState: %+v", last)
	}
	p.setImage("web:v1")
	p.expect(stuck, ready+" x1")
}

func TestImageChangedBackInTimeRestartsNothing(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web:v1"))
	pod := p.expect(nil, ready)
	p.setImage("web:v2-swap-after-1h")
	// A later pod's start shows that the kubelet has been through the change.
	newPod(t, common, podSpec("web:slow-start-200ms")).expect(nil, unready, ready)
	p.setImage("web:v1")
	p.setImage("web:v3")
	if is := app(p.expect(pod, ready+" x1")); is.Image != "docker.io/library/web:v3" {
		t.Errorf("the first restart runs %s", is.Image)
	}
}

func TestUnreadyAnnotation(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web"))
	pod := p.expect(nil, ready)
	p.patch(`{"metadata":{"annotations":{"sandbox.tidegate.dev/unready":"true"}}}`)
	pod = p.expect(pod, unready)
	p.patch(`{"metadata":{"annotations":null}}`)
	p.expect(pod, ready)
}

func TestReadinessGate(t *testing.T) {
	t.Parallel()
	spec := podSpec("web")
	spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/open"}}
	p := newPod(t, common, spec)
	pod := p.expect(nil, unready)
	if reason := condition(pod, corev1.PodReady).Reason; reason != "ReadinessGatesNotReady" || !app(pod).Ready {
		t.Errorf("status: %+v", pod.Status)
	}
	p.patch(`{"status":{"conditions":[{"type":"example.com/open","status":"True"}]}}`, "status")
	pod = p.expect(pod, ready)
	p.patch(`{"status":{"conditions":[{"type":"example.com/open","status":"False"}]}}`, "status")
	p.expect(pod, unready)
}

func TestUnschedulableUntilTheNodeMatches(t *testing.T) {
	t.Parallel()
	client, label := newNamespace(t, common)
	spec := podSpec("web")
	spec.NodeSelector = map[string]string{label: "yes"}
	p := newPod(t, common, spec)
	pod := p.await("a verdict", func(pod *corev1.Pod) bool { return len(pod.Status.Conditions) > 0 })
	c := condition(pod, corev1.PodScheduled)
	if c.Status != corev1.ConditionFalse || c.Reason != "Unschedulable" ||
		!strings.HasPrefix(c.Message, "0/1 nodes are available") {
		t.Fatalf("PodScheduled: %+v", c)
	}
	_, err := client.CoreV1().Nodes().Patch(t.Context(), "sandbox", types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"labels":{%q:"yes"}}}`, label), metav1.PatchOptions{})
	check(t, err)
	p.expect(nil, ready)
}

func TestDeletion(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		image   string
		grace   int64
		atLeast time.Duration
		want    string
	}{
		{"web", 3600, 0, "Succeeded unready: exit-0"},
		{"web:slow-stop-700ms", 3600, 700 * time.Millisecond, "Succeeded unready: exit-0"},
		{"web:slow-stop-1h", 1, time.Second, "Failed unready: exit-137"},
	} {
		t.Run(test.image, func(t *testing.T) {
			t.Parallel()
			p := newPod(t, common, podSpec(test.image))
			pod := p.expect(nil, ready)
			p.delete(metav1.DeleteOptions{GracePeriodSeconds: &test.grace})
			p.expect(pod, test.want)
			p.awaitGone()
			p.tookAtLeast(test.atLeast)
		})
	}
}

func TestEvictedPodKeepsItsStatus(t *testing.T) {
	t.Parallel()
	p := newPod(t, common, podSpec("web"))
	p.expect(nil, ready)
	p.patch(`{"status":{"phase":"Failed","reason":"Evicted"}}`, "status")
	p.setImage("web:swap-after-0s")
	// A later pod's start shows that the kubelet has been through the earlier changes.
	newPod(t, common, podSpec("web:slow-start-200ms")).expect(nil, unready, ready)
	p.delete(metav1.DeleteOptions{})
	last := p.awaitGone()
	if last.Status.Phase != corev1.PodFailed || last.Status.Reason != "Evicted" || app(last).RestartCount != 0 {
		t.Errorf("status: %+v", last.Status)
	}
}

func TestJobCompletes(t *testing.T) {
	t.Parallel()
	client, namespace := newNamespace(t, common)
	spec := podSpec("job:exit-after-100ms")
	spec.RestartPolicy, spec.InitContainers = corev1.RestartPolicyNever, []corev1.Container{nativeSidecar("agent")}
	jobs := client.BatchV1().Jobs(namespace)
	job, err := jobs.Create(t.Context(), &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "job"},
		Spec:       batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: spec}},
	}, metav1.CreateOptions{})
	check(t, err)
	await(t, watchFrom(t, jobs, job.ResourceVersion), "completion", func(job *batchv1.Job, _ watch.EventType) bool {
		return job.Status.CompletionTime != nil
	})
}
