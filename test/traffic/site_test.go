//go:build traffic && linux

package traffic

import (
	"fmt"
	"maps"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// These pods terminate gracefully, as one must that goes while its revision keeps weight.
const (
	v1 = "web:v1-slow-stop-5s"
	v2 = "web:v2-slow-stop-5s"
	v3 = "web:v3-slow-stop-5s"
)

// toWeb is the rules of a route that sends everything to the Service web.
const toWeb = "[{backendRefs: [{name: web, port: 80}]}]"

// pods counts ready pods by their image.
type pods = map[string]int

// site is one journey's namespace. Its Deployment, Service and route are all called web.
type site struct {
	*rig.Rig
	t         testing.TB
	server    *rig.Server
	api       *rig.Client
	namespace string
	// drainSeconds is longer than the site's gateway needs.
	drainSeconds int
	// url is Traefik's.
	url string
}

// newSite is on the shared cluster.
func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared)
}

// ownSite has a Tidegate that the test may kill.
func ownSite(t *testing.T) *site {
	t.Parallel()
	r := pool.Borrow(t)
	rig.Must(t, r.Sandbox.InstallGatewayAPI(t.Context()))
	server, err := r.Serve()
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, r.MissingRights()) })
	return siteOn(t, r, server)
}

func siteOn(t testing.TB, r *rig.Rig, server *rig.Server) *site {
	s := &site{Rig: r, t: t, server: server, namespace: r.Namespace(t), drainSeconds: 1}
	s.api = server.As(r.Token("ci", s.namespace+"=operator"))
	return s
}

func (s *site) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *site) apply(manifests string) {
	s.t.Helper()
	s.Apply(s.t, s.namespace, manifests)
}

// kubectl runs in the namespace.
func (s *site) kubectl(stdin string, args ...string) (output string, err error) {
	return s.KubectlStdin(stdin, append(args, "--namespace", s.namespace)...)
}

// deploy makes a Deployment and its Service, and returns once the pods are ready.
func (s *site) deploy(name, image string, size int32) {
	s.t.Helper()
	deployment := rig.Deployment(s.namespace, name, image, size)
	deployment.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8080}}
	s.apply(rig.Service(name))
	s.CreateReady(s.t, deployment)
}

// deployWeb also makes the route.
func (s *site) deployWeb(image string, size int32) {
	s.t.Helper()
	s.apply(rig.Route("HTTPRoute", "web", toWeb))
	s.deploy("web", image, size)
}

func (s *site) route() *gatewayv1.HTTPRoute {
	s.t.Helper()
	var route gatewayv1.HTTPRoute
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key("web"), &route))
	return &route
}

// traffic returns that field of a rollout or a plan, for a Service of the route web.
func (s *site) traffic(service string) string {
	return fmt.Sprintf("traffic: {httpRoute: web, service: %s, drainSeconds: %d}", service, s.drainSeconds)
}

// body returns a rollout that takes no ready pod away. Its other fields are YAML.
func body(target, image, fields string) string {
	const format = "{target: {kind: Deployment, name: %s}, images: {app: %q}, maxUnavailable: 0, %s}"
	return fmt.Sprintf(format, target, image, fields)
}

// roll starts a rollout of web that shifts its traffic.
func (s *site) roll(image, fields string) *rig.Rollout {
	s.t.Helper()
	return s.api.Start(s.t, s.namespace, body("web", image, s.traffic("web")+", "+fields))
}

func (s *site) post(body string) rig.Reply {
	return s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace), body, "Content-Type", "application/yaml")
}

// awaitGate also checks the weight that the rollout reports there.
func (s *site) awaitGate(rollout *rig.Rollout, batch, weight int32) {
	s.t.Helper()
	if got := ptr.Deref(rollout.AwaitGate(batch).Weight, -1); got != weight {
		s.t.Fatalf("at the gate of batch %d the weight is %d, want %d", batch, got, weight)
	}
}

// finish approves the last gate.
func finish(rollout *rig.Rollout) {
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
}

func abort(rollout *rig.Rollout) {
	rollout.Do("abort")
	rollout.Await(store.PhaseRolledBack, "Aborted")
}

func (s *site) awaitPods(want pods) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprint("the pods ", want), func() error { return s.checkPods(want) })
}

// checkPods leaves out the pods that are terminating.
func (s *site) checkPods(want pods) error {
	got := pods{}
	for _, pod := range s.Pods(s.t, s.namespace) {
		image := pod.Spec.Containers[0].Image
		switch {
		case pod.DeletionTimestamp != nil:
		case standsBy(pod):
			got[image+standingBy]++
		case !rig.IsReady(pod):
			got[image+" (not ready)"]++
		default:
			got[image]++
		}
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the pods are %v, want %v", got, want)
	}
	return nil
}

// standingBy follows the image of a standby pod in pods.
const standingBy = " (standing by)"

func standsBy(pod *corev1.Pod) bool { return pod.Labels["tidegate.dev/standby-pool"] != "" }

// podOn returns a serving pod that has the image.
func (s *site) podOn(image string) *corev1.Pod { return s.findPod(image, false) }

func (s *site) standbyPodOn(image string) *corev1.Pod { return s.findPod(image, true) }

func (s *site) findPod(image string, standby bool) *corev1.Pod {
	s.t.Helper()
	for _, pod := range s.Pods(s.t, s.namespace) {
		if pod.DeletionTimestamp == nil && pod.Spec.Containers[0].Image == image && standsBy(pod) == standby {
			return pod
		}
	}
	s.t.Fatalf("no such pod has %s", image)
	return nil
}

// scale goes through /scale, as an autoscaler does.
func (s *site) scale(size int32) {
	s.t.Helper()
	s.Scale(s.t, rig.Deployment(s.namespace, "web", "", 0), size)
}
