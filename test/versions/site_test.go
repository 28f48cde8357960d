package versions

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

const standbyLabel = "tidegate.dev/standby-pool"

// site is one journey's crowded namespace. Its workload is called web, with the container app.
type site struct {
	*rig.Rig
	cluster   *cluster
	t         *testing.T
	api       *rig.Client
	namespace string
}

func (c *cluster) newSite(t *testing.T) *site {
	s := &site{Rig: c.hub, cluster: c, t: t, namespace: c.hub.Namespace(t)}
	s.api = c.server.As(c.hub.Token("ci", "*=admin"))
	crowd(t, c.hub, s.namespace)
	return s
}

// onMember makes a crowded namespace of the same name in the member cluster.
func (s *site) onMember() *site {
	member := *s
	member.Rig = s.cluster.member
	kubectl(s.t, member.Rig, "create", "namespace", s.namespace)
	crowd(s.t, member.Rig, s.namespace)
	return &member
}

func (s *site) path(rest string) string { return "/api/v1/namespaces/" + s.namespace + "/" + rest }

func (s *site) key() client.ObjectKey { return client.ObjectKey{Namespace: s.namespace, Name: "web"} }

// put sends an object as JSON.
func (s *site) put(path string, body map[string]any) {
	s.t.Helper()
	s.api.Do(http.MethodPut, s.path(path), body).WantPut(s.t)
}

// deployment returns web on web:v1, fit for restricted Pod Security.
func (s *site) deployment(size int32) *appsv1.Deployment {
	deployment := rig.Deployment(s.namespace, "web", "web:v1", size)
	deployment.Spec.Template.Spec.Containers[0].SecurityContext = rig.Restricted()
	return deployment
}

// roll starts a rollout of web. The other fields are YAML.
func (s *site) roll(kind, image, fields string) *rig.Rollout {
	s.t.Helper()
	return s.api.Start(s.t, s.namespace, rolloutBody(kind, image, fields))
}

func rolloutBody(kind, image, fields string) string {
	return fmt.Sprintf("{target: {kind: %s, name: web}, images: {app: %q}, %s}", kind, image, fields)
}

// serves reports whether a pod is neither leaving nor standing by.
func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Labels[standbyLabel] == ""
}

func standsBy(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Labels[standbyLabel] != ""
}

// awaitServing waits until the serving pods are ready, and so many of them have each image in the container.
func (s *site) awaitServing(container string, want map[string]int) []*corev1.Pod {
	s.t.Helper()
	return s.awaitPods(serves, container, want)
}

func (s *site) awaitPods(counts func(*corev1.Pod) bool, container string, want map[string]int) (pods []*corev1.Pod) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprint("the pods ", want), func() error {
		pods = slices.DeleteFunc(s.Pods(s.t, s.namespace), func(pod *corev1.Pod) bool { return !counts(pod) })
		got := map[string]int{}
		for _, pod := range pods {
			rig.Must(s.t, checkAdmitted(pod))
			if !rig.IsReady(pod) {
				return fmt.Errorf("%s is not ready", pod.Name)
			}
			if !runsItsImages(pod) {
				return fmt.Errorf("%s still runs a former image", pod.Name)
			}
			got[containerOf(pod, container).Image]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("they are %v", got)
		}
		return nil
	})
	return pods
}

// runsItsImages is false between an in-place change of an image and the start of the new container.
// Meanwhile the pod is still ready.
func runsItsImages(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Image != containerOf(pod, status.Name).Image
	})
}

// keepsReady fails the test if, from now on, fewer serving pods are ever ready.
func (s *site) keepsReady(least int) {
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		ready := slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !serves(pod) || !rig.IsReady(pod) })
		if len(ready) < least {
			return fmt.Errorf("only %d pods were ready, and %d must be", len(ready), least)
		}
		return nil
	})
}

func uids(pods []*corev1.Pod) []types.UID {
	var all []types.UID
	for _, pod := range pods {
		all = append(all, pod.UID)
	}
	return all
}
