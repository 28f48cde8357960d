package target

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

const (
	ownerIndex  = "owner"
	targetIndex = "liveTarget"
	// scopeIndex has a sidecar set's namespace, or everywhere.
	scopeIndex = "scope"
	everywhere = "*"
	// standbyIndex has the name of the Deployment that a pool or a standby pod is for.
	standbyIndex = "standbyFor"
	// starvedIndex has the namespace of a ReplicaSet that is out of quota.
	starvedIndex = "starvedIn"
	clusterIndex = "cluster"
	// gateIndex has unopened for a pod that the readiness gate of a sidecar set keeps from being ready.
	gateIndex = "gate"
	unopened  = "unopened"
)

// Index prepares a cache for Cached and the watches.
func Index(ctx context.Context, c cache.Cache) error {
	byOwner := func(object client.Object) []string { return []string{string(ownerOf(object))} }
	byScope := func(object client.Object) []string { return []string{scopeOf(object.(*v1alpha1.SidecarSet))} }
	byTarget := func(object client.Object) []string {
		if r := object.(*v1alpha1.Rollout); !r.Status.Phase.Ended() {
			return []string{r.Spec.Target.String()}
		}
		return nil
	}
	byStandbyTarget := func(object client.Object) []string {
		if pool, ok := object.(*v1alpha1.StandbyPool); ok {
			return []string{pool.Spec.Target.Name}
		} else if name := standby.RecordOf(object.(*corev1.Pod)).Target; name != "" {
			return []string{name}
		}
		return nil
	}
	byCluster := func(object client.Object) []string { return []string{object.(*v1alpha1.Binding).Spec.Cluster} }
	byStarvation := func(object client.Object) []string {
		if standby.OutOfQuota(object.(*appsv1.ReplicaSet)) {
			return []string{object.GetNamespace()}
		}
		return nil
	}
	byGate := func(object client.Object) []string {
		if len(sidecar.UnopenedGates(object.(*corev1.Pod))) > 0 {
			return []string{unopened}
		}
		return nil
	}
	for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.StatefulSet{}, &corev1.Namespace{}, &policyv1.PodDisruptionBudget{},
		&corev1.Service{}, &networkingv1.NetworkPolicy{}, &v1alpha1.Cluster{}, &v1alpha1.Placement{}, &corev1.Node{}} {
		if _, err := c.GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	return errors.Join(
		c.IndexField(ctx, &corev1.Pod{}, standbyIndex, byStandbyTarget),
		c.IndexField(ctx, &v1alpha1.StandbyPool{}, standbyIndex, byStandbyTarget),
		c.IndexField(ctx, &corev1.Pod{}, ownerIndex, byOwner),
		c.IndexField(ctx, &corev1.Pod{}, gateIndex, byGate),
		c.IndexField(ctx, &appsv1.ReplicaSet{}, ownerIndex, byOwner),
		c.IndexField(ctx, &appsv1.ReplicaSet{}, starvedIndex, byStarvation),
		c.IndexField(ctx, &v1alpha1.SidecarSet{}, scopeIndex, byScope),
		c.IndexField(ctx, &v1alpha1.Binding{}, clusterIndex, byCluster),
		c.IndexField(ctx, &v1alpha1.Rollout{}, targetIndex, byTarget))
}

// Trim drops what nothing reads from an object that enters the cache. Pods are most of a cluster's bytes.
func Trim(item any) (any, error) {
	if object, ok := item.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	switch object := item.(type) {
	case *appsv1.ReplicaSet:
		object.Annotations = only(object.Annotations, desiredReplicas)
	case *corev1.Service:
		object.Annotations, object.Spec = nil, corev1.ServiceSpec{Selector: object.Spec.Selector}
	case *corev1.Node:
		object.Labels, object.Annotations, object.Spec = nil, nil, corev1.NodeSpec{}
		kubelet := corev1.NodeSystemInfo{KubeletVersion: object.Status.NodeInfo.KubeletVersion}
		object.Status = corev1.NodeStatus{NodeInfo: kubelet}
	case *corev1.Pod:
		object.Annotations = only(object.Annotations, sidecar.AnnotationSidecars, sidecar.AnnotationSkipped,
			sidecar.AnnotationRestarts,
			standby.AnnotationRecord, standby.AnnotationPromoted, v1alpha1.AnnotationWithheldLabels)
		object.Spec = corev1.PodSpec{
			NodeName:                      object.Spec.NodeName,
			TerminationGracePeriodSeconds: object.Spec.TerminationGracePeriodSeconds,
			ReadinessGates:                object.Spec.ReadinessGates,
			InitContainers: namesAndImages(
				object.Spec.InitContainers,
			),
			Containers: namesAndImages(object.Spec.Containers),
		}
		status := &object.Status
		status.HostIPs, status.PodIPs = nil, nil
		for _, containers := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
			for i := range containers {
				c := &containers[i]
				c.AllocatedResources, c.Resources, c.VolumeMounts, c.User = nil, nil, nil, nil
			}
		}
	}
	return item, nil
}

func only(annotations map[string]string, names ...string) (kept map[string]string) {
	for _, name := range names {
		if value, ok := annotations[name]; ok {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = value
		}
	}
	return kept
}

func namesAndImages(containers []corev1.Container) []corev1.Container {
	for i, container := range containers {
		containers[i] = corev1.Container{Name: container.Name, Image: container.Image}
	}
	return containers
}
