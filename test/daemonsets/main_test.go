// Package daemonsets tests rollouts of DaemonSets, on simulated nodes that each test has to itself.
package daemonsets

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// calm is how long something that must not happen is given to happen.
	calm = time.Second
	ref  = "daemonset/agent"
	// canary is batches with a gate after one node of zone b.
	canary = "batches: [{replicas: 1, nodeSelector: {zone: b}, pause: true}]"
)

var (
	shared *rig.Server
	// checks passes every HTTP check, and checked has their paths.
	checks  *httptest.Server
	checked sync.Map
)

func TestMain(m *testing.M) {
	checks = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		checked.Store(request.URL.Path, true)
	}))
	rig.Main(m, func(r *rig.Rig) (err error) {
		shared, err = r.Serve("--check-url-prefix", checks.URL+"/", "--check-secret-file", r.SecretFile)
		if err != nil {
			return err
		}
		return r.AwaitGuard()
	})
}

// site is one test's namespace and nodes, with one DaemonSet called agent. A node's name, such as b2, begins with
// its zone.
type site struct {
	*rig.Rig
	t         *testing.T
	server    *rig.Server
	api       *rig.Client
	namespace string
	// original is the DaemonSet before any rollout.
	original *appsv1.DaemonSet
}

func newSite(t *testing.T, nodes string) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared, nodes)
}

func siteOn(t *testing.T, r *rig.Rig, server *rig.Server, nodes string) *site {
	s := &site{Rig: r, t: t, server: server, api: server.As(r.Token("on-call", "*=admin")), namespace: r.Namespace(t)}
	s.join(nodes)
	return s
}

// join adds nodes, whose names have spaces between them.
func (s *site) join(nodes string, taints ...corev1.Taint) {
	for name := range strings.FieldsSeq(nodes) {
		s.AddNode(s.t, s.namespace, name, map[string]string{"zone": name[:1]}, taints...)
	}
}

func (s *site) node(name string) string { return s.namespace + "-" + name }

func (s *site) cordon(name string, cordoned bool) {
	s.PatchNode(s.t, s.node(name), fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, cordoned))
}

// install creates the DaemonSet with agent:v1, and waits for its pods.
func (s *site) install(edits ...func(*appsv1.DaemonSet)) {
	s.t.Helper()
	s.original = rig.DaemonSet(s.namespace, "agent", "agent:v1")
	for _, edit := range edits {
		edit(s.original)
	}
	s.CreateReady(s.t, s.original)
}

func (s *site) live() *appsv1.DaemonSet {
	var set appsv1.DaemonSet
	rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "agent"}, &set))
	return &set
}

// start creates a rollout from fields in YAML's flow style.
func (s *site) start(fields string) *rig.Rollout {
	s.t.Helper()
	return s.api.Start(s.t, s.namespace, body(fields))
}

func (s *site) post(fields string) rig.Reply {
	return s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace), body(fields), "Content-Type", "application/yaml")
}

func body(fields string) string { return "{target: {kind: DaemonSet, name: agent}, " + fields + "}" }

func to(tag string) string { return `images: {app: "agent:` + tag + `"}, ` }

func (s *site) kubectl(args ...string) (string, error) {
	return s.Kubectl(append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *site) must(args ...string) string {
	s.t.Helper()
	output, err := s.kubectl(args...)
	rig.Must(s.t, err)
	return output
}

// run runs the command line.
func (s *site) run(args ...string) (string, error) {
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	cmd.Env = []string{
		"TIDEGATE_URL=" + s.server.URL,
		"TIDEGATE_TOKEN=" + s.Token("ci", s.namespace+"=admin"),
		"TIDEGATE_NAMESPACE=" + s.namespace,
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// tidegate is run for a command that must succeed.
func (s *site) tidegate(args ...string) string {
	s.t.Helper()
	output, err := s.run(args...)
	if err != nil {
		s.t.Fatalf("tidegate %v: %v: %s", args, err, output)
	}
	return output
}

func (s *site) release(args ...string) string {
	s.t.Helper()
	return s.Release(s.t, s.namespace, "ds/agent", args...)
}

func (s *site) abort(r *rig.Rollout) {
	s.t.Helper()
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
}

func tagOf(pod *corev1.Pod) string { return strings.TrimPrefix(pod.Spec.Containers[0].Image, "agent:") }

func (s *site) nodeOf(pod *corev1.Pod) string {
	return strings.TrimPrefix(pod.Spec.NodeName, s.namespace+"-")
}

func (s *site) podOn(node string) *corev1.Pod {
	s.t.Helper()
	for _, pod := range s.Pods(s.t, s.namespace) {
		if s.nodeOf(pod) == node && pod.DeletionTimestamp == nil {
			return pod
		}
	}
	s.t.Fatalf("node %s has no pod", node)
	return nil
}

// nodes has, by the tag of an image, the names of the nodes on which a pod of it is ready.
type nodes = map[string]string

func (s *site) serving(pods []*corev1.Pod) (byTag nodes, count int) {
	names := map[string][]string{}
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && rig.IsReady(pod) {
			names[tagOf(pod)] = append(names[tagOf(pod)], s.nodeOf(pod))
			count++
		}
	}
	byTag = nodes{}
	for tag := range names {
		byTag[tag] = strings.Join(slices.Sorted(slices.Values(names[tag])), " ")
	}
	return byTag, count
}

func (s *site) serves(want nodes) func() error {
	return func() error {
		if got, _ := s.serving(s.Pods(s.t, s.namespace)); !maps.Equal(got, want) {
			return fmt.Errorf("ready are %v, want %v", got, want)
		}
		return nil
	}
}

func (s *site) await(want nodes) {
	s.t.Helper()
	rig.Eventually(s.t, "the pods", s.serves(want))
}

func (s *site) holdsAt(want nodes) {
	s.t.Helper()
	s.await(want)
	rig.Consistently(s.t, "the pods", calm, s.serves(want))
}

// always checks every version of the pods until the test ends.
func (s *site) always(check func([]*corev1.Pod) error) {
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, check)
}

func (s *site) keepsReady(least int) {
	s.always(func(pods []*corev1.Pod) error {
		if byTag, count := s.serving(pods); count < least {
			return fmt.Errorf("only %d pods were ready, and %d must be: %v", count, least, byTag)
		}
		return nil
	})
}

// onlyOnCanary fails the test if, from now on, a pod of the tag ever exists on a node other than b1.
func (s *site) onlyOnCanary(tag string) {
	s.always(func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			node := s.nodeOf(pod)
			if tagOf(pod) == tag && node != "" && node != "b1" {
				return fmt.Errorf("node %s got a pod of %s", node, tag)
			}
		}
		return nil
	})
}

// awaitStableInPlace waits until Kubernetes makes pods from agent:v1 again.
func (s *site) awaitStableInPlace() {
	s.t.Helper()
	rig.Eventually(s.t, "the stable template", func() error {
		live := s.live()
		image := live.Spec.Template.Spec.Containers[0].Image
		if image != "agent:v1" || live.Status.ObservedGeneration != live.Generation {
			return fmt.Errorf(
				"it has %s, at generation %d of %d",
				image,
				live.Status.ObservedGeneration,
				live.Generation,
			)
		}
		return nil
	})
}

// awaitFree waits until nothing of Tidegate's is left on the DaemonSet.
func (s *site) awaitFree() {
	s.t.Helper()
	rig.Eventually(s.t, "the hand-back", func() error {
		live := s.live()
		if marks := fmt.Sprint(live.Labels, live.Annotations, live.ManagedFields); strings.Contains(marks, "tidegate") {
			return fmt.Errorf("marks are left: %s", marks)
		}
		return nil
	})
}

func (s *site) wantOriginal() {
	s.t.Helper()
	s.awaitFree()
	if diff := cmp.Diff(s.original.Spec, s.live().Spec); diff != "" {
		s.t.Errorf("the spec differs from the original:\n%s", diff)
	}
}

// awaitLeftOut takes names and reasons, such as "b2=Down".
func (s *site) awaitLeftOut(r *rig.Rollout, want ...string) {
	s.t.Helper()
	r.Until(fmt.Sprint("the nodes that are left out to be ", want), func(view *store.Rollout) bool {
		var got []string
		if view.LeftOut != nil {
			for _, node := range view.LeftOut.Nodes {
				got = append(got, strings.TrimPrefix(node.Name, s.namespace+"-")+"="+node.Reason)
			}
		}
		return slices.Equal(got, want)
	})
}
