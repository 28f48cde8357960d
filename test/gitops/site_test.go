package gitops

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	deployment  = "Deployment"
	statefulSet = "StatefulSet"

	size = 4
	// oneAtTheGate is the first batch of most journeys.
	oneAtTheGate = "batches: [{replicas: 1, pause: true}]"
	// hasty is a deadline that must be missed. It is still long enough for a busy machine to roll back.
	hasty = oneAtTheGate + ", progressDeadlineSeconds: 10"
	// broken is a tag that cannot be pulled.
	broken = "v9-pull-error"
)

// pods counts ready pods by the tag of their image.
type pods = map[string]int

// site is one journey's namespace, whose policy selects every workload. The journey's is called web.
type site struct {
	*rig.Rig
	t               *testing.T
	api             *rig.Client
	kind, namespace string
	// known is the rollouts that nextRollout has returned.
	known []string
}

func eachKind(t *testing.T, journey func(*site)) {
	t.Parallel()
	for _, kind := range []string{deployment, statefulSet} {
		t.Run(kind, func(t *testing.T) { journey(newSite(t, kind)) })
	}
}

func newSite(t *testing.T, kind string) *site {
	t.Parallel()
	r := rig.Shared()
	s := &site{Rig: r, t: t, kind: kind, namespace: r.Namespace(t)}
	s.api = server.As(r.Token("on-call", s.namespace+"=operator"))
	s.usePlan(oneAtTheGate)
	return s
}

// usePlan takes fields of a plan in YAML.
func (s *site) usePlan(fields string) {
	s.t.Helper()
	const spec = "{selector: {}, onTemplateChange: Rollout, plan: {maxSurge: 1, maxUnavailable: 0, " +
		"onFailure: Rollback, %s}}"
	s.ApplyPolicy(s.t, s.namespace, "all", fmt.Sprintf(spec, fields))
}

// manifest returns the workload as people write it. The settings are more fields of its spec, in YAML.
func (s *site) manifest(tag, settings string) string {
	const format = `apiVersion: apps/v1
kind: %s
metadata: {name: web, namespace: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:%s"}]}
  %s
`
	return fmt.Sprintf(format, s.kind, s.namespace, size, tag, settings)
}

// ownStrategy is settings that give a value to a field that a rollout borrows.
func (s *site) ownStrategy() string {
	if s.kind == statefulSet {
		return "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}"
	}
	return "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 3}}"
}

func (s *site) workload() *unstructured.Unstructured {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(s.kind))
	rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "web"}, object))
	return object
}

// wantField checks what kubectl prints for a JSONPath into the workload.
func (s *site) wantField(path, want string) {
	s.t.Helper()
	got, err := s.Kubectl("get", s.kind+"/web", "--namespace", s.namespace, "--output", "jsonpath={"+path+"}")
	rig.Must(s.t, err)
	if got != want {
		s.t.Errorf("%s is %q, want %q", path, got, want)
	}
}

// awaitHandedBack waits until nothing of Tidegate's is left on the workload.
func (s *site) awaitHandedBack() {
	s.t.Helper()
	rig.Eventually(s.t, "the hand-back", func() error {
		object := s.workload()
		if _, isHeld := object.GetLabels()[v1alpha1.LabelHold]; isHeld {
			return fmt.Errorf("it is still held: %v", object.GetLabels())
		}
		for _, entry := range object.GetManagedFields() {
			if entry.Manager == "tidegate" && entry.Subresource == "" {
				return fmt.Errorf("the manager tidegate owns %s", entry.FieldsV1)
			}
		}
		return nil
	})
}

func (s *site) rollouts() []*store.Rollout {
	s.t.Helper()
	var page struct{ Items []*store.Rollout }
	reply := s.api.Do(http.MethodGet, rig.RolloutsPath(s.namespace), nil)
	reply.Want(s.t, http.StatusOK)
	reply.Decode(s.t, &page)
	return page.Items
}

// nextRollout waits until the API lists a rollout that this has not returned before.
func (s *site) nextRollout() *rig.Rollout {
	s.t.Helper()
	var name string
	rig.Eventually(s.t, "a new rollout", func() error {
		for _, view := range s.rollouts() {
			if !slices.Contains(s.known, view.Name) {
				name = view.Name
				return nil
			}
		}
		return fmt.Errorf("there are only %v", s.known)
	})
	s.known = append(s.known, name)
	return s.api.Rollout(s.t, s.namespace, name)
}

// nextGate waits until a new rollout waits for approval with these pods.
func (s *site) nextGate(want pods) *rig.Rollout {
	s.t.Helper()
	rollout := s.nextRollout()
	rollout.AwaitGate(0)
	s.awaitPods(want)
	return rollout
}

func (s *site) wantNoNewRollout() {
	s.t.Helper()
	if all := s.rollouts(); len(all) != len(s.known) {
		s.t.Errorf("there are %d rollouts, want only %v", len(all), s.known)
	}
}

func (s *site) awaitPods(want pods) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprint("the pods ", want), func() error { return s.checkPods(want) })
}

// wantPods does not wait.
func (s *site) wantPods(want pods) {
	s.t.Helper()
	rig.Must(s.t, s.checkPods(want))
}

func (s *site) checkPods(want pods) error {
	got := pods{}
	for _, pod := range s.Pods(s.t, s.namespace) {
		if pod.DeletionTimestamp != nil {
			continue
		}
		tag := pod.Spec.Containers[0].Image[len("web:"):]
		if !rig.IsReady(pod) {
			tag += " (not ready)"
		}
		got[tag]++
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the pods are %v, want %v", got, want)
	}
	return nil
}

// keepsServing fails the test if, from now on, ready pods ever fall below what the plan allows.
func (s *site) keepsServing() {
	least := size
	if s.kind == statefulSet {
		least--
	}
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		ready := slices.DeleteFunc(
			all,
			func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil || !rig.IsReady(p) },
		)
		if len(ready) < least {
			return fmt.Errorf("only %d pods were ready, and %d must be", len(ready), least)
		}
		return nil
	})
}
