package target

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// LoadSite reads what bears on a Deployment's standby pods. It stops early where nobody wants any.
func LoadSite(
	ctx context.Context,
	source Source,
	key types.NamespacedName,
	now time.Time,
) (site *standby.Site, err error) {
	site = &standby.Site{Now: now}
	if site.Pools, err = PoolsOf(ctx, source, key); err != nil {
		return nil, err
	}
	if site.Standby, err = source.standbyPods(ctx, key); err != nil {
		return nil, err
	}
	var deployment appsv1.Deployment
	if err := source.objects.Get(
		ctx,
		key,
		&deployment,
		client.UnsafeDisableDeepCopy,
	); err != nil ||
		deployment.DeletionTimestamp != nil {
		return site, client.IgnoreNotFound(err)
	}
	if err := source.readWarmRollout(
		ctx,
		site,
		&deployment,
	); err != nil ||
		(len(site.Pools) == 0 && site.Rollout == nil) {
		return site, err
	}
	site.Deployment, site.Stable = &deployment, &deployment.Spec.Template
	if h := readHold(&deployment, types.UID(deployment.Labels[v1alpha1.LabelHold])); h != nil {
		site.Stable = &h.Previous
	}
	if site.Surroundings, err = LoadSurroundings(ctx, source, key.Namespace); err != nil {
		return nil, err
	}
	if site.StarvedNeighbour, err = source.starvedNeighbour(ctx, &deployment); err != nil {
		return nil, err
	}
	if site.Sidecars, err = SidecarSetsReaching(ctx, source, key.Namespace); err != nil {
		return nil, err
	}
	return site, source.readReplicaSets(ctx, site)
}

// LoadSurroundings reads what selects pods in a namespace.
func LoadSurroundings(ctx context.Context, source Source, namespace string) (_ standby.Surroundings, err error) {
	var services corev1.ServiceList
	var budgets policyv1.PodDisruptionBudgetList
	var policies networkingv1.NetworkPolicyList
	for _, list := range []client.ObjectList{&services, &budgets, &policies} {
		err = errors.Join(
			err,
			source.dependents.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy),
		)
	}
	return standby.Surroundings{Services: services.Items, Budgets: budgets.Items, Policies: policies.Items}, err
}

// starvedNeighbour is answered only by a cache: listing a namespace's ReplicaSets would delay every promotion.
func (s Source) starvedNeighbour(ctx context.Context, own *appsv1.Deployment) (first string, err error) {
	var sets appsv1.ReplicaSetList
	if s.indexed {
		err = s.dependents.List(
			ctx,
			&sets,
			client.MatchingFields{starvedIndex: own.Namespace},
			client.UnsafeDisableDeepCopy,
		)
	}
	for i := range sets.Items {
		if set := &sets.Items[i]; ownerOf(set) != own.UID && (first == "" || set.Name < first) {
			first = set.Name
		}
	}
	return first, err
}

// WarmRules returns the condition RulesDiffer of a rollout that has standby pods, or else nothing.
func WarmRules(ctx context.Context, source Source, r *v1alpha1.Rollout) ([]metav1.Condition, error) {
	var deployment appsv1.Deployment
	if !r.Spec.Prewarm && r.Spec.KeepWarm == 0 {
		return nil, nil
	} else if err := source.objects.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}, &deployment); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	around, err := LoadSurroundings(ctx, source, r.Namespace)
	return []metav1.Condition{around.RulesDiffer(&deployment, &deployment.Spec.Template)}, err
}

func (s Source) readWarmRollout(ctx context.Context, site *standby.Site, deployment *appsv1.Deployment) error {
	holder, name := deployment.Labels[v1alpha1.LabelHold], deployment.Annotations[v1alpha1.AnnotationHeldBy]
	if holder == "" || name == "" {
		return nil
	}
	var r v1alpha1.Rollout
	err := s.objects.Get(
		ctx,
		client.ObjectKey{Namespace: deployment.Namespace, Name: name},
		&r,
		client.UnsafeDisableDeepCopy,
	)
	if err != nil || string(r.UID) != holder || r.Status.Claim == nil || (!r.Spec.Prewarm && r.Spec.KeepWarm == 0) {
		return client.IgnoreNotFound(err)
	}
	site.Rollout = &r
	_, site.Next, err = holdFromClaim(&r)
	return err
}

func (s Source) readReplicaSets(ctx context.Context, site *standby.Site) error {
	d := site.Deployment
	var sets appsv1.ReplicaSetList
	if err := s.listOwned(ctx, &sets, d.Namespace, d.UID, d.Spec.Selector); err != nil {
		return err
	}
	for i := range sets.Items {
		set := standby.ReplicaSet{ReplicaSet: &sets.Items[i]}
		if ownerOf(set) != d.UID || *set.Spec.Replicas == 0 {
			continue
		}
		var pods corev1.PodList
		if err := s.listOwned(ctx, &pods, d.Namespace, set.UID, set.Spec.Selector); err != nil {
			return err
		}
		for j := range pods.Items {
			if ownerOf(&pods.Items[j]) == set.UID {
				set.Pods = append(set.Pods, &pods.Items[j])
			}
		}
		site.Sets = append(site.Sets, set)
	}
	return nil
}

// PoolsOf returns the pools that name a Deployment.
func PoolsOf(ctx context.Context, source Source, key types.NamespacedName) ([]v1alpha1.StandbyPool, error) {
	options := []client.ListOption{client.InNamespace(key.Namespace)}
	if source.indexed {
		options = append(options, client.MatchingFields{standbyIndex: key.Name})
	}
	var pools v1alpha1.StandbyPoolList
	err := source.objects.List(ctx, &pools, options...)
	return slices.DeleteFunc(
		pools.Items,
		func(pool v1alpha1.StandbyPool) bool { return pool.Spec.Target.Name != key.Name },
	), err
}

func (s Source) standbyPods(ctx context.Context, key types.NamespacedName) (pods []*corev1.Pod, err error) {
	var narrow client.ListOption = client.HasLabels{v1alpha1.LabelStandbyPool}
	if s.indexed {
		narrow = client.MatchingFields{standbyIndex: key.Name}
	}
	err = s.eachPod(ctx, func(pod *corev1.Pod) {
		if standby.RecordOf(pod).Target == key.Name {
			pods = append(pods, pod)
		}
	}, client.InNamespace(key.Namespace), narrow)
	return pods, err
}

// PoolPods returns a pool's standby pods, in no order.
func PoolPods(ctx context.Context, source Source, pool *v1alpha1.StandbyPool) (pods []Pod, err error) {
	all, err := source.standbyPods(ctx, types.NamespacedName{Namespace: pool.Namespace, Name: pool.Spec.Target.Name})
	for _, pod := range all {
		if ownerOf(pod) == pool.UID {
			pods = append(pods, member{Pod: pod, updated: true, revision: standby.RecordOf(pod).Hash}.view())
		}
	}
	return pods, err
}

// Cause says what is wrong with a pod, such as ImagePullBackOff. It is empty for one that may only be starting.
func Cause(pod *corev1.Pod) string { return member{Pod: pod}.trouble().Cause }
