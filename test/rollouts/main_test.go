// Package rollouts runs rollouts through the built binary against the sandbox.
package rollouts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// calm is how long something that must not happen is given to happen.
const calm = 1500 * time.Millisecond

var (
	shared *rig.Server
	spare  = rig.NewPool(3)
)

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&shared)) }

// site is one test's namespace, with one workload called web.
type site struct {
	*rig.Rig
	t         *testing.T
	server    *rig.Server
	api       *rig.Client
	namespace string
	// original is the workload before any rollout.
	original client.Object
	kind     string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared)
}

// ownSite has a server that the test may kill, on a cluster that no other test uses meanwhile.
func ownSite(t *testing.T, args ...string) *site {
	t.Parallel()
	r := spare.Borrow(t)
	return siteOn(t, r, serve(t, r, args...))
}

func serve(t *testing.T, r *rig.Rig, args ...string) *rig.Server {
	server, err := r.Serve(args...)
	rig.Must(t, err)
	rig.Must(t, r.AwaitGuard())
	return server
}

func siteOn(t *testing.T, r *rig.Rig, server *rig.Server) *site {
	return &site{Rig: r, t: t, server: server, api: server.As(r.Token("ci", "*=admin")), namespace: r.Namespace(t)}
}

func (s *site) deployment(image string, size int32, edits ...func(*appsv1.DeploymentSpec)) {
	d := rig.Deployment(s.namespace, "web", image, size)
	for _, edit := range edits {
		edit(&d.Spec)
	}
	s.create("Deployment", d, image)
}

func (s *site) statefulSet(image string, size int32, edits ...func(*appsv1.StatefulSetSpec)) {
	set := rig.StatefulSet(s.namespace, "web", image, size)
	for _, edit := range edits {
		edit(&set.Spec)
	}
	s.create("StatefulSet", set, image)
}

func (s *site) create(kind string, workload client.Object, image string) {
	s.kind, s.original = kind, workload
	if strings.Contains(image, "never-ready") {
		s.Create(s.t, workload)
	} else {
		s.CreateReady(s.t, workload)
	}
}

// eachKind runs a test for a Deployment and for both policies of a StatefulSet.
func eachKind(t *testing.T, size int32, test func(*testing.T, *site)) {
	t.Parallel()
	const image = "web:v1"
	for name, create := range map[string]func(*site){
		"Deployment":   func(s *site) { s.deployment(image, size) },
		"OrderedReady": func(s *site) { s.statefulSet(image, size) },
		"Parallel":     func(s *site) { s.statefulSet(image, size, parallelFrom(3)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			create(s)
			test(t, s)
		})
	}
}

func parallelFrom(start int32) func(*appsv1.StatefulSetSpec) {
	return func(spec *appsv1.StatefulSetSpec) {
		spec.PodManagementPolicy = appsv1.ParallelPodManagement
		spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: start}
	}
}

func budgets(surge, unavailable string) func(*appsv1.DeploymentSpec) {
	return func(spec *appsv1.DeploymentSpec) {
		spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
			MaxSurge:       new(intstr.Parse(surge)),
			MaxUnavailable: new(intstr.Parse(unavailable)),
		}
	}
}

// start creates the rollout r. Each of more is a line of YAML.
func (s *site) start(image, batches string, more ...string) *rig.Rollout {
	s.t.Helper()
	body := fmt.Sprintf("name: r\ntarget: {kind: %s, name: web}\nimages: {app: %q}\nbatches: %s\n%s",
		s.kind, image, batches, strings.Join(more, "\n"))
	return s.api.Start(s.t, s.namespace, body)
}

func (s *site) kubectl(args ...string) (string, error) {
	return s.Kubectl(append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *site) scale(size int32) { s.Scale(s.t, s.original.DeepCopyObject().(client.Object), size) }

func (s *site) workload() client.Object {
	var live client.Object = &appsv1.Deployment{}
	if s.kind == "StatefulSet" {
		live = &appsv1.StatefulSet{}
	}
	rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKeyFromObject(s.original), live))
	return live
}

func (s *site) stored() *v1alpha1.Rollout {
	var r v1alpha1.Rollout
	rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: "r"}, &r))
	return &r
}

// wantHandedBack compares the workload with the original, apart from its size and the given image.
func (s *site) wantHandedBack(image string) {
	s.t.Helper()
	spec := func(workload client.Object, image string) any {
		var spec any
		var template *corev1.PodTemplateSpec
		switch w := workload.DeepCopyObject().(type) {
		case *appsv1.Deployment:
			spec, template, w.Spec.Replicas = &w.Spec, &w.Spec.Template, nil
		case *appsv1.StatefulSet:
			spec, template, w.Spec.Replicas = &w.Spec, &w.Spec.Template, nil
		}
		if image != "" {
			template.Spec.Containers[0].Image = image
		}
		return spec
	}
	live := s.workload()
	if diff := cmp.Diff(spec(s.original, image), spec(live, "")); diff != "" {
		s.t.Errorf("the spec was not handed back (-want +got):\n%s", diff)
	}
	if marks := fmt.Sprint(live.GetLabels(), live.GetAnnotations()); strings.Contains(marks, "tidegate.dev") {
		s.t.Errorf("marks are left: %s", marks)
	}
}

func (s *site) succeeds(r *rig.Rollout, image string) *store.Rollout {
	s.t.Helper()
	view := r.Await(store.PhaseSucceeded, "Completed")
	s.wantHandedBack(image)
	s.awaitPods(0, int(view.Replicas))
	return view
}

func (s *site) aborts(r *rig.Rollout) {
	s.t.Helper()
	r.Do("abort")
	view := r.Await(store.PhaseRolledBack, "Aborted")
	s.wantHandedBack("")
	s.awaitPods(int(view.Replicas), 0)
}
