// Package placements tests placements through the built binary, against a hub and three members.
package placements

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// calm is how long something that must not happen is given to happen.
	calm               = 1500 * time.Millisecond
	v1, v2, v3, broken = "web:v1", "web:v2", "web:v3", "web:v9-never-ready"
)

var (
	server  *rig.Server
	members []*rig.Rig
	// checks fails every check.
	checks = httptest.NewServer(http.NotFoundHandler())
)

func TestMain(m *testing.M) {
	rig.Main(m, func(r *rig.Rig) (err error) {
		members, err = r.StartMembers(3)
		if err != nil {
			return err
		}
		server, err = r.Serve("--check-url-prefix", checks.URL+"/", "--check-secret-file", r.SecretFile)
		if err != nil {
			return err
		}
		return r.AwaitGuard()
	})
}

// site is one test's namespace, and its own names for the members: member i is the cluster
// namespace-i, with the label n=i. Its placement and its Deployment are both called web.
type site struct {
	*rig.Rig
	t               *testing.T
	api             *rig.Client
	namespace, path string
}

func newSite(t *testing.T, registered ...int) *site {
	t.Parallel()
	return aloneSite(t, registered...)
}

// aloneSite is for a test that disturbs the members or the server.
func aloneSite(t *testing.T, registered ...int) *site {
	r := rig.Shared()
	s := &site{Rig: r, t: t, api: server.As(r.Token("ci", "*=admin")), namespace: r.Namespace(t)}
	s.path = "/api/v1/namespaces/" + s.namespace + "/placements/web"
	for _, i := range registered {
		s.register(i)
	}
	t.Cleanup(func() {
		for i := range members {
			s.unregister(i)
		}
	})
	return s
}

func (s *site) cluster(i int) string { return fmt.Sprint(s.namespace, "-", i) }

// register takes labels as pairs of key and value.
func (s *site) register(i int, labels ...string) {
	kubeconfig, err := members[i].Sandbox.KubeconfigFor(s.namespace)
	rig.Must(s.t, err)
	s.registerAt(i, kubeconfig, labels...)
}

func (s *site) registerAt(i int, kubeconfig string, labels ...string) {
	all := map[string]string{"n": fmt.Sprint(i)}
	for pair := range slices.Chunk(labels, 2) {
		all[pair[0]] = pair[1]
	}
	s.api.Register(s.t, s.cluster(i), kubeconfig, s.namespace, all)
}

func (s *site) unregister(i int) rig.Reply {
	return s.api.Do(http.MethodDelete, "/api/v1/clusters/"+s.cluster(i), nil)
}

// spec returns a placement of web with 2 pods. More holds further fields, in YAML.
func spec(image string, more ...string) string {
	return fmt.Sprintf("{manifests: [%s], %s}", rig.Manifest("web", image, 2), strings.Join(more, ", "))
}

// override returns the field overrides, with one for member i.
func override(i int, operations string) string {
	return fmt.Sprintf(`overrides: [{clusterSelector: {matchLabels: {"n": "%d"}}, `+
		`target: {kind: Deployment, name: web}, patch: [%s]}]`, i, operations)
}

func replicas(n int) string { return fmt.Sprintf("{op: replace, path: /spec/replicas, value: %d}", n) }

func only(i ...string) string {
	values := `["` + strings.Join(i, `", "`) + `"]`
	return `clusterSelector: {matchExpressions: [{key: "n", operator: In, values: ` + values + `}]}`
}

func (s *site) try(body string) rig.Reply {
	return s.api.Do(http.MethodPut, s.path, body, "Content-Type", "application/yaml")
}

func (s *site) put(body string) {
	s.t.Helper()
	s.try(body).WantPut(s.t)
}

// land returns once the spec is available in every chosen cluster.
func (s *site) land(body string) {
	s.t.Helper()
	s.put(body)
	s.await("Available")
}

func (s *site) await(reason string) (view store.Placement) {
	s.t.Helper()
	rig.Eventually(s.t, "the placement to be "+reason, func() error {
		s.api.Do(http.MethodGet, s.path, nil).Decode(s.t, &view)
		if view.Reason != reason {
			return fmt.Errorf("it is %s: %s", view.Reason, view.Message)
		}
		return nil
	})
	return view
}

// binding returns the zero value if member i has none.
func (s *site) binding(i int) store.Binding {
	var page store.Page[store.Binding]
	s.api.Do(http.MethodGet, s.path+"/bindings", nil).Decode(s.t, &page)
	for _, b := range page.Items {
		if b.Cluster == s.cluster(i) {
			return b
		}
	}
	return store.Binding{}
}

func (s *site) awaitBinding(i int, reason string) (b store.Binding) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprint("binding ", i, " to be ", reason), func() error {
		b = s.binding(i)
		if b.Reason != reason {
			return fmt.Errorf("it is %+v", b)
		}
		return nil
	})
	return b
}

func (s *site) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

// web returns nil if member i lacks it.
func (s *site) web(i int) *appsv1.Deployment {
	var d appsv1.Deployment
	if err := members[i].Kube.Get(s.t.Context(), s.key("web"), &d); err != nil {
		rig.Must(s.t, client.IgnoreNotFound(err))
		return nil
	}
	return &d
}

// runs checks each member's image. "" is for one without the Deployment.
func (s *site) runs(want ...string) func() error {
	return func() error {
		got := make([]string, len(members))
		for i := range members {
			if d := s.web(i); d != nil {
				got[i] = d.Spec.Template.Spec.Containers[0].Image
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the members run %q, not %q", got, want)
		}
		return nil
	}
}

func (s *site) want(images ...string) {
	s.t.Helper()
	rig.Must(s.t, s.runs(images...)())
}

// stays waits for the images, and checks that nothing moves on from them.
func (s *site) stays(images ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the images", s.runs(images...))
	rig.Consistently(s.t, "the images", calm, s.runs(images...))
}

// always checks every version of member i's Deployment until the test ends.
func (s *site) always(i int, check func(*appsv1.Deployment) error) {
	rig.Follow(s.t, members[i], s.namespace, &appsv1.DeploymentList{}, func(all []*appsv1.Deployment) error {
		if len(all) == 0 {
			return fmt.Errorf("member %d has lost its Deployment", i)
		}
		return check(all[0])
	})
}

func never(image string) func(*appsv1.Deployment) error {
	return func(d *appsv1.Deployment) error {
		if d.Spec.Template.Spec.Containers[0].Image == image {
			return fmt.Errorf("%s has reached a cluster that it must not", image)
		}
		return nil
	}
}

// traffic lists what the server has done since: its requests to the members, watches and heartbeats
// aside, and its writes to the namespace on the hub.
func (s *site) traffic(since time.Time) (requests []rig.AuditEntry) {
	for _, member := range members {
		isBackground := func(e rig.AuditEntry) bool { return e.Resource == "" || e.Verb == "watch" }
		requests = append(requests, slices.DeleteFunc(member.Requests(s.namespace), isBackground)...)
	}
	requests = append(requests, slices.DeleteFunc(s.Requests("tidegate"), func(e rig.AuditEntry) bool {
		return (e.Namespace != s.namespace && !strings.Contains(e.Name, s.namespace)) || !e.Writes()
	})...)
	return slices.DeleteFunc(requests, func(e rig.AuditEntry) bool { return e.At.Before(since) })
}

// quiet waits for a stretch with no traffic that is longer than the first retries would leave.
func (s *site) quiet() {
	s.t.Helper()
	time.Sleep(calm)
	since := time.Now()
	time.Sleep(3 * calm)
	if requests := s.traffic(since); len(requests) > 0 {
		s.t.Fatalf("there is traffic: %+v", requests)
	}
}

func (s *site) roll(image, more string) *rig.Rollout {
	s.t.Helper()
	return s.api.Start(s.t, s.namespace,
		fmt.Sprintf("{target: {kind: Placement, name: web}, images: {app: %q}, %s}", image, more))
}

const gated = "batches: [{replicas: 1, pause: true}, {replicas: 100%}]"
