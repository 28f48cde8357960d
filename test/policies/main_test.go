// Package policies tests rollouts that a change of the pod template starts, and the ways forward from a bad one.
package policies

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// calm is how long something that must not happen is given to happen.
	calm = time.Second
	// gated is a plan with one canary and a gate.
	gated = `{batches: [{replicas: 1, pause: true}], maxSurge: 1, maxUnavailable: 0}`
	// halves has its gate when half of the pods are new.
	halves = `{batches: [{replicas: 50%, pause: true}], maxSurge: 1, maxUnavailable: 0}`
)

var (
	shared *rig.Server
	spare  = rig.NewPool(1)
)

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&shared)) }

// site is one test's namespace, with one workload called web.
type site struct {
	*rig.Rig
	t         *testing.T
	server    *rig.Server
	api       *rig.Client
	namespace string
	kind      string
	// last is the manifest that was last applied.
	last manifest
}

// manifest is a workload as it stands in Git.
type manifest struct {
	image    string
	replicas int
	// settings is YAML for the spec, with a comma at its end, and env is the items of a list.
	settings, env string
}

// tuning is what a chart sets of the fields that a rollout borrows.
var tuning = map[string]string{
	"Deployment": "progressDeadlineSeconds: 300, revisionHistoryLimit: 5, " +
		"strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 1}},",
	"StatefulSet": "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}},",
}

func siteOn(t *testing.T, r *rig.Rig, server *rig.Server, kind string) *site {
	api := server.As(r.Token("on-call", "*=admin"))
	return &site{Rig: r, t: t, server: server, api: api, namespace: r.Namespace(t), kind: kind}
}

func newSite(t *testing.T, kind string) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared, kind)
}

func eachKind(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for kind := range tuning {
		t.Run(kind, func(t *testing.T) { test(t, newSite(t, kind)) })
	}
}

// install applies the first manifest, with four pods of web:v1, and waits for them.
func (s *site) install(flags ...string) {
	s.t.Helper()
	s.apply(manifest{image: "web:v1", replicas: 4, settings: tuning[s.kind], env: "{name: OLD, value: x}"}, flags...)
	s.awaitPods("web:v1", 4)
}

// govern gives the namespace a policy, and waits until kube-apiserver has loaded its webhook.
func (s *site) govern(onChange, plan string) {
	s.t.Helper()
	s.ApplyPolicy(
		s.t,
		s.namespace,
		"all",
		fmt.Sprintf("{selector: {}, onTemplateChange: %s, plan: %s}", onChange, plan),
	)
	s.awaitWebhook()
}

func (s *site) awaitWebhook() {
	s.t.Helper()
	rig.Eventually(s.t, "the webhook", func() error {
		output, _ := s.kubectl("set", "image", s.ref(), "app=web:probe", "--dry-run=server")
		if !strings.Contains(strings.ToLower(output), "tidegate") {
			return fmt.Errorf("it was not called: %s", output)
		}
		return nil
	})
}

func (s *site) ref() string { return s.kind + "/web" }

func (s *site) yaml(m manifest) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: web, labels: {tier: web}}, spec: {%s replicas: %d,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [
    {name: app, image: %q, env: [{name: MODE, value: plain}, %s]}]}}}}`, s.kind, m.settings, m.replicas, m.image, m.env)
}

// serverSide applies as Helm 4 does: it takes no field by force.
var serverSide = []string{"apply", "--server-side", "--field-manager=chart"}

func (s *site) try(m manifest, command ...string) (string, error) {
	if len(command) == 0 {
		command = serverSide
	}
	return s.KubectlStdin(s.yaml(m), append([]string{"--namespace", s.namespace, "-f", "-"}, command...)...)
}

func (s *site) apply(m manifest, command ...string) string {
	s.t.Helper()
	output, err := s.try(m, command...)
	rig.Must(s.t, err)
	s.last = m
	return output
}

// ship applies a new image, and returns the rollout that the warning names.
func (s *site) ship(image string, command ...string) *rig.Rollout {
	s.t.Helper()
	m := s.last
	m.image = image
	return s.rolloutIn(s.apply(m, command...))
}

func (s *site) rolloutIn(output string) *rig.Rollout {
	s.t.Helper()
	// A write that races a hand-back is admitted twice, and the last warning is that of the try that was stored.
	parts := strings.Split(output, "by Tidegate's rollout ")
	if len(parts) == 1 {
		s.t.Fatalf("no warning names a rollout: %s", output)
	}
	return s.awaitRollout(strings.Fields(parts[len(parts)-1])[0])
}

// holder returns the rollout that the workload's hold names.
func (s *site) holder() *rig.Rollout {
	s.t.Helper()
	return s.awaitRollout(s.workload().GetAnnotations()[v1alpha1.AnnotationHeldBy])
}

func (s *site) awaitRollout(name string) *rig.Rollout {
	s.t.Helper()
	rig.Eventually(s.t, "rollout "+name, func() error {
		return s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &v1alpha1.Rollout{})
	})
	return s.api.Rollout(s.t, s.namespace, name)
}

// start creates a rollout through the API. The change is lines of YAML.
func (s *site) start(change string) *rig.Rollout {
	s.t.Helper()
	return s.api.Start(s.t, s.namespace, fmt.Sprintf("target: {kind: %s, name: web}\n%s", s.kind, change))
}

func (s *site) kubectl(args ...string) (string, error) {
	return s.Kubectl(append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *site) must(args ...string) string {
	s.t.Helper()
	output, err := s.kubectl(args...)
	rig.Must(s.t, err)
	return output
}

func (s *site) field(path string) string { return s.must("get", s.ref(), "-o", "jsonpath={"+path+"}") }

func (s *site) wantField(path, want string) {
	s.t.Helper()
	if got := s.field(path); got != want {
		s.t.Errorf("%s is %q, want %q", path, got, want)
	}
}

func (s *site) workload() client.Object {
	var live client.Object = &appsv1.Deployment{}
	if s.kind == "StatefulSet" {
		live = &appsv1.StatefulSet{}
	}
	rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "web"}, live))
	return live
}

func (s *site) rollouts() []v1alpha1.Rollout {
	var list v1alpha1.RolloutList
	rig.Must(s.t, s.Kube.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return list.Items
}

func (s *site) wantRollouts(n int) {
	s.t.Helper()
	if got := len(s.rollouts()); got != n {
		s.t.Errorf("there are %d rollouts, want %d", got, n)
	}
}

// wantNoDrift asks kubectl whether an apply of the last manifest would change anything. kubectl reads the workload and
// then makes a dry run, so its answer says nothing if Kubernetes has written a status between the two.
func (s *site) wantNoDrift() {
	s.t.Helper()
	rig.Eventually(s.t, "a diff of one version", func() error {
		output, err := s.try(s.last, "diff", "--server-side", "--field-manager=chart")
		if strings.Contains(output, "+  resourceVersion:") {
			return err
		}
		if err != nil {
			s.t.Errorf("there is drift: %v", err)
		}
		return nil
	})
}

// stallRollback aborts a rollout, and keeps its rollback from making pods until the returned function is called.
func (s *site) stallRollback(r *rig.Rollout) (resume func()) {
	s.t.Helper()
	s.must("create", "quota", "none", "--hard=pods=0")
	rig.Eventually(s.t, "the quota", func() error {
		if _, err := s.kubectl("run", "probe", "--image=probe", "--dry-run=server"); err == nil {
			return errors.New("a pod is still admitted")
		}
		return nil
	})
	r.Do("abort")
	s.must("wait", s.ref(), "--for=jsonpath={.spec.template.spec.containers[0].image}=web:v1")
	return func() { s.must("delete", "quota", "none") }
}

// awaitFree waits until nothing of Tidegate's is left on the workload.
func (s *site) awaitFree() {
	s.t.Helper()
	rig.Eventually(s.t, "the hand-back", func() error {
		live := s.workload()
		marks := fmt.Sprint(live.GetLabels(), live.GetAnnotations(), live.GetManagedFields())
		if strings.Contains(marks, "tidegate") {
			return fmt.Errorf("marks are left: %s", marks)
		}
		return nil
	})
}

func (s *site) finish(r *rig.Rollout, image string) {
	s.t.Helper()
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
	s.awaitPods(image, s.last.replicas)
}

func (s *site) abort(r *rig.Rollout) {
	s.t.Helper()
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
}

func (s *site) release(args ...string) {
	s.t.Helper()
	s.Release(s.t, s.namespace, s.ref(), args...)
}

func (s *site) post(change string) rig.Reply {
	body := fmt.Sprintf("target: {kind: %s, name: web}\n%s", s.kind, change)
	return s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace), body, "Content-Type", "application/yaml")
}

// census counts the pods that are not terminating by their image, and the ready ones among them.
func census(pods []*corev1.Pod) (byImage map[string]int, ready int) {
	byImage = map[string]int{}
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil {
			byImage[pod.Spec.Containers[0].Image]++
			if rig.IsReady(pod) {
				ready++
			}
		}
	}
	return byImage, ready
}

// podsAre takes images and counts in turn. Each pod must be ready, unless its image cannot be.
func (s *site) podsAre(imagesAndCounts ...any) func() error {
	want := map[string]int{}
	wantReady := 0
	for i := 0; i < len(imagesAndCounts); i += 2 {
		image, count := imagesAndCounts[i].(string), imagesAndCounts[i+1].(int)
		want[image] = count
		if !strings.Contains(image, "never-ready") {
			wantReady += count
		}
	}
	return func() error {
		if got, ready := census(s.Pods(s.t, s.namespace)); !maps.Equal(got, want) || ready != wantReady {
			return fmt.Errorf("the pods are %v with %d ready, want %v", got, ready, want)
		}
		return nil
	}
}

func (s *site) awaitPods(imagesAndCounts ...any) {
	s.t.Helper()
	rig.Eventually(s.t, "the pods", s.podsAre(imagesAndCounts...))
}

func (s *site) holdsAt(imagesAndCounts ...any) {
	s.t.Helper()
	s.awaitPods(imagesAndCounts...)
	rig.Consistently(s.t, "the pods", calm, s.podsAre(imagesAndCounts...))
}

// keepsServing checks every pod event until the test ends: four pods are ready, or three where there is no surge.
func (s *site) keepsServing() {
	least := map[string]int{"Deployment": 4, "StatefulSet": 3}[s.kind]
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		if byImage, ready := census(pods); ready < least {
			return fmt.Errorf("only %d pods were ready, of %v", ready, byImage)
		}
		return nil
	})
}

// runsAtMost checks every pod event until the test ends.
func (s *site) runsAtMost(image string, most int) {
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		if byImage, _ := census(pods); byImage[image] > most {
			return fmt.Errorf("the pods were %v, and only %d may be of %s", byImage, most, image)
		}
		return nil
	})
}
