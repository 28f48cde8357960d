package simulation

import (
	"context"
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const sidecarSetName = "agent"

// sidecarController keeps to the order of reads and writes in k8s/controller/sidecarset.
type sidecarController struct {
	*world
	// plan is Fleet.Plan, unless a bug is planted.
	plan  func(*sidecar.Fleet) sidecar.Step
	cache *cache
	// written has each pod as it was last written, with the resourceVersion that it replaced.
	written map[types.UID]*corev1.Pod
}

func (c *sidecarController) set() *v1alpha1.SidecarSet {
	return get[*v1alpha1.SidecarSet](c.store, sidecarSetName)
}

// restart loses what the controller remembers. A new process fills its cache before it acts.
func (c *sidecarController) restart() {
	c.cache = c.newCache()
	c.written = map[types.UID]*corev1.Pod{}
}

func (c *sidecarController) reconcile(faults bool) {
	c.cache.catchUp(faults)
	executor := c.newExecutor(faults && c.chance(10))
	err := c.cache.unlessIdle(func() error { return c.step(context.Background(), executor) })
	c.must(err)
	if errors.Is(err, errCrashed) {
		c.restart()
	}
}

func (c *sidecarController) step(ctx context.Context, executor *executor) error {
	cached := c.cache.find(c.set()).(*v1alpha1.SidecarSet)
	set := cached.DeepCopy()
	if set.Status.ObservedGeneration != set.Generation {
		sidecar.Accept(set)
	}
	fleet, err := sidecars.LoadFleetToUpgrade(ctx, read.Cached(c.cache), set, c.store.now, c.latest)
	if err != nil {
		return err
	}
	step := c.plan(fleet)

	var writes []write.Write
	for _, m := range step.Reopen {
		writes = append(writes, setCondition(m.Pod, fleet.ReopenedGate(&step, m)))
	}
	// A pause or an abort that the cache has yet to see must not be overrun.
	if _, err := c.store.current(cached, write.SameVersion); err == nil {
		writes = append(writes, c.moves(fleet, &step)...)
	}
	for _, m := range step.Settle {
		if c.written[m.UID] == nil {
			c.written[m.UID] = fleet.Settled(m)
			writes = append(writes, write.PodPatch(m.Pod, c.written[m.UID]))
		}
	}
	set.Status = fleet.Report(&step)
	if !reflect.DeepEqual(&cached.Status, &set.Status) {
		writes = append(writes, write.PatchStatus{Before: cached, After: set})
	}
	for _, w := range writes {
		if err := executor.Do(ctx, w).Err; err != nil && !isStale(err) {
			return err
		}
	}
	return nil
}

func (c *sidecarController) moves(fleet *sidecar.Fleet, step *sidecar.Step) (writes []write.Write) {
	for i, move := range slices.Concat(step.Upgrade, step.Drain) {
		switch {
		case c.written[move.UID] != nil:
		case i < len(step.Upgrade):
			c.written[move.UID] = fleet.Upgraded(move)
			writes = append(writes, write.PodPatch(move.Pod, c.written[move.UID]))
		default:
			c.written[move.UID] = fleet.Drained(move.Member)
			writes = append(writes, setCondition(move.Pod, *conditionOf(c.written[move.UID], fleet.Gate())))
		}
	}
	return writes
}

func setCondition(pod *corev1.Pod, condition corev1.PodCondition) write.Write {
	return write.SetConditions{Pod: pod, Conditions: []corev1.PodCondition{condition}}
}

// latest returns a pod as it was written, until the cache has moved on from the version that the write replaced.
func (c *sidecarController) latest(cached *corev1.Pod) *corev1.Pod {
	if pod := c.written[cached.UID]; pod != nil && pod.ResourceVersion == cached.ResourceVersion {
		return pod
	}
	delete(c.written, cached.UID)
	return cached
}

// inject is the admission webhook.
func (c *sidecarController) inject(object client.Object) {
	if pod, isPod := object.(*corev1.Pod); isPod && pod.ResourceVersion == "" {
		sidecar.Inject(pod, sidecar.NewSet(c.set()), nil, c.store.now)
	}
}

// openGates opens the readiness gates of new pods.
func (c *sidecarController) openGates() {
	for _, pod := range all[*corev1.Pod](c.store) {
		if !hasClosedGate(pod) {
			continue
		}
		gates, _ := sidecar.GatesToOpen(pod, []*sidecar.Set{sidecar.NewSet(c.set())}, c.store.now)
		for _, gate := range gates {
			open := setCondition(pod, sidecar.OpenGate(gate, c.store.now))
			c.must(c.newExecutor(false).Do(context.Background(), open).Err)
		}
	}
}
