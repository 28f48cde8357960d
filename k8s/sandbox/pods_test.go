//go:build linux

package sandbox

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// subject is one pod, with a watch that misses none of its changes.
type subject struct {
	t       *testing.T
	pods    corev1client.PodInterface
	changes watch.Interface
	// acted is from just before the test's last write, so a busy machine only lengthens a measured delay.
	acted time.Time
}

func podSpec(image string) corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}
}

func nativeSidecar(image string) corev1.Container {
	return corev1.Container{Name: "agent", Image: image, RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}
}

// addNode adds a simulated node with a kubelet of that version, and returns the selector that picks it.
func addNode(t *testing.T, s *Sandbox, kubeletVersion string) map[string]string {
	t.Helper()
	client, name := newNamespace(t, s)
	_, err := client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name, "sandbox.tidegate.dev/simulated": "true"},
		},
		Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: kubeletVersion}},
	}, metav1.CreateOptions{})
	check(t, err)
	return map[string]string{corev1.LabelHostname: name}
}

func newPod(t *testing.T, s *Sandbox, spec corev1.PodSpec) *subject {
	t.Helper()
	client, namespace := newNamespace(t, s)
	p := &subject{t: t, pods: client.CoreV1().Pods(namespace), acted: time.Now()}
	pod, err := p.pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Spec: spec},
		metav1.CreateOptions{})
	check(t, err)
	p.changes = watchFrom(t, p.pods, pod.ResourceVersion)
	return p
}

// expect requires the pod's next changes of summary to be exactly these, and returns the last.
func (p *subject) expect(from *corev1.Pod, summaries ...string) *corev1.Pod {
	p.t.Helper()
	for _, want := range summaries {
		from = p.await(want, func(pod *corev1.Pod) bool {
			return len(pod.Status.ContainerStatuses) > 0 && (from == nil || summary(pod) != summary(from))
		})
		if got := summary(from); got != want {
			p.t.Fatalf("the pod is %q, want %q", got, want)
		}
	}
	return from
}

func (p *subject) await(what string, done func(*corev1.Pod) bool) *corev1.Pod {
	p.t.Helper()
	return await(p.t, p.changes, what, func(pod *corev1.Pod, _ watch.EventType) bool { return done(pod) })
}

func (p *subject) awaitGone() *corev1.Pod {
	p.t.Helper()
	return await(p.t, p.changes, "deletion", func(_ *corev1.Pod, e watch.EventType) bool { return e == watch.Deleted })
}

func (p *subject) patch(patch string, subresources ...string) {
	p.t.Helper()
	p.acted = time.Now()
	_, err := p.pods.Patch(p.t.Context(), "pod", types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{},
		subresources...)
	check(p.t, err)
}

func (p *subject) setImage(image string) {
	p.t.Helper()
	p.patch(fmt.Sprintf(`{"spec":{"containers":[{"name":"app","image":%q}]}}`, image))
}

func (p *subject) delete(options metav1.DeleteOptions) {
	p.t.Helper()
	p.acted = time.Now()
	check(p.t, p.pods.Delete(p.t.Context(), "pod", options))
}

func (p *subject) tookAtLeast(want time.Duration) {
	p.t.Helper()
	if took := time.Since(p.acted); took < want {
		p.t.Errorf("it took %v, want at least %v", took, want)
	}
}

// summary reads like "Running unready: CrashLoopBackOff x2", with init containers first and restarts after the x.
func summary(pod *corev1.Pod) string {
	text := string(pod.Status.Phase) + " unready:"
	if isReady(pod) {
		text = string(pod.Status.Phase) + " ready:"
	}
	lists := [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses}
	for _, statuses := range lists {
		for _, c := range statuses {
			switch {
			case c.State.Waiting != nil:
				text += " " + c.State.Waiting.Reason
			case c.State.Terminated != nil:
				text += fmt.Sprint(" exit-", c.State.Terminated.ExitCode)
			default:
				text += " running"
			}
			if c.RestartCount > 0 {
				text += fmt.Sprint(" x", c.RestartCount)
			}
		}
	}
	return text
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func app(pod *corev1.Pod) corev1.ContainerStatus { return pod.Status.ContainerStatuses[0] }
