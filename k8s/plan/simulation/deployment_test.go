package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

type replicaSet struct {
	want, available int32
	// desired and most are the Deployment controller's annotations.
	desired, most int32
	blind         bool
	generation    int
	pods          []pod
}

// deploymentModel follows the Deployment and ReplicaSet controllers of Kubernetes 1.34.
type deploymentModel struct {
	workload
	spec               deployment.Steering
	surge, unavailable intstr.IntOrString
	// sets has the old revision first.
	sets      [2]replicaSet
	available int32
	// steered is the generation of our last write.
	steered int
	// spareNew and spareTotal are what the last scaling left behind.
	spareNew, spareTotal int32
}

func newDeployment(w workload, surge, unavailable intstr.IntOrString) *deploymentModel {
	d := &deploymentModel{workload: w, surge: surge, unavailable: unavailable, available: w.size}
	d.spec = deployment.Steering{MaxSurge: surge, MaxUnavailable: unavailable}
	d.sets[0] = replicaSet{
		want:      w.size,
		available: w.size,
		desired:   w.size,
		most:      w.size + batch.RoundUp(surge, w.size),
		pods:      make([]pod, w.size),
	}
	return d
}

func (d *deploymentModel) clone() cluster {
	c := *d
	c.sets[0].pods, c.sets[1].pods = slices.Clone(d.sets[0].pods), slices.Clone(d.sets[1].pods)
	return &c
}

func (d *deploymentModel) pods() (all []*pod) {
	for i := range d.sets {
		for j := range d.sets[i].pods {
			all = append(all, &d.sets[i].pods[j])
		}
	}
	return all
}

func (d *deploymentModel) evict(p *pod) { *p = d.start(p.updated) }

func (d *deploymentModel) readyIn(set *replicaSet) (n int32) {
	for i := range set.pods {
		n += int32(index(d.ready(&set.pods[i])))
	}
	return n
}

func (d *deploymentModel) sync(random *rand.Rand) {
	if n := random.IntN(4); n < 2 {
		d.syncSet(n)
		return
	}
	before := d.sets
	d.syncDeployment()
	d.observed, d.available = d.generation, d.sets[0].available+d.sets[1].available
	quiet := func(i int) bool {
		return before[i].generation == d.sets[i].generation &&
			max(d.sets[i].available, int32(len(d.sets[i].pods))) <= d.sets[i].want
	}
	if d.scaled && quiet(0) && quiet(1) {
		d.scaled, d.spareNew, d.spareTotal = false, d.sets[1].want, d.total()
	}
}

func (d *deploymentModel) syncSet(i int) {
	set := &d.sets[i]
	if set.available = d.readyIn(set); set.blind {
		set.available = 0
	}
	slices.SortFunc(set.pods, func(a, b pod) int { return a.readyAt.Compare(b.readyAt) })
	set.pods = set.pods[:min(len(set.pods), int(set.want))]
	for len(set.pods) < int(set.want) {
		set.pods = append(set.pods, d.start(i == 1))
	}
}

func (d *deploymentModel) total() int32 { return d.sets[0].want + d.sets[1].want }

func (d *deploymentModel) unscaled() bool {
	return slices.ContainsFunc(d.sets[:], func(set replicaSet) bool { return set.want > 0 && set.desired != d.size })
}

func (d *deploymentModel) syncDeployment() {
	in, out := &d.sets[index(d.nextInPlace)], &d.sets[index(!d.nextInPlace)]
	if in.blind != d.spec.Blind {
		in.blind = d.spec.Blind
		in.generation++
	}
	own := batch.NewBudget(d.spec.MaxSurge, d.spec.MaxUnavailable, d.size)
	least := max(0, d.size-own.Unavailable)
	switch room := d.size + own.Surge - d.total(); {
	case d.spec.Paused || d.unscaled():
		d.scale(in, out, own.Surge)
	case in.want > d.size:
		d.resize(in, d.size)
	case in.want < d.size && room > 0:
		d.resize(in, min(d.size, in.want+room))
	case out.want > 0 && out.want+in.available > least && out.available <= out.want:
		unhealthy := min(out.want+in.available-least, out.want-out.available)
		d.resize(out, max(0, out.want-unhealthy-max(0, in.available+out.available-least)))
	}
}

func (d *deploymentModel) scale(in, out *replicaSet, surge int32) {
	switch {
	case out.want == 0:
		d.resize(in, d.size)
	case in.want == 0:
		d.resize(out, d.size)
	case in.desired == d.size && in.want == d.size && in.available == d.size:
		d.resize(out, 0)
	default:
		allowed := (d.size + surge) * int32(index(d.size > 0))
		left := allowed - d.total()
		sets := []*replicaSet{&d.sets[index(left > 0)], &d.sets[index(left <= 0)]}
		slices.SortStableFunc(sets, func(a, b *replicaSet) int { return int(b.want - a.want) })
		var shares [2]int32
		for i, set := range sets {
			share := int32(math.Round(float64(set.want)*float64(allowed)/float64(set.most))) - set.want
			switch {
			case left > 0:
				shares[i] = min(share, left)
			case left < 0:
				shares[i] = max(share, left)
			}
			left -= shares[i]
		}
		d.resize(sets[1], sets[1].want+shares[1])
		d.resize(sets[0], max(0, sets[0].want+shares[0]+left))
	}
}

func (d *deploymentModel) resize(set *replicaSet, want int32) {
	set.desired, set.most = d.size, d.size+batch.RoundUp(d.spec.MaxSurge, d.size)
	d.setWant(set, want)
}

// setWant checks promises 1 and 2. A ReplicaSet deletes its unready pods first.
func (d *deploymentModel) setWant(set *replicaSet, want int32) {
	if want == set.want {
		return
	}
	staying := func() int32 {
		return min(d.readyIn(&d.sets[0]), d.sets[0].want) + min(d.readyIn(&d.sets[1]), d.sets[1].want)
	}
	before, grows := staying(), want > set.want
	set.want = want
	set.generation++
	budget := batch.NewBudget(d.surge, d.unavailable, d.size)
	switch {
	case !d.held || d.scaled:
	case staying() < min(before, d.size-budget.Unavailable-d.failures):
		d.broken = append(d.broken, fmt.Sprintf("ready pods fell to %d of %d", staying(), d.size))
	case grows && d.total() > max(d.spareTotal, d.size+budget.Surge):
		d.broken = append(d.broken, fmt.Sprintf("%d pods are asked for at size %d", d.total(), d.size))
	case grows && set == &d.sets[1] && want > max(d.spareNew, d.approved(d.size)):
		d.broken = append(d.broken, fmt.Sprintf("%d new pods are asked for, and %d approved", want, d.approved(d.size)))
	}
}

func (d *deploymentModel) state() *deployment.State {
	side := func(set *replicaSet) deployment.Side {
		return deployment.Side{
			Want:      set.want,
			Pods:      int32(len(set.pods)),
			Ready:     d.readyIn(set),
			Available: set.available,
			Blind:     set.blind,
		}
	}
	return &deployment.State{
		Steering: d.spec, Size: d.size, Old: side(&d.sets[0]), New: side(&d.sets[1]), Available: d.available,
		Observed: d.observed >= d.steered && !d.unscaled(),
		Surge:    d.surge, Unavailable: d.unavailable, OwnUnavailable: d.unavailable,
	}
}

func (d *deploymentModel) observe() *rollout.Observation {
	seen := d.count(d.pods())
	if d.held {
		d.state().Describe(seen)
	}
	return seen
}

func (d *deploymentModel) write(to cluster, action rollout.Action) {
	live := to.(*deploymentModel)
	if live.steered != d.steered || live.size != d.size {
		return
	}
	steer := func(spec deployment.Steering, held, next bool) {
		live.spec, live.held, live.nextInPlace = spec, held, next
		live.generation++
		live.steered = live.generation
	}
	leaving := index(!d.nextInPlace)
	sameLeaving := live.sets[leaving].generation == d.sets[leaving].generation
	switch action.Verb {
	case rollout.Wait:
	case rollout.Claim:
		if d.observed == d.generation {
			steer(deployment.Claimed(d.unavailable), true, true)
		}
	case rollout.Release:
		steer(deployment.Steering{MaxSurge: d.surge, MaxUnavailable: d.unavailable}, false, action.Keep)
	case rollout.Advance, rollout.Hold, rollout.Withdraw, rollout.Revert:
		switch move := deployment.Next(d.state(), action); {
		case move.ShrinkTo != nil && sameLeaving:
			live.setWant(&live.sets[leaving], *move.ShrinkTo)
		case move.Steer != nil && sameLeaving && live.sets[1-leaving].generation == d.sets[1-leaving].generation:
			steer(*move.Steer, true, !move.Steer.Reverted)
		}
	}
}
