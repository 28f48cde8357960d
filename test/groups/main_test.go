// Package groups tests that several targets are released together: all of them, or none.
package groups

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// calm is how long something that must not happen is given to happen.
const calm = time.Second

var (
	shared *rig.Server
	spare  = rig.NewPool(1)
)

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&shared)) }

// site is one test's namespace. Its group is called "release", and is written with kubectl.
type site struct {
	*rig.Rig
	t         *testing.T
	namespace string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, rig.Shared())
}

func siteOn(t *testing.T, r *rig.Rig) *site { return &site{Rig: r, t: t, namespace: r.Namespace(t)} }

func (s *site) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

// deployment has four pods of NAME:v1. It may have one more, and none fewer.
func (s *site) deployment(name string) *appsv1.Deployment {
	deployment := rig.Deployment(s.namespace, name, name+":v1", 4)
	deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge:       new(intstr.FromInt32(1)),
		MaxUnavailable: new(intstr.FromInt32(0)),
	}
	return deployment
}

func (s *site) deploy(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.CreateReady(s.t, s.deployment(name))
	}
}

// member returns one that gives a workload's container the image NAME:TAG.
func member(kind, name, tag string) string {
	return fmt.Sprintf(
		`{name: %[2]s, target: {kind: %[1]s, name: %[2]s}, images: {app: "%[2]s:%[3]s"}}`,
		kind,
		name,
		tag,
	)
}

// toV2 returns the members field for Deployments.
func toV2(names ...string) string {
	members := make([]string, len(names))
	for i, name := range names {
		members[i] = member("Deployment", name, "v2")
	}
	return "members: [" + strings.Join(members, ", ") + "]"
}

func (s *site) kubectl(stdin string, args ...string) error {
	_, err := s.KubectlStdin(stdin, append([]string{"--namespace", s.namespace}, args...)...)
	return err
}

func manifest(fields ...string) string {
	const format = "apiVersion: tidegate.dev/v1alpha1\nkind: RolloutGroup\nmetadata: {name: release}\nspec: {%s}\n"
	return fmt.Sprintf(format, strings.Join(fields, ", "))
}

// start takes the fields of the spec, in YAML's flow style.
func (s *site) start(fields ...string) {
	s.t.Helper()
	rig.Must(s.t, s.kubectl(manifest(fields...), "create", "--filename", "-"))
}

func (s *site) group() *v1alpha1.RolloutGroup {
	s.t.Helper()
	var g v1alpha1.RolloutGroup
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key("release"), &g))
	return &g
}

// commandPatch returns the merge patch that appends a command.
func (s *site) commandPatch(action v1alpha1.Action) string {
	var given []string
	for _, command := range s.group().Spec.Commands {
		given = append(given, fmt.Sprintf(`{"action": %q}`, command.Action))
	}
	given = append(given, fmt.Sprintf(`{"action": %q}`, action))
	return `{"spec": {"commands": [` + strings.Join(given, ", ") + `]}}`
}

func (s *site) command(action v1alpha1.Action) {
	s.t.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(s.commandPatch(action)))
	rig.Must(s.t, s.Kube.Patch(s.t.Context(), s.group(), patch))
}

func (s *site) resize(batches string, args ...string) error {
	patch := []string{"patch", "rolloutgroup/release", "--type=merge", "--patch", "spec: {batches: " + batches + "}"}
	return s.kubectl("", append(patch, args...)...)
}

func (s *site) until(what string, test func(*v1alpha1.RolloutGroupStatus) bool) *v1alpha1.RolloutGroupStatus {
	s.t.Helper()
	var g *v1alpha1.RolloutGroup
	rig.Eventually(s.t, what, func() error {
		g = s.group()
		if g.Status.ObservedGeneration != g.Generation || !test(&g.Status) {
			return fmt.Errorf("the group is %s (%s): %s", g.Status.Phase, g.Status.Reason, g.Status.Message)
		}
		return nil
	})
	return &g.Status
}

func (s *site) await(phase v1alpha1.Phase, reason string) *v1alpha1.RolloutGroupStatus {
	s.t.Helper()
	return s.until(fmt.Sprint(phase, " ", reason), func(status *v1alpha1.RolloutGroupStatus) bool {
		return status.Phase == phase && status.Reason == reason
	})
}

func (s *site) awaitGate(batch int32) *v1alpha1.RolloutGroupStatus {
	s.t.Helper()
	return s.until(fmt.Sprint("the gate of batch ", batch), func(status *v1alpha1.RolloutGroupStatus) bool {
		return status.Reason == v1alpha1.ReasonAwaitingApproval && status.CurrentBatch == batch
	})
}

// member returns a member's Rollout.
func (s *site) member(name string) *v1alpha1.Rollout {
	s.t.Helper()
	var r v1alpha1.Rollout
	for _, m := range s.group().Status.Members {
		if m.Name == name {
			rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key(m.Rollout), &r))
		}
	}
	return &r
}

func (s *site) rollouts() []v1alpha1.Rollout {
	s.t.Helper()
	var list v1alpha1.RolloutList
	rig.Must(s.t, s.Kube.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return list.Items
}

func atFault(status *v1alpha1.RolloutGroupStatus) string {
	var names []string
	for _, m := range status.Members {
		if m.AtFault {
			names = append(names, m.Name)
		}
	}
	return strings.Join(names, " ")
}

// images counts the containers of the pods that are not on their way out, by their image.
type images = map[string]int

func (s *site) runs(want images) func() error {
	return func() error {
		got := images{}
		for _, pod := range s.Pods(s.t, s.namespace) {
			for _, container := range pod.Spec.Containers {
				if pod.DeletionTimestamp == nil {
					got[container.Image]++
				}
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the images are %v, want %v", got, want)
		}
		return nil
	}
}

func (s *site) awaitImages(want images) {
	s.t.Helper()
	rig.Eventually(s.t, "the pods", s.runs(want))
}

func (s *site) holdsAt(want images) {
	s.t.Helper()
	s.awaitImages(want)
	rig.Consistently(s.t, "the pods", calm, s.runs(want))
}

// wantFree checks that no Deployment has anything left of a hold.
func (s *site) wantFree() {
	s.t.Helper()
	var list appsv1.DeploymentList
	rig.Must(s.t, s.Kube.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	for _, d := range list.Items {
		if d.Labels[v1alpha1.LabelHold] != "" || d.Spec.Paused || d.Spec.MinReadySeconds != 0 {
			s.t.Errorf("Deployment %s has not been handed back: %+v", d.Name, d.Spec)
		}
	}
}
