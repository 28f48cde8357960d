package notify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const (
	// annotationNotified has the ID of the last news that the server-wide receiver has got, so a new leader goes on
	// from there. Each other receiver has one with a suffix.
	annotationNotified = "tidegate.dev/notified"
	// annotationPolicies lists the policies with receivers that have selected the target. It keeps them from being
	// forgotten when the target is relabelled or deleted.
	annotationPolicies = "tidegate.dev/notify-policies"
)

// destination is a receiver that policies name. The zero value stands for the server-wide one.
type destination struct {
	secret types.NamespacedName
	format v1alpha1.NotificationFormat
}

func destinationOf(policy *v1alpha1.RolloutPolicy, n v1alpha1.Notification) destination {
	n.Default()
	secret := types.NamespacedName{Namespace: policy.Namespace, Name: n.SecretRef.Name}
	return destination{secret: secret, format: n.Format}
}

func (d destination) isServerWide() bool { return d == destination{} }

func (d destination) annotation() string {
	if d.isServerWide() {
		return annotationNotified
	}
	return fmt.Sprintf("%s-%.8x", annotationNotified, sha256.Sum256(fmt.Append(nil, d.secret, " ", d.format)))
}

// audience is a destination, with all that ask for it. So it gets a message once, however many of them do.
type audience struct {
	destination
	requests []request
}

// request is one entry of a policy's notify.
type request struct {
	// policy belongs to the cache, and must not be changed.
	policy *v1alpha1.RolloutPolicy
	v1alpha1.Notification
}

func (a *audience) wants(news plan.News) bool {
	if a.isServerWide() {
		return news.IsServerWide()
	}
	return slices.ContainsFunc(a.requests, func(r request) bool { return r.wants(news) })
}

func (r request) wants(news plan.News) bool {
	isOurs := func(rule v1alpha1.OverriddenRule) bool { return rule.Policy == policies.Key(r.policy) }
	isOverridden := news.Event == v1alpha1.EventOverride && slices.ContainsFunc(news.Override.Rules, isOurs)
	return isOverridden || r.Wants(news.Event)
}

// audiencesOf returns all who may want news of a rollout.
func (c *reconciler) audiencesOf(ctx context.Context, t *tracked, r *v1alpha1.Rollout) ([]*audience, error) {
	var audiences []*audience
	if c.Receiver != nil {
		audiences = append(audiences, &audience{})
	}
	if len(c.Prefixes) == 0 {
		return audiences, nil
	}
	interested, err := c.policiesOf(ctx, t, r)
	if err != nil {
		return nil, err
	}
	for _, policy := range interested {
		for _, n := range policy.Spec.Notify {
			to := destinationOf(policy, n)
			i := slices.IndexFunc(audiences, func(a *audience) bool { return a.destination == to })
			if i < 0 {
				i = len(audiences)
				audiences = append(audiences, &audience{destination: to})
			}
			audiences[i].requests = append(audiences[i].requests, request{policy, n})
		}
	}
	return audiences, nil
}

// policiesOf returns the policies that have ever had a say in a rollout, and still exist.
func (c *reconciler) policiesOf(
	ctx context.Context, t *tracked, r *v1alpha1.Rollout,
) (found []*v1alpha1.RolloutPolicy, err error) {
	selecting, err := c.selecting(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, policy := range selecting {
		if len(policy.Spec.Notify) > 0 {
			t.policies.Insert(policies.Key(policy))
		}
	}
	for key := range t.policies.Clone().Insert(policiesOnRecord(&r.Status)...) {
		namespace, name, _ := strings.Cut(key, "/")
		policy := &v1alpha1.RolloutPolicy{}
		ref := client.ObjectKey{Namespace: namespace, Name: name}
		err := c.cache.Get(ctx, ref, policy, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil {
			found = append(found, policy)
		}
	}
	return found, nil
}

// selecting returns the policies that select a rollout's target, or did by its annotations. A rollout's author can
// write those, so they count only for a policy that covers the namespace.
func (c *reconciler) selecting(ctx context.Context, r *v1alpha1.Rollout) (policies.Scope, error) {
	scope, err := policies.Load(ctx, c.cache, r.Namespace, c.SystemNamespace)
	if err != nil || len(scope) == 0 {
		return nil, err
	}
	targets, err := c.targetsOf(ctx, r)
	if err != nil {
		return nil, err
	}
	var matching policies.Scope
	hasWorkload := len(targets) == 0 // Of a group that is gone, only the annotations are left to go by.
	for _, target := range targets {
		object, isWorkload, err := drivers.GetWorkload(ctx, c.cache, r.Namespace, target)
		if err != nil {
			return nil, err
		}
		hasWorkload = hasWorkload || isWorkload
		if object != nil {
			matching = append(matching, scope.Matching(object.GetLabels())...)
		}
	}
	if !hasWorkload {
		return nil, nil
	}
	noted := append(strings.Split(r.Annotations[annotationPolicies], ","), r.Annotations[v1alpha1.AnnotationPolicy])
	return slices.DeleteFunc(scope, func(policy *v1alpha1.RolloutPolicy) bool {
		// A target that is missing has no labels to go by, but an empty selector needs none.
		selectsAll := len(policy.Spec.Selector.MatchLabels)+len(policy.Spec.Selector.MatchExpressions) == 0
		return !selectsAll && !slices.Contains(matching, policy) && !slices.Contains(noted, policies.Key(policy))
	}), nil
}

// policiesOnRecord returns those whose rules a rollout is under, or has gone past.
func policiesOnRecord(status *v1alpha1.RolloutStatus) (keys []string) {
	for _, rules := range status.Rules {
		keys = append(keys, rules.Policy)
	}
	for _, entry := range status.History {
		if entry.Override == nil {
			continue
		}
		for _, rule := range entry.Override.Rules {
			keys = append(keys, rule.Policy)
		}
	}
	return keys
}
