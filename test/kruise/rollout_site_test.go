//go:build kruise && linux

package kruise

import (
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

// repository is written in full, as a kubelet reports it. Without its daemon on the nodes, OpenKruise compares the two.
const repository = "registry.example/shop/web:"

// The update strategies of most journeys.
const (
	inPlace    = "{type: InPlaceIfPossible, maxUnavailable: 2}"
	recreating = "{type: ReCreate, maxUnavailable: 2}"
	surging    = "{type: ReCreate, maxSurge: 1, maxUnavailable: 0}"
)

// tags counts ready pods by the tag that their container runs.
type tags = map[string]int

// rolling is a namespace with the CloneSet "web".
type rolling struct {
	*site
	// first is the CloneSet before any rollout, and firstPods its pods then.
	first     *unstructured.Unstructured
	firstPods pods
	// fewestReady, mostPods and mostNew are checked after every change of a pod. New is any tag but v1.
	fewestReady, mostPods, mostNew atomic.Int32
}

func webManifest(version, tag string, replicas int, spec string) string {
	return fmt.Sprintf(`---
{apiVersion: apps.kruise.io/%s, kind: CloneSet, metadata: {name: web, labels: {app: web}}, spec: {
  replicas: %d, selector: {matchLabels: {app: web}}, %s,
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "%s"}]}}}}`,
		version, replicas, spec, repository+tag)
}

func newRolling(t *testing.T, replicas int, strategy string) *rolling {
	return rollingOn(newSite(t), webManifest("v1alpha1", "v1", replicas, "updateStrategy: "+strategy))
}

func rollingOn(s *site, manifest string) *rolling {
	r := &rolling{site: s}
	r.apply(manifest, "--server-side")
	r.begin()
	return r
}

// begin waits for the CloneSet's pods, and starts to check them.
func (r *rolling) begin() {
	r.awaitSettled(openkruise.CloneSet(r.namespace, "web", "", 0))
	r.first, r.firstPods = r.web(), r.pods()
	r.allow(0, 1000, 1000)
	rig.Follow(r.t, r.Rig, r.namespace, &corev1.PodList{}, func(list []*corev1.Pod) error {
		all := pods(list).where(isStaying)
		ready, updated := len(all.where(rig.IsReady)), len(all)-len(all.on(repository+"v1"))
		fewest, most, mostNew := int(r.fewestReady.Load()), int(r.mostPods.Load()), int(r.mostNew.Load())
		if ready < fewest || len(all) > most || updated > mostNew {
			return fmt.Errorf("of %d pods, %d are ready and %d new; the limits were %d, %d and %d",
				len(all), ready, updated, most, fewest, mostNew)
		}
		return nil
	})
}

func (r *rolling) allow(fewestReady, mostPods, mostNew int32) {
	r.fewestReady.Store(fewestReady)
	r.mostPods.Store(mostPods)
	r.mostNew.Store(mostNew)
}

func (r *rolling) tryApply(manifest string, flags ...string) (output string, err error) {
	return r.KubectlStdin(manifest, append([]string{"apply", "--namespace", r.namespace, "-f", "-"}, flags...)...)
}

func (r *rolling) apply(manifest string, flags ...string) (output string) {
	r.t.Helper()
	output, err := r.tryApply(manifest, flags...)
	rig.Must(r.t, err)
	return output
}

// web reads the CloneSet in the version that is stored.
func (r *rolling) web() *unstructured.Unstructured {
	r.t.Helper()
	set := &unstructured.Unstructured{}
	set.SetAPIVersion(openkruise.Group + "/v1beta1")
	set.SetKind("CloneSet")
	rig.Must(r.t, r.Kube.Get(r.t.Context(), client.ObjectKey{Namespace: r.namespace, Name: "web"}, set))
	return set
}

func (r *rolling) scale(replicas int) {
	r.t.Helper()
	_, err := r.Kubectl("scale", "clonesets.v1alpha1.apps.kruise.io/web", "--namespace", r.namespace,
		fmt.Sprint("--replicas=", replicas))
	rig.Must(r.t, err)
}

// start takes more fields of the request in YAML's flow style.
func (r *rolling) start(fields string) *rig.Rollout {
	r.t.Helper()
	return r.api.Start(r.t, r.namespace, "{target: {kind: CloneSet, name: web}, "+fields+"}")
}

func (r *rolling) roll(tag, fields string) *rig.Rollout {
	r.t.Helper()
	return r.start(fmt.Sprintf("images: {app: %q}, %s", repository+tag, fields))
}

func (r *rolling) checkPods(want tags) error {
	got := tags{}
	for _, pod := range r.pods() {
		if !rig.IsReady(pod) {
			return fmt.Errorf("%s is not ready on %s", pod.Name, pod.Spec.Containers[0].Image)
		}
		got[strings.TrimPrefix(pod.Status.ContainerStatuses[0].Image, repository)]++
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the pods run %v", got)
	}
	return nil
}

// wantPods is for a moment at which a rollout has said that they are there.
func (r *rolling) wantPods(want tags) {
	r.t.Helper()
	rig.Must(r.t, r.checkPods(want))
}

func (r *rolling) awaitPods(want tags) {
	r.t.Helper()
	rig.Eventually(r.t, fmt.Sprint("the pods ", want), func() error { return r.checkPods(want) })
}

func (r *rolling) staysAt(want tags) {
	r.t.Helper()
	r.awaitPods(want)
	rig.Consistently(r.t, fmt.Sprint("the pods ", want), time.Second, func() error { return r.checkPods(want) })
}

func (r *rolling) wantFirstPods(n int) {
	r.t.Helper()
	if kept := len(r.pods().among(r.firstPods)); kept != n {
		r.t.Errorf("%d of the first pods are left, and not %d", kept, n)
	}
}

// wantHandedBack checks that the CloneSet is as it was at first, but for its size and the tag.
func (r *rolling) wantHandedBack(tag string) {
	r.t.Helper()
	want, got := r.first.DeepCopy(), r.web()
	path := []string{"spec", "template", "spec", "containers"}
	containers, _, _ := unstructured.NestedSlice(want.Object, path...)
	containers[0].(map[string]any)["image"] = repository + tag
	rig.Must(r.t, unstructured.SetNestedSlice(want.Object, containers, path...))
	rig.Must(r.t, unstructured.SetNestedField(want.Object, number(got, "spec", "replicas"), "spec", "replicas"))
	parts := func(set *unstructured.Unstructured) []any {
		annotations := set.GetAnnotations()
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		return []any{set.Object["spec"], set.GetLabels(), fmt.Sprint(annotations)}
	}
	if diff := cmp.Diff(parts(want), parts(got)); diff != "" {
		r.t.Errorf("the CloneSet differs (-want +got):\n%s", diff)
	}
}

func (r *rolling) abort(rollout *rig.Rollout) {
	r.t.Helper()
	rollout.Do("abort")
	rollout.Await(store.PhaseRolledBack, "Aborted")
}

func (r *rolling) release(args ...string) string {
	r.t.Helper()
	return r.Release(r.t, r.namespace, "CloneSet/web", args...)
}
