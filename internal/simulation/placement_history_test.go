package simulation

import (
	"context"
	"fmt"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/placement"
)

const (
	placementName = "web"
	// labelSelected is "true" on the clusters that the placement selects, and labelSpecial on those with an override.
	labelSelected = "selected"
	labelSpecial  = "special"
	manifest      = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","labels":{"a":"b"}},` +
		`"spec":{"containers":[{"name":"app","image":%q}]}}`
)

// placementHistory is one random history of a placement, with any number of rollouts.
type placementHistory struct {
	hub
	// plan is Fleet.Plan, unless a bug is planted.
	plan func(*placement.Fleet) *placement.Step
	// A calm history has only good revisions and members that stay up, and its clusters change only once it is settled.
	calm          bool
	edits         int
	budget, surge int
	mostChosen    int

	// run is the live rollout, or nil. next is the hash of its revision, and stable of the one that it replaces.
	run          *rolloutRun
	next, stable string
	ended        ends
}

func newPlacementHistory(seed uint64, ended ends) *placementHistory {
	h := &placementHistory{plan: (*placement.Fleet).Plan, ended: ended, hub: hub{
		world:     newWorld(seed),
		byName:    map[string]*member{},
		qualities: map[string]quality{},
		report:    placement.Report,
	}}
	size := 1 + h.random.IntN(8)
	if seed%50 == 49 {
		size = 200 - int(seed/50%4)*50
	}
	for i := range size {
		m := &member{cluster: &v1alpha1.Cluster{}}
		m.cluster.Name = fmt.Sprint("c", i)
		m.cluster.Spec.Namespaces = []string{"*"}
		m.cluster.Spec.Labels = map[string]string{
			labelSelected:        "true",
			labelSpecial:         fmt.Sprint(h.chance(40)),
			"tidegate.dev/order": fmt.Sprint(h.random.IntN(3)),
		}
		h.setRegistered(m, h.chance(90) || size == 200)
		h.members = append(h.members, m)
		h.byName[m.cluster.Name] = m
	}
	h.calm = h.chance(25)
	h.budget = 1 + size/10 + h.random.IntN(2)
	h.surge = h.random.IntN(2) * (1 + size/10)

	p := &v1alpha1.Placement{ObjectMeta: metav1.ObjectMeta{Name: placementName}}
	p.Spec.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{labelSelected: "true"}}
	p.Spec.Strategy.MaxUnavailable = new(intstr.FromInt(h.budget))
	p.Spec.Strategy.MaxSurge = new(intstr.FromInt(h.surge))
	if h.chance(50) {
		p.Spec.NumberOfClusters = new(int32(1 + h.random.IntN(size)))
	}
	content, _ := h.newContent(good)
	p.Spec.PlacementContent = *content
	h.store.create(p)
	return h
}

func (h *placementHistory) newContent(q quality) (content *v1alpha1.PlacementContent, image string) {
	h.edits++
	image = fmt.Sprint("web:", h.edits)
	content = &v1alpha1.PlacementContent{
		Manifests: []runtime.RawExtension{{Raw: fmt.Appendf(nil, manifest, image)}},
		Overrides: []v1alpha1.Override{{
			ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{labelSpecial: "true"}},
			Target:          v1alpha1.OverrideTarget{Kind: "Pod", Name: "web"},
			Patch:           []v1alpha1.PatchOperation{{Op: "remove", Path: "/metadata/labels/a"}},
		}},
	}
	h.qualities[placement.NewRevision(content).Hash] = q
	return content, image
}

func (h *placementHistory) placement() *v1alpha1.Placement {
	return get[*v1alpha1.Placement](h.store, placementName)
}

func (h *placementHistory) editSpec(change func(*v1alpha1.PlacementSpec)) {
	p := h.placement().DeepCopy()
	change(&p.Spec)
	h.store.update(p)
}

// put changes the manifests without a rollout.
func (h *placementHistory) put(q quality) {
	content, _ := h.newContent(q)
	h.editSpec(func(spec *v1alpha1.PlacementSpec) { spec.PlacementContent = *content })
}

func (h *placementHistory) anyQuality() quality {
	if h.calm {
		return good
	}
	return pick(h.world, good, neverReady, badOverride)
}

func (h *placementHistory) fleet() *placement.Fleet {
	fleet, err := placements.LoadFleet(context.Background(), h.store, h.store, h.placement(), h.store.now)
	h.must(err)
	return fleet
}

// reconcile runs the placement controller. With faults, writes are lost and race the binding controller's.
func (h *placementHistory) reconcile(faults bool) *placement.Step {
	fleet := h.fleet()
	step := h.plan(fleet)
	h.mostChosen = max(h.mostChosen, int(step.Status.Clusters))
	for _, b := range step.Write {
		// Taking a broken cluster out of the placement lets the change go on.
		if b.Spec.State == v1alpha1.BindingUnscheduled {
			h.byName[b.Spec.Cluster].harmedBy = ""
		}
	}
	for _, b := range step.Write {
		m := h.byName[b.Spec.Cluster]
		if faults && h.chance(20) {
			h.deliver(m)
		}
		if faults && h.chance(10) {
			continue
		}
		before := m.binding
		stored := h.storeBinding(b)
		if stored && before != nil && m.binding.Spec.Revision != before.Spec.Revision {
			h.checkBudgets(m, before, int(step.Status.Clusters))
			h.checkHold(m, before, fleet.Hold)
		}
	}
	for _, b := range step.Release {
		h.release(b)
	}
	if !reflect.DeepEqual(&fleet.Status, &step.Status) {
		reported := shallow(h.placement())
		reported.Status = step.Status
		h.store.updateStatus(reported)
	}
	return step
}

func (h *placementHistory) release(b *v1alpha1.Binding) {
	m := h.byName[b.Spec.Cluster]
	if m.binding.ResourceVersion != b.ResourceVersion {
		return
	}
	if m.registered && m.has.Revision != "" && len(b.Status.Objects) > 0 {
		h.fail("%s has lost its binding, and kept its objects", b.Spec.Cluster)
	}
	h.store.delete(m.binding)
	m.binding = nil
	m.has = v1alpha1.Assignment{}
	m.harmedBy = ""
}

// checkBudgets is called when a member's binding has been given another revision.
func (h *placementHistory) checkBudgets(m *member, before *v1alpha1.Binding, chosen int) {
	revision := m.binding.Spec.Revision
	served := before.Status.Proven != nil && before.Spec.State == v1alpha1.BindingBound
	m.harmedBy = ""
	if m.isChosen() && served && h.qualities[revision] == neverReady {
		m.harmedBy = revision
		harmed := h.countMembers(func(other *member) bool { return other.harmedBy == revision && other.isChosen() })
		// A cluster that has failed takes any revision. There may be more of those than the budget if one has left
		// and returned.
		if harmed > h.budget && !placement.HealthOf(before).Failed {
			h.fail("a never-ready revision has reached %d clusters that served, with a budget of %d", harmed, h.budget)
		}
	}
	inUse := h.countMembers(func(other *member) bool {
		return other.binding != nil && other.binding.Spec.Revision != ""
	})
	if revision == "" && !m.isChosen() && len(before.Status.Objects) > 0 && inUse < chosen-h.budget {
		h.fail("%s is emptied, which leaves %d clusters for %d", m.cluster.Name, inUse, chosen)
	}
}

// checkHold requires that a cluster gets a rollout's revision only as the hold allows.
func (h *placementHistory) checkHold(m *member, before *v1alpha1.Binding, hold *placement.Hold) {
	if hold == nil || m.binding.Spec.Revision != h.next || before.Status.Sent.Revision == h.next {
		return
	}
	if hold.Whole {
		if batches := h.run.status().Batches; batches[len(batches)-1].State == v1alpha1.BatchPending {
			h.fail("every cluster may have the rollout's revision before the last batch has started")
		}
		return
	}
	updated := h.countMembers(func(other *member) bool {
		isSelected := other.cluster.Spec.Labels[labelSelected] == "true"
		return other.isChosen() && isSelected && other.binding.Spec.Revision == h.next
	})
	tooMany := updated > int(hold.Replicas) && h.placement().Spec.NumberOfClusters == nil
	if hold.Frozen || hold.Reverted || tooMany || hold.Replicas > h.run.approved(hold.Size) {
		h.fail("%d clusters have the rollout's revision under %+v", updated, *hold)
	}
}

func (h *placementHistory) startPlacementRollout() {
	q := good
	if h.anyQuality() == neverReady {
		q = neverReady
	}
	content, image := h.newContent(q)
	h.next = placement.NewRevision(content).Hash
	h.stable = h.fleet().Stable.Hash
	h.run = h.startRollout(v1alpha1.RolloutSpec{
		Target:    v1alpha1.Target{Kind: v1alpha1.KindPlacement, Name: placementName},
		Images:    map[string]string{"app": image},
		OnFailure: v1alpha1.OnFailureRollback,
		Batches: []v1alpha1.Batch{
			{Replicas: intstr.FromInt(1), Pause: true},
			{Replicas: batch.Percent(50), BakeSeconds: 10},
		},
	}, h.checkStatus)
	// The placement is up to date, so most rollouts take it before anything else happens.
	h.steer(true)
}

func (h *placementHistory) checkStatus(status *v1alpha1.RolloutStatus) {
	succeeded := hasSucceeded(status)
	if succeeded && h.qualities[h.next] == neverReady && status.Outcome.Reason != v1alpha1.ReasonScaledToZero {
		h.fail("a never-ready rollout has succeeded")
	}
	if !status.Phase.Ended() {
		return
	}
	h.run.checkUnmarked(h.placement())
	expected := h.stable
	if succeeded {
		expected = h.next
	}
	if h.fleet().Stable.Hash != expected {
		h.fail("it is %s, and the spec has the wrong images", status.Phase)
	}
}

// steer runs the rollout controller.
func (h *placementHistory) steer(faults bool) {
	h.run.reconcile(faults)
	status := h.run.status()
	if !faults && status.Rollback != nil && status.Outcome == nil && !h.fleet().Hold.Reverted {
		h.fail("it is rolling back, and its hold takes nothing back")
	}
	if h.run.hasEnded() {
		h.ended[status.Phase]++
		h.run = nil
	}
}

// disturb is what people and outages do.
func (h *placementHistory) disturb() {
	m := pick(h.world, h.members...)
	switch roll := h.random.IntN(10); {
	case h.run != nil && roll < 4:
		resume := v1alpha1.ActionResume
		h.run.command(pick(h.world, resume, resume, v1alpha1.ActionPause, v1alpha1.ActionAbort))
	case roll < 2:
		h.put(h.anyQuality())
	case roll == 2 && h.isUpToDate():
		h.startPlacementRollout()
	case roll == 3:
		h.editSpec(func(spec *v1alpha1.PlacementSpec) { spec.ApplyStrategy.Force = !spec.ApplyStrategy.Force })
	case (roll == 4 || roll == 5) && (!h.calm || h.isSettled()):
		for range 1 + h.random.IntN(3) {
			other := pick(h.world, h.members...)
			h.setSelected(other, other.cluster.Spec.Labels[labelSelected] != "true")
		}
	case h.calm || roll < 6:
	case roll == 6:
		h.setRegistered(m, !m.registered)
	case roll == 7 || roll == 8:
		m.down = !m.down
	default:
		h.autoscale()
	}
}

func (h *placementHistory) setSelected(m *member, selected bool) {
	h.editCluster(m, func(cluster *v1alpha1.Cluster) { cluster.Spec.Labels[labelSelected] = fmt.Sprint(selected) })
}

func (h *placementHistory) isUpToDate() bool {
	p := h.placement()
	return p.Status.UpdatedClusters == p.Status.Clusters && p.Status.ObservedGeneration == p.Generation
}

func (h *placementHistory) isSettled() bool {
	step := h.fleet().Plan()
	return step.Idle() && step.Status.Conditions[0].Status == metav1.ConditionTrue
}

// autoscale makes every cluster unready for a while, and a change may come just then.
func (h *placementHistory) autoscale() {
	for _, m := range h.members {
		if h.serves(m) && m.binding != nil && placement.HealthOf(m.binding).Available {
			m.readyAt = h.store.now.Add(time.Duration(5+h.random.IntN(115)) * time.Second)
			m.generation++
			h.deliver(m)
		}
	}
	if h.run == nil && h.chance(50) {
		h.put(h.anyQuality())
	}
}

// round gives every controller a turn, and lets some seconds pass.
func (h *placementHistory) round(faults bool) *placement.Step {
	step := h.reconcile(faults)
	for _, m := range h.members {
		if !faults || h.chance(50) {
			h.heartbeat(m)
		}
		for range 3 {
			if !faults || h.chance(50) {
				h.deliver(m)
			}
		}
	}
	if h.run != nil && (!faults || h.chance(85)) {
		h.steer(faults)
	}
	running := h.countMembers(func(m *member) bool { return m.has.Revision != "" })
	if h.calm && running > h.mostChosen+h.surge {
		h.fail("%d clusters run it, for %d with a surge of %d", running, h.mostChosen, h.surge)
	}
	h.store.now = h.store.now.Add(time.Duration(1+h.random.IntN(8)) * time.Second)
	return step
}

// mend ends the outages and sends a good revision, which must then reach every chosen cluster and no other.
func (h *placementHistory) mend() {
	for _, m := range h.members {
		m.down = false
	}
	h.setRegistered(h.members[0], true)
	h.setSelected(h.members[0], true)
	for round := 0; h.run != nil; round++ {
		if round == 1000 {
			h.fail("the rollout never ends: %s", h.run.status().Message)
			return
		}
		h.run.command(v1alpha1.ActionResume)
		h.round(false)
	}
	h.put(good)
	for round := 0; ; round++ {
		step := h.round(false)
		status := &step.Status
		bound := h.countMembers(func(m *member) bool { return m.binding != nil })
		if step.Idle() && status.UpdatedClusters == status.Clusters && bound == int(status.Clusters) {
			break
		}
		if round == 500 {
			h.fail("the fix never arrives: %s", status.Conditions[0].Message)
			return
		}
	}
	final := h.fleet().Stable
	for _, m := range h.members {
		servesFinal := m.has.Equal(final.For(m.cluster)) && h.serves(m)
		if (m.isChosen() && !servesFinal) || (!m.isChosen() && m.has.Revision != "") {
			h.fail("%s ends with %+v", m.cluster.Name, m.has)
		}
	}
}

// placementHistories returns the histories of placements, each of which is first given to plant.
func placementHistories(plant func(*placementHistory)) history {
	return func(seed uint64, ended ends) error {
		h := newPlacementHistory(seed, ended)
		plant(h)
		for range 20 + h.random.IntN(100) {
			if h.chance(25) {
				h.disturb()
			}
			h.round(true)
		}
		h.mend()
		if err := h.firstBroken(); err != nil {
			return fmt.Errorf("with %d clusters: %w", len(h.members), err)
		}
		return nil
	}
}
