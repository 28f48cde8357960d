// Package site reads a standby.Site: a Deployment with all that bears on its standby pods.
package site

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// Load reads the site of a Deployment. It stops early where nobody wants standby pods.
func Load(ctx context.Context, from read.Source, key types.NamespacedName, now time.Time) (*standby.Site, error) {
	target := v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: key.Name}
	site, err := pools.BeginSite(ctx, from, key.Namespace, target, now)
	if err != nil {
		return nil, err
	}
	var deployment appsv1.Deployment
	err = from.Targets.Get(ctx, key, &deployment, client.UnsafeDisableDeepCopy)
	if err != nil || deployment.DeletionTimestamp != nil {
		return site, client.IgnoreNotFound(err)
	}
	if err := addWarmRollout(ctx, from, site, &deployment); err != nil {
		return nil, err
	}
	if len(site.Pools) == 0 && site.Rollout == nil {
		return site, nil
	}
	return site, addDeployment(ctx, from, site, &deployment)
}

// addWarmRollout adds the rollout that holds the Deployment, if that wants standby pods.
func addWarmRollout(ctx context.Context, from read.Source, site *standby.Site, deployment *appsv1.Deployment) error {
	key := client.ObjectKey{Namespace: deployment.Namespace, Name: driver.HolderOf(deployment)}
	if deployment.Labels[v1alpha1.LabelHold] == "" || key.Name == "" {
		return nil
	}
	var holder v1alpha1.Rollout
	if err := from.Targets.Get(ctx, key, &holder, client.UnsafeDisableDeepCopy); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !driver.IsHeldBy(deployment, &holder) || holder.Status.Claim == nil || !pools.IsWarm(&holder) {
		return nil
	}
	templates, err := driver.ClaimedTemplates(&holder)
	if err != nil {
		return err
	}
	site.Rollout = &holder
	site.Next = templates.Next
	return nil
}

func addDeployment(ctx context.Context, from read.Source, site *standby.Site, deployment *appsv1.Deployment) error {
	site.Deployment = deployment
	site.Stable = &deployment.Spec.Template
	if hold := workload.HoldOf(deployment); hold != nil {
		site.Stable = &hold.Previous
	}
	err := pools.Surround(ctx, from, site, deployment)
	if err != nil {
		return err
	}
	site.Sets, err = replicaSetsOf(ctx, from, deployment)
	return err
}

// replicaSetsOf returns those of a Deployment's ReplicaSets that ask for pods, each with its pods.
func replicaSetsOf(ctx context.Context, from read.Source, deployment *appsv1.Deployment) ([]standby.ReplicaSet, error) {
	var list appsv1.ReplicaSetList
	if err := from.ListOwned(ctx, &list, deployment, deployment.Spec.Selector); err != nil {
		return nil, err
	}
	var sets []standby.ReplicaSet
	for i := range list.Items {
		set := standby.ReplicaSet{ReplicaSet: &list.Items[i]}
		if read.OwnerOf(set) != deployment.UID || *set.Spec.Replicas == 0 {
			continue
		}
		var err error
		set.Pods, err = pools.PodsOf(ctx, from, set, set.Spec.Selector)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// WarmRules returns the condition RulesDiffer of a rollout that has standby pods, or else nothing.
func WarmRules(ctx context.Context, from read.Source, r *v1alpha1.Rollout) ([]metav1.Condition, error) {
	if !pools.IsWarm(r) {
		return nil, nil
	}
	var deployment appsv1.Deployment
	key := client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}
	if err := from.Targets.Get(ctx, key, &deployment); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	surroundings, err := pools.LoadSurroundings(ctx, from, r.Namespace)
	if err != nil {
		return nil, err
	}
	return []metav1.Condition{surroundings.RulesDiffer(&deployment, &deployment.Spec.Template)}, nil
}
