package simulation

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// This file has Tidegate's webhook, and its controller of intercepted workloads, around the real rules.

// changeRules is the real rules, unless a bug is planted.
type changeRules struct {
	decide      decider
	admit       func(intercept.Write) (intercept.Verdict, error)
	admitStatus func(intercept.Write, time.Time) workload.Object
	// newTarget is nil for a Deployment or a StatefulSet, by the seed.
	newTarget func(*changeHistory) changeTarget
}

func realChangeRules() changeRules {
	return changeRules{decide: rollout.Decide, admit: intercept.Admit, admitStatus: intercept.AdmitStatus}
}

func (h *changeHistory) writeOf(sent client.Object, manager string) intercept.Write {
	kind := h.driver.Type
	w := intercept.Write{
		Kind:    h.target.kind(),
		Type:    kind,
		Stored:  kind.Wrap(h.object()),
		Sent:    kind.Wrap(sent),
		User:    manager,
		Manager: manager,
		Policy:  h.policy,
		Now:     h.store.now,
	}
	if h.ruled != nil && manager == toolManager {
		w.Policy, w.Rules = h.ruled.webhookTerms()
	}
	return w
}

// isIntercepted is the webhook's objectSelector.
func isIntercepted(object client.Object) bool {
	return object.GetLabels()[v1alpha1.LabelIntercept] != ""
}

func (h *changeHistory) admitOwn(sent client.Object) client.Object {
	if sent.GetName() != workloadName || !isIntercepted(sent) {
		return sent
	}
	verdict, err := h.rules.admit(h.writeOf(sent, write.FieldManager))
	h.must(err)
	return verdict.Object.Unwrap()
}

func (h *changeHistory) admitStatus(sent client.Object) client.Object {
	if sent.GetName() != workloadName || !isIntercepted(sent) {
		return sent
	}
	admitted := h.rules.admitStatus(h.writeOf(sent, "kube-controller-manager"), h.store.now).Unwrap()
	h.statusIsDue = false
	h.checkShown(admitted)
	return admitted
}

// reconcileIntercepted is one step of internal/controller/intercept.
func (h *changeHistory) reconcileIntercepted(faults bool) {
	h.cache.catchUp(faults)
	executor := h.newExecutor(faults && h.chance(20))
	if faults {
		executor.meanwhile = h.getInBetween
	}
	cached := h.cache.find(h.tool.manifest)
	switch cached.GetLabels()[v1alpha1.LabelIntercept] {
	case v1alpha1.InterceptRejected:
		h.must(h.cache.unlessIdle(func() error { return h.keepStable(context.Background(), cached, executor) }))
	case v1alpha1.InterceptLive:
		r := intercept.RolloutFor(h.target.kind(), h.object())
		if r == nil || executor.writesLeft == 0 || h.store.find(r) != nil {
			return
		}
		if faults {
			h.getInBetween()
		}
		h.create(r)
	}
}

func (h *changeHistory) keepStable(ctx context.Context, cached client.Object, executor *executor) error {
	from := read.Cached(h.cache)
	if workload.HoldOf(cached).HandedBack {
		from = from.WithLiveTarget(h.store)
	}
	snapshot, action, err := h.driver.GatherRejected(ctx, from, cached, h.store.now)
	if snapshot == nil || snapshot.Plan(action) == nil {
		return err
	}
	return driver.Apply(ctx, h.store, executor, snapshot, action)
}
