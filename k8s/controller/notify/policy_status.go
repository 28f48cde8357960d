package notify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// Secrets cannot be watched with only the right to get them, so they are read again after these times.
const (
	recheckUsable   = 10 * time.Minute
	recheckUnusable = 30 * time.Second
)

// policyStatus tells the owner of a policy what keeps its notifications from arriving. It keeps one condition of the
// policy, and the controller of policies keeps the rest of the status.
type policyStatus struct {
	Options
	cache  client.Reader
	kube   client.Client
	events events.EventRecorder
	// changed is nil until the watch has started.
	changed atomic.Pointer[watch.Changed]
}

func addPolicyStatus(mgr manager.Manager, kube client.Client, o Options) (*policyStatus, error) {
	s := &policyStatus{Options: o, cache: mgr.GetCache(), kube: kube, events: mgr.GetEventRecorder("tidegate")}
	return s, loop.Add(mgr, "notify-policy", 1, s.watch, s)
}

func (s *policyStatus) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	s.changed.Store(&changed)
	// A change of the status counts too: it may be what a write of the condition has lost to.
	report := func(policy client.Object) { changed(client.ObjectKeyFromObject(policy), 0) }
	return watch.OnChange(ctx, informers, report, &v1alpha1.RolloutPolicy{})
}

func (s *policyStatus) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var stored v1alpha1.RolloutPolicy
	err := s.cache.Get(ctx, request.NamespacedName, &stored, client.UnsafeDisableDeepCopy)
	if err != nil || stored.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	faults, err := s.readSecrets(ctx, &stored)
	if err != nil {
		return reconcile.Result{}, err
	}

	policy := stored.DeepCopy()
	recheckAt := setCondition(policy, faults, time.Now())
	if !equality.Semantic.DeepEqual(&stored.Status, &policy.Status) {
		err = s.kube.Status().Update(ctx, policy)
	}
	return loop.Result(recheckAt, err)
}

func (s *policyStatus) readSecrets(ctx context.Context, policy *v1alpha1.RolloutPolicy) ([]*unusableSecret, error) {
	var faults []*unusableSecret
	for i, n := range policy.Spec.Notify {
		_, err := readReceiver(ctx, s.kube, s.Options, destinationOf(policy, n))
		if fault, ok := errors.AsType[*unusableSecret](err); ok {
			faults = append(faults, &unusableSecret{fault.reason, fmt.Sprintf("notify[%d]: %s.", i, fault.message)})
		} else if err != nil {
			return nil, err
		}
	}
	return faults, nil
}

// setCondition returns when to look again, or zero for a policy that has no receivers.
func setCondition(policy *v1alpha1.RolloutPolicy, faults []*unusableSecret, now time.Time) (recheckAt time.Time) {
	conditions := condition.Writer{Into: &policy.Status.Conditions, Generation: policy.Generation, Now: now}
	switch {
	case len(policy.Spec.Notify) == 0:
		meta.RemoveStatusCondition(conditions.Into, v1alpha1.ConditionNotificationsReady)
		return time.Time{}
	case len(faults) == 0:
		conditions.Set(v1alpha1.ConditionNotificationsReady, true, "Allowed", "Every Secret has an allowed address.")
		return now.Add(recheckUsable)
	}
	var messages []string
	for _, fault := range faults {
		messages = append(messages, fault.message)
	}
	conditions.Set(v1alpha1.ConditionNotificationsReady, false, faults[0].reason, strings.Join(messages, " "))
	return now.Add(recheckUnusable)
}

// noteRead has the policies looked at again if a delivery has found their Secret otherwise than their condition says.
func (s *policyStatus) noteRead(to *audience, isUsable bool) {
	changed := s.changed.Load()
	for _, r := range to.requests {
		isReady := meta.IsStatusConditionTrue(r.policy.Status.Conditions, v1alpha1.ConditionNotificationsReady)
		if changed != nil && isReady != isUsable {
			(*changed)(client.ObjectKeyFromObject(r.policy), 0)
		}
	}
}

// noteFailure emits an Event for a message that the receiver has not taken. The cause must not quote the address.
func (s *policyStatus) noteFailure(to *audience, cause error) {
	for _, r := range to.requests {
		s.events.Eventf(r.policy, nil, corev1.EventTypeWarning, "NotificationFailed", "Notify",
			"A message to the address in Secret %s has failed: %v.", to.secret.Name, cause)
	}
}
