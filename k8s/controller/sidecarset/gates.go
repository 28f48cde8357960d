package sidecarset

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// gateWorkers keeps a scale-out's pods from waiting for each other.
const gateWorkers = 8

// gateOpener opens the readiness gates of new pods, and those that a set has left closed by going away.
//
// It runs in every replica, as the webhook does: whichever gives a pod a gate must be able to open it, also while
// there is no leader. It works by pod, so that no set's upgrade or failure keeps a new pod unready.
type gateOpener struct {
	cache    client.Reader
	executor write.Executor
}

func (g *gateOpener) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	err := g.cache.Get(ctx, request.NamespacedName, &pod)
	if err != nil || !podinfo.Active(&pod) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	sets, err := sidecars.SetsReaching(ctx, read.Cached(g.cache), pod.Namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	now := time.Now()
	gates, wakeAt := sidecar.GatesToOpen(&pod, sets, now)
	var open []corev1.PodCondition
	for _, gate := range gates {
		open = append(open, sidecar.OpenGate(gate, now))
	}
	if len(open) > 0 {
		err = g.executor.Do(ctx, write.SetConditions{Pod: &pod, Conditions: open}).Err
	}
	return loop.Result(wakeAt, err)
}
