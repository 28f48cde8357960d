// Package standby tests pools and warm rollouts through the built binary against the sandbox.
package standby

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// calm is how long something that must not happen is given to happen.
	calm = 1500 * time.Millisecond
	// A cold pod of these images stays cold for long enough to be replaced on a busy machine.
	v1, v2 = "web:v1-slow-start-6s", "web:v2-slow-start-6s"

	poolLabel = "tidegate.dev/standby-pool"
)

var (
	shared *rig.Server
	spare  = rig.NewPool(1)
)

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&shared)) }

// site is one test's namespace. Its Deployment and its pool are both called web.
type site struct {
	*rig.Rig
	t               *testing.T
	api             *rig.Client
	namespace, path string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared)
}

func siteOn(t *testing.T, r *rig.Rig, server *rig.Server) *site {
	namespace := r.Namespace(t)
	return &site{
		Rig:       r,
		t:         t,
		api:       server.As(r.Token("ci", "*=admin")),
		namespace: namespace,
		path:      "/api/v1/namespaces/" + namespace + "/",
	}
}

func (s *site) web(image string, size int32) *appsv1.Deployment {
	d := rig.Deployment(s.namespace, "web", image, size)
	d.Spec.Template.Labels["tier"], d.Spec.Template.Labels["team"] = "front", "shop"
	return d
}

// withPool returns once the Deployment and a full pool are ready.
func (s *site) withPool(size, standby int32) {
	s.put(standby)
	s.CreateReady(s.t, s.web(v1, size))
	s.awaitFull(standby)
}

func (s *site) try(name, kind string, replicas int32) rig.Reply {
	return s.api.Do(http.MethodPut, s.path+"standbypools/"+name,
		fmt.Sprintf(`{"target": {"kind": %q, "name": "web"}, "replicas": %d}`, kind, replicas))
}

func (s *site) put(replicas int32) {
	s.t.Helper()
	s.try("web", "Deployment", replicas).WantPut(s.t)
}

func (s *site) scale(size int32) { s.Scale(s.t, s.web("", 0), size) }

func (s *site) patch(object client.Object, patch string) {
	rig.Must(s.t, s.Kube.Patch(s.t.Context(), object, client.RawPatch(types.StrategicMergePatchType, []byte(patch))))
}

func (s *site) awaitPool(what string, test func(*store.StandbyPool) bool) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() error {
		var view store.StandbyPool
		s.api.Do(http.MethodGet, s.path+"standbypools/web", nil).Decode(s.t, &view)
		if !test(&view) {
			return fmt.Errorf("the pool is %+v", view)
		}
		return nil
	})
}

func (s *site) awaitFull(n int32) {
	s.t.Helper()
	s.awaitPool("a full pool", func(pool *store.StandbyPool) bool {
		standby := s.standby()
		return pool.Ready == n && pool.Standby == n && len(standby) == int(n) &&
			len(standby.where(rig.IsReady)) == int(n)
	})
}

func (s *site) awaitCondition(kind, words string) {
	s.t.Helper()
	s.awaitPool(words, func(pool *store.StandbyPool) bool {
		return slices.ContainsFunc(pool.Conditions, func(c store.Condition) bool {
			return c.Type == kind && strings.Contains(c.Message, words)
		})
	})
}

type pods []*corev1.Pod

func split(all pods) (serving, standby pods) {
	for _, pod := range all {
		switch {
		case pod.DeletionTimestamp != nil:
		case pod.Labels[poolLabel] == "":
			serving = append(serving, pod)
		default:
			standby = append(standby, pod)
		}
	}
	return serving, standby
}

func (s *site) serving() pods {
	serving, _ := split(s.Pods(s.t, s.namespace))
	return serving
}

func (s *site) standby() pods {
	_, standby := split(s.Pods(s.t, s.namespace))
	return standby
}

func (p pods) where(test func(*corev1.Pod) bool) pods {
	return slices.DeleteFunc(slices.Clone(p), func(pod *corev1.Pod) bool { return !test(pod) })
}

func (p pods) among(others pods) pods {
	return p.where(func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(others, func(other *corev1.Pod) bool { return other.UID == pod.UID })
	})
}

func (p pods) on(image string) pods {
	return p.where(func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == image })
}

// serves checks that size pods serve, all ready, and that kept of them are among the given ones.
func (s *site) serves(size, kept int, among pods) func() error {
	return func() error {
		serving := s.serving()
		ready := len(serving.where(rig.IsReady))
		expected := len(serving.among(among))
		if len(serving) != size || ready != size || expected != kept {
			return fmt.Errorf("%d serve, %d are ready and %d are the expected ones; want %d and %d",
				len(serving), ready, expected, size, kept)
		}
		return nil
	}
}

func (s *site) awaitServing(size, kept int, among pods) {
	s.t.Helper()
	rig.Eventually(s.t, "the serving pods", s.serves(size, kept, among))
}

func (s *site) awaitStandby(what string, test func(pods) bool) (standby pods) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() error {
		standby = s.standby()
		if !test(standby) {
			return fmt.Errorf("%d pods stand by, %d of them ready", len(standby), len(standby.where(rig.IsReady)))
		}
		return nil
	})
	return standby
}

func none(standby pods) bool { return len(standby) == 0 }
