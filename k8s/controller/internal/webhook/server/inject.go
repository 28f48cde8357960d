package server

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
func (s *Server) inject(ctx context.Context, request *admission.Request, platformSet string) admission.Response {
	sets, err := s.listSets(ctx, request.Namespace, platformSet)
	if err != nil {
		return allowedWithoutSidecars(err)
	}
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return allowedWithoutSidecars(err)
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
		set := sidecar.NewSet(&sets[i])
		if !set.Selects(&pod) {
			continue
		}
		clash := sidecar.Inject(injected, set, namespace.Labels, time.Now())
		if clash != "" {
			warnings = append(warnings, fmt.Sprintf("SidecarSet %s was not applied: %s", set.Key(), clash))
		}
	}
	return admission.Patched("", additions(&pod, injected)...).WithWarnings(warnings...)
}

func allowedWithoutSidecars(cause error) admission.Response {
	return admission.Allowed("").WithWarnings("Tidegate added no sidecars: " + cause.Error())
}

// listSets returns the one platform-wide set that is named, or else the namespace's own sets, by name.
func (s *Server) listSets(ctx context.Context, namespace, platformSet string) ([]v1alpha1.SidecarSet, error) {
	wantsPlatform := platformSet != ""
	if wantsPlatform {
		namespace = s.endpoint.SystemNamespace
	}
	var list v1alpha1.SidecarSetList
	if err := s.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.SidecarSet) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(list.Items, func(set v1alpha1.SidecarSet) bool {
		isPlatform := set.Spec.NamespaceSelector != nil
		return set.DeletionTimestamp != nil || isPlatform != wantsPlatform || (isPlatform && set.Name != platformSet)
	}), nil
}

// additions returns a JSON patch that only inserts. A general diff would rewrite the containers that move down
// a place, and lose their fields of a newer Kubernetes.
func additions(before, after *corev1.Pod) []jsonpatch.Operation {
	containerName := func(c corev1.Container) string { return c.Name }
	volumeName := func(v corev1.Volume) string { return v.Name }
	secretName := func(s corev1.LocalObjectReference) string { return s.Name }
	gateName := func(g corev1.PodReadinessGate) string { return string(g.ConditionType) }
	operations := slices.Concat(
		insert("/spec/initContainers", before.Spec.InitContainers, after.Spec.InitContainers, containerName),
		insert("/spec/containers", before.Spec.Containers, after.Spec.Containers, containerName),
		insert("/spec/volumes", before.Spec.Volumes, after.Spec.Volumes, volumeName),
		insert("/spec/imagePullSecrets", before.Spec.ImagePullSecrets, after.Spec.ImagePullSecrets, secretName),
		insert("/spec/readinessGates", before.Spec.ReadinessGates, after.Spec.ReadinessGates, gateName),
	)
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
