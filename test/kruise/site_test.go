//go:build kruise && linux

package kruise

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

// calm is how long something that must not happen is given to happen.
const calm = 1500 * time.Millisecond

// site is one test's namespace.
type site struct {
	*rig.Rig
	t   *testing.T
	api *rig.Client
	// path is the beginning of the namespace's REST routes.
	namespace, path string
}

// newSite makes the test parallel.
func newSite(t *testing.T) *site {
	t.Parallel()
	return newSerialSite(t)
}

// newSerialSite is for a test that suspends or kills something that the others need.
func newSerialSite(t *testing.T) *site {
	r := rig.Shared()
	namespace := r.Namespace(t)
	return &site{
		Rig:       r,
		t:         t,
		api:       shared.As(r.Token("ci", "*=admin")),
		namespace: namespace,
		path:      "/api/v1/namespaces/" + namespace + "/",
	}
}

// number returns an integer field, or 0 if there is none.
func number(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}

// createCloneSet returns the CloneSet "web" once its pods are ready.
func (s *site) createCloneSet(image string, replicas int64) *unstructured.Unstructured {
	s.t.Helper()
	set := openkruise.CloneSet(s.namespace, "web", image, replicas)
	s.Create(s.t, set)
	s.awaitSettled(set)
	return set
}

// awaitSettled reads a CloneSet back once OpenKruise has seen it and has all its pods ready.
func (s *site) awaitSettled(set *unstructured.Unstructured) {
	s.t.Helper()
	rig.Eventually(s.t, "the pods of "+set.GetName(), func() error {
		if err := s.Kube.Get(s.t.Context(), client.ObjectKeyFromObject(set), set); err != nil {
			return err
		}
		size := number(set, "spec", "replicas")
		seen := number(set, "status", "observedGeneration") == set.GetGeneration()
		if !seen || number(set, "status", "replicas") != size || number(set, "status", "readyReplicas") != size {
			status := set.Object["status"]
			return fmt.Errorf("generation %d, of size %d, has the status %v", set.GetGeneration(), size, status)
		}
		return nil
	})
}

// patch sends a JSON merge patch, and leaves the object as kube-apiserver returned it.
func (s *site) patch(object client.Object, patch string) {
	s.t.Helper()
	rig.Must(s.t, s.Kube.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

type pods []*corev1.Pod

// pods returns the namespace's pods that are not terminating.
func (s *site) pods() pods { return pods(s.Pods(s.t, s.namespace)).where(isStaying) }

func isStaying(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }

func (p pods) where(test func(*corev1.Pod) bool) pods {
	return slices.DeleteFunc(slices.Clone(p), func(pod *corev1.Pod) bool { return !test(pod) })
}

// among returns the pods that are also in others, by UID.
func (p pods) among(others pods) pods {
	return p.where(func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(others, func(other *corev1.Pod) bool { return other.UID == pod.UID })
	})
}

// on returns the pods that have the image in their spec.
func (p pods) on(image string) pods {
	return p.where(func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == image })
	})
}
