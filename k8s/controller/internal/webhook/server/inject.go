package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// inject never refuses a pod. With an empty platformSet it applies the sets of the pod's own namespace.
func (s *server) inject(ctx context.Context, request *admission.Request, platformSet string) admission.Response {
	var pod corev1.Pod
	sets, err := s.sets(ctx, request.Namespace, platformSet)
	if err == nil {
		err = json.Unmarshal(request.Object.Raw, &pod)
	}
	if err != nil {
		return admission.Allowed("").WithWarnings("Tidegate added no sidecars: " + err.Error())
	}
	if _, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; isMirror {
		return admission.Allowed("")
	}
	// A namespace that is too new for the cache is taken to have no Pod Security level.
	var namespace corev1.Namespace
	_ = s.cache.Get(ctx, client.ObjectKey{Name: request.Namespace}, &namespace, client.UnsafeDisableDeepCopy)
	injected := pod.DeepCopy()
	var warnings []string
	for i := range sets {
		if set := sidecar.NewSet(&sets[i]); set.Selects(&pod) {
			if clash := sidecar.Inject(injected, set, namespace.Labels, time.Now()); clash != "" {
				warnings = append(warnings, fmt.Sprintf("SidecarSet %s was not applied: %s", set.Key(), clash))
			}
		}
	}
	return admission.Patched("", additions(&pod, injected)...).WithWarnings(warnings...)
}

func (s *server) sets(ctx context.Context, namespace, platformSet string) ([]v1alpha1.SidecarSet, error) {
	wantsPlatform := platformSet != ""
	if wantsPlatform {
		namespace = s.SystemNamespace
	}
	var list v1alpha1.SidecarSetList
	err := s.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b v1alpha1.SidecarSet) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(list.Items, func(set v1alpha1.SidecarSet) bool {
		return set.DeletionTimestamp != nil || (set.Spec.NamespaceSelector != nil) != wantsPlatform ||
			(wantsPlatform && set.Name != platformSet)
	}), err
}

// additions only inserts. A general diff would rewrite the containers that move down a place, and
// lose their fields of a newer Kubernetes.
func additions(before, after *corev1.Pod) []jsonpatch.Operation {
	container := func(c corev1.Container) string { return c.Name }
	operations := slices.Concat(
		insert("/spec/initContainers", before.Spec.InitContainers, after.Spec.InitContainers, container),
		insert("/spec/containers", before.Spec.Containers, after.Spec.Containers, container),
		insert(
			"/spec/volumes",
			before.Spec.Volumes,
			after.Spec.Volumes,
			func(v corev1.Volume) string { return v.Name },
		),
		insert(
			"/spec/imagePullSecrets",
			before.Spec.ImagePullSecrets,
			after.Spec.ImagePullSecrets,
			func(s corev1.LocalObjectReference) string { return s.Name },
		),
	)
	gate := func(g corev1.PodReadinessGate) string { return string(g.ConditionType) }
	operations = append(operations,
		insert("/spec/readinessGates", before.Spec.ReadinessGates, after.Spec.ReadinessGates, gate)...)
	if !maps.Equal(before.Annotations, after.Annotations) {
		operations = append(operations, jsonpatch.NewOperation("add", "/metadata/annotations", after.Annotations))
	}
	return operations
}

func insert[T any](path string, before, after []T, name func(T) string) (operations []jsonpatch.Operation) {
	if len(before) == 0 && len(after) > 0 {
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", path, after)}
	}
	for i, item := range after {
		if !slices.ContainsFunc(before, func(own T) bool { return name(own) == name(item) }) {
			operations = append(operations, jsonpatch.NewOperation("add", fmt.Sprint(path, "/", i), item))
		}
	}
	return operations
}
