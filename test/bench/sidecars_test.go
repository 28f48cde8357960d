//go:build linux

package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	sidecarPods = 1000
	// sidecarBudget is the sets' maxUnavailable of 10%.
	sidecarBudget = sidecarPods / 10
)

// sidecarUpgrades are made one after another in the same pods. The kubelet replaces each sidecar at once.
// OpenKruise gives a pod a condition in its first upgrade, so only the later ones show it at its best.
var sidecarUpgrades = []struct{ name, image string }{
	{"first", "agent:v2-swap-after-0s-slow-start-1100ms"},
	{"later", "agent:v3-swap-after-0s-slow-start-1100ms"},
	{"instant", "agent:v4-swap-after-0s"},
}

// kruiseBuild is nil unless OpenKruise was given.
var kruiseBuild *openkruise.Build

// sidecarController is Tidegate or its peer.
type sidecarController struct {
	// user is its name in the audit log.
	user       string
	apiVersion string
	start      func(*rig.Rig) *sandbox.Process
}

func BenchmarkSidecarUpgrade(b *testing.B) {
	tidegate := sidecarController{
		user:       "tidegate",
		apiVersion: v1alpha1.GroupVersion.String(),
		start:      func(r *rig.Rig) *sandbox.Process { return serve(b, r).Process() },
	}
	kruise := sidecarController{
		user:       openkruise.User,
		apiVersion: openkruise.Group + "/v1beta1",
		start: func(r *rig.Rig) *sandbox.Process {
			kruiseBuild.SkipPodValidation = true
			manager, err := kruiseBuild.Start(b.Context(), r)
			rig.Must(b, err)
			return manager
		},
	}
	rig.Medians(b, func(int) figures {
		measured := tidegate.measure(b)
		for _, upgrade := range sidecarUpgrades {
			if down := measured[upgrade.name+"-most-down"]; down > sidecarBudget {
				b.Errorf("%v pods were down at once in the %s upgrade", down, upgrade.name)
			}
		}
		if kruiseBuild != nil {
			compare(measured, "kruise", kruise.measure(b))
		}
		return measured
	})
}

// measure makes all the upgrades in a new cluster, beside which nothing runs.
func (c sidecarController) measure(b *testing.B) figures {
	r := rig.New(b)
	defer r.Stop(b)
	site := sidecarSite{
		turn:      turn{Rig: r, user: c.user, process: c.start(r), workloads: sidecarPods},
		b:         b,
		namespace: r.Namespace(b),
	}
	defer func() { rig.Must(b, site.process.Kill()) }()
	discoverCRDs(b, r)
	site.populate(c.apiVersion)

	measured := figures{}
	for _, upgrade := range sidecarUpgrades {
		for unit, value := range site.upgrade(upgrade.image) {
			measured[upgrade.name+"-"+unit] = value
		}
	}
	return measured
}

// sidecarSite is one Deployment, with a set of one controller. Both controllers' sets have the same spec.
type sidecarSite struct {
	turn
	b         *testing.B
	namespace string
	set       *unstructured.Unstructured
}

func (s *sidecarSite) populate(apiVersion string) {
	s.set = &unstructured.Unstructured{}
	manifest := fmt.Appendf(nil, `{"apiVersion": %q, "kind": "SidecarSet",
		"metadata": {"namespace": %q, "name": "agent"},
		"spec": {"selector": {"matchLabels": {"app": "web"}}, "updateStrategy": {"maxUnavailable": "10%%"},
		"containers": [{"name": "agent", "image": "agent:v1"}]}}`, apiVersion, s.namespace)
	rig.Must(s.b, s.set.UnmarshalJSON(manifest))
	s.Create(s.b, s.set)

	deployment := rig.Deployment(s.namespace, "web", "web:v1", sidecarPods)
	rig.Eventually(s.b, "the injection", func() error {
		pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		pod = pod.DeepCopy()
		pod.Namespace, pod.Name = s.namespace, "trial"
		rig.Must(s.b, s.Kube.Create(s.b.Context(), pod, client.DryRunAll))
		if len(pod.Spec.Containers) == 1 {
			return fmt.Errorf("a new pod has only %s", pod.Spec.Containers[0].Name)
		}
		return nil
	})
	s.CreateReady(s.b, deployment)
}

// upgrade times a change of the set's image by the pods. Writes are counted for each pod.
func (s *sidecarSite) upgrade(image string) figures {
	var before corev1.PodList
	rig.Must(s.b, s.Kube.List(s.b.Context(), &before, client.InNamespace(s.namespace)))
	cpuBefore := rig.UsageOf(s.b, s.process).CPUSeconds
	requests := s.FollowRequests()
	change := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/containers/0/image", "value": %q}]`, image)

	var begin time.Time
	var mostDown int
	measured := s.measure(s.b, func() {
		begin = time.Now()
		rig.Must(s.b, s.Kube.Patch(s.b.Context(), s.set, client.RawPatch(types.JSONPatchType, change)))
		mostDown = s.awaitSidecars(before.ResourceVersion, image)
	})
	measured["most-down"] = float64(mostDown)
	measured["cpu-seconds"] -= cpuBefore
	// Tidegate marks a pod as Normal after it is ready, so its work ends later than the clock stops.
	for _, request := range requests() {
		if request.User == s.user && request.Resource == "pods" && request.Writes() {
			measured["last-write-seconds"] = request.At.Sub(begin).Seconds()
		}
	}
	return measured
}

// awaitSidecars follows each change of a pod from a version at which all were ready, until all run the image and are
// ready. It returns the most that were down at once: not ready, or given the image and not running it yet.
func (s *sidecarSite) awaitSidecars(resourceVersion, image string) (mostDown int) {
	ctx, cancel := context.WithTimeout(s.b.Context(), patience)
	defer cancel()
	pods := &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			from := &client.ListOptions{Namespace: s.namespace, Raw: &options}
			return s.Kube.Watch(ctx, &corev1.PodList{}, from)
		},
	}
	asksForImage := func(c corev1.Container) bool { return c.Image == image }
	runsImage := func(c corev1.ContainerStatus) bool { return c.Ready && strings.HasSuffix(c.Image, image) }
	down, done := sets.New[string](), sets.New[string]()
	_, err := watchtools.Until(ctx, resourceVersion, pods, func(event watch.Event) (bool, error) {
		pod, isPod := event.Object.(*corev1.Pod)
		if !isPod || event.Type != watch.Modified {
			return false, fmt.Errorf("the pods were not upgraded in place: %s %v", event.Type, event.Object)
		}
		down.Delete(pod.Name)
		done.Delete(pod.Name)
		switch {
		case rig.IsReady(pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, runsImage):
			done.Insert(pod.Name)
		case !rig.IsReady(pod) || slices.ContainsFunc(pod.Spec.Containers, asksForImage):
			down.Insert(pod.Name)
		}
		mostDown = max(mostDown, down.Len())
		return done.Len() == sidecarPods, nil
	})
	rig.Must(s.b, err)
	return mostDown
}
