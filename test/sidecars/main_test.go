// Package sidecars tests sidecar sets through the built binary against the sandbox.
package sidecars

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// calm is how long something that must not happen is given to happen.
	calm   = 1500 * time.Millisecond
	system = rig.System
)

var (
	shared *rig.Server
	spare  = rig.NewPool(1)
)

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&shared)) }

// site is one test's namespace. Its set is called agent, and selects pods with the label agent=on.
type site struct {
	*rig.Rig
	t         *testing.T
	server    *rig.Server
	api       *rig.Client
	namespace string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared)
}

func siteOn(t *testing.T, r *rig.Rig, server *rig.Server) *site {
	return &site{Rig: r, t: t, server: server, api: server.As(r.Token("ci", "*=admin")), namespace: r.Namespace(t)}
}

func (s *site) path(rest string) string { return "/api/v1/namespaces/" + s.namespace + "/" + rest }

func plain(image string) string { return fmt.Sprintf("containers: [{name: agent, image: %q}]", image) }

func native(image string) string {
	return fmt.Sprintf("initContainers: [{name: agent, image: %q, restartPolicy: Always}]", image)
}

func (s *site) try(lines ...string) rig.Reply {
	return s.api.Do(http.MethodPut, s.path("sidecarsets/agent"),
		"selector: {matchLabels: {agent: 'on'}}\n"+strings.Join(lines, "\n"), "Content-Type", "application/yaml")
}

// put takes lines of YAML, and returns once a pod that is created would get sidecars.
func (s *site) put(lines ...string) {
	s.t.Helper()
	s.try(lines...).WantPut(s.t)
	// A PUT waits for the controller only so long, which on a busy machine is not enough.
	rig.Eventually(s.t, "the new revision", func() error {
		var set v1alpha1.SidecarSet
		rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "agent"}, &set))
		pod := s.pod("probe")
		rig.Must(s.t, s.Kube.Create(s.t.Context(), pod, client.DryRunAll))
		injected := pod.Annotations["tidegate.dev/sidecars"]
		if set.Status.ObservedGeneration != set.Generation || !strings.Contains(injected, set.Status.Revision) {
			return fmt.Errorf("the status is %+v, and a new pod has %s", set.Status, injected)
		}
		return nil
	})
}

func (s *site) awaitInjection() {
	rig.Eventually(s.t, "the webhook", func() error {
		pod := s.pod("probe")
		rig.Must(s.t, s.Kube.Create(s.t.Context(), pod, client.DryRunAll))
		if pod.Annotations["tidegate.dev/sidecars"] == "" {
			return fmt.Errorf("a new pod has only %v", pod.Annotations)
		}
		return nil
	})
}

func (s *site) pod(name string) *corev1.Pod {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:v1"}}}}
	pod.Namespace, pod.Name, pod.Labels = s.namespace, name, map[string]string{"agent": "on"}
	return pod
}

func (s *site) deployment(size int32) client.Object {
	d := rig.Deployment(s.namespace, "web", "web:v1", size)
	d.Spec.Template.Labels["agent"] = "on"
	s.CreateReady(s.t, d)
	return d
}

func (s *site) roll(image, batches string, more ...string) *rig.Rollout {
	body := fmt.Sprintf("target: {kind: SidecarSet, name: agent}\nimages: {agent: %q}\nbatches: %s\n%s", image, batches,
		strings.Join(more, "\n"))
	return s.api.Start(s.t, s.namespace, body)
}

func (s *site) pods() []*corev1.Pod {
	return slices.DeleteFunc(s.Pods(s.t, s.namespace), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil
	})
}

func (s *site) list(path string) []store.PodSidecar {
	s.t.Helper()
	var page store.Page[store.PodSidecar]
	reply := s.api.Do(http.MethodGet, s.path(path), nil)
	reply.Decode(s.t, &page)
	if reply.Status != http.StatusOK {
		s.t.Fatal(reply)
	}
	return page.Items
}

func (s *site) awaitSet(what string, test func(*store.SidecarSet) bool) (view *store.SidecarSet) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() error {
		view = &store.SidecarSet{}
		s.api.Do(http.MethodGet, s.path("sidecarsets/agent"), nil).Decode(s.t, view)
		if !test(view) {
			return fmt.Errorf("the set is %+v", view)
		}
		return nil
	})
	return view
}

// agent is a pod's sidecar, as its spec, its status and its annotation have it.
type agent struct {
	image, state string
	since        time.Time
	status       corev1.ContainerStatus
}

func agentOf(pod *corev1.Pod) (a agent) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name == "agent" {
			a.image = container.Image
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == "agent" {
			a.status = status
		}
	}
	var records map[string]struct {
		State           string
		UpdateTimestamp time.Time
	}
	_ = json.Unmarshal([]byte(pod.Annotations["tidegate.dev/sidecars"]), &records)
	for _, record := range records {
		a.state, a.since = record.State, record.UpdateTimestamp
	}
	return a
}

func normalOn(image string, pods []*corev1.Pod) (n int) {
	for _, pod := range pods {
		if a := agentOf(pod); a.image == image && a.state == "Normal" && a.status.Ready {
			n++
		}
	}
	return n
}

func (s *site) has(image string, want int) func() error {
	return func() error {
		if pods := s.pods(); normalOn(image, pods) != want {
			return fmt.Errorf("%d of %d pods are Normal on %s, want %d", normalOn(image, pods), len(pods), image, want)
		}
		return nil
	}
}

func (s *site) await(image string, want int) {
	s.t.Helper()
	rig.Eventually(s.t, "the sidecars", s.has(image, want))
}

func (s *site) holdsAt(image string, want int) {
	s.t.Helper()
	s.await(image, want)
	rig.Consistently(s.t, "the sidecars", calm, s.has(image, want))
}

// inPlace checks every pod event until the test ends: no pod is replaced, no application restarts,
// at most mostDown pods are unready, and none is Normal on a changed image before its new container is ready.
func (s *site) inPlace(mostDown int) {
	before := map[types.UID]agent{}
	for _, pod := range s.pods() {
		before[pod.UID] = agentOf(pod)
	}
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		down := 0
		for _, pod := range pods {
			was, known := before[pod.UID]
			now := agentOf(pod)
			isApp := func(c corev1.ContainerStatus) bool { return c.Name == "app" }
			app := pod.Status.ContainerStatuses[slices.IndexFunc(pod.Status.ContainerStatuses, isApp)]
			restartedAndReady := now.status.ContainerID != was.status.ContainerID && now.status.Ready
			switch {
			case !known || pod.DeletionTimestamp != nil || app.RestartCount > 0:
				return fmt.Errorf("%s was replaced or restarted", pod.Name)
			case now.image != was.image && now.state == "Normal" && !restartedAndReady:
				return fmt.Errorf("%s is Normal too early: %+v", pod.Name, now)
			case now.image != was.image && now.state == "Normal":
				before[pod.UID] = now
			}
			if !rig.IsReady(pod) {
				down++
			}
		}
		if down > mostDown {
			return fmt.Errorf("%d pods were unready, and %d may be", down, mostDown)
		}
		return nil
	})
}
