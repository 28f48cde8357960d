package simulation

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// saga is one random history of a placement.
type saga struct {
	hub
	placement *v1alpha1.Placement
	plan      func(*placement.Fleet) *placement.Step
	// A calm one has only good revisions and members that stay up, and changes its clusters only when it has settled.
	calm          bool
	edits         int
	budget, surge int
	mostChosen    int
	rollout       *v1alpha1.Rollout
	hold          *placement.Hold
	next          string
	broken        []string
	ended         map[v1alpha1.Phase]int
}

func (s *saga) fail(format string, args ...any) {
	s.broken = append(s.broken, fmt.Sprintf(format, args...))
}

func newSaga(seed uint64) *saga {
	s := &saga{
		plan:      (*placement.Fleet).Plan,
		placement: &v1alpha1.Placement{},
		ended:     map[v1alpha1.Phase]int{},
		hub: hub{
			random:    rand.New(rand.NewPCG(seed, 8)),
			now:       time.Unix(1e9, 0),
			byName:    map[string]*member{},
			qualities: map[string]quality{},
			report:    placement.Report,
		},
	}
	size := 1 + s.random.IntN(8)
	if seed%25 == 24 {
		size = 200 - int(seed/25%4)*50
	}
	for i := range size {
		m := &member{registered: s.chance(90) || size == 200}
		m.cluster.Name, m.cluster.Spec.Namespaces = fmt.Sprint("c", i), []string{"*"}
		m.cluster.Spec.Labels = map[string]string{
			"in":                 "yes",
			"special":            fmt.Sprint(s.chance(40)),
			"tidegate.dev/order": fmt.Sprint(s.random.IntN(3)),
		}
		s.members, s.byName[m.cluster.Name] = append(s.members, m), m
	}
	s.calm, s.budget, s.surge = s.chance(25), 1+size/10+s.random.IntN(2), s.random.IntN(2)*(1+size/10)
	s.placement.Namespace, s.placement.Name, s.placement.UID = "shop", "web", "1"
	spec := &s.placement.Spec
	spec.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"in": "yes"}}
	spec.Strategy = v1alpha1.PlacementStrategy{
		MaxUnavailable: new(intstr.FromInt(s.budget)),
		MaxSurge:       new(intstr.FromInt(s.surge)),
	}
	spec.Overrides = []v1alpha1.Override{
		{
			ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"special": "true"}},
			Target: v1alpha1.OverrideTarget{
				Kind: "Pod",
				Name: "web",
			},
			Patch: []v1alpha1.PatchOperation{{Op: "remove", Path: "/a"}},
		},
	}
	if s.chance(50) {
		spec.NumberOfClusters = new(int32(1 + s.random.IntN(size)))
	}
	s.put(good)
	return s
}

func (s *saga) content(q quality) (*v1alpha1.PlacementContent, string) {
	s.edits++
	image := fmt.Sprint("web:", s.edits)
	content := &v1alpha1.PlacementContent{Overrides: s.placement.Spec.Overrides, Manifests: []runtime.RawExtension{
		{
			Raw: fmt.Appendf(
				nil,
				`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web"},"spec":{"containers":[{"name":"app","image":%q}]}}`,
				image,
			),
		},
	}}
	s.qualities[placement.NewRevision(content).Hash] = q
	return content, image
}

func (s *saga) put(q quality) {
	content, _ := s.content(q)
	s.placement.Spec.PlacementContent = *content
	s.placement.Generation++
}

func (s *saga) anyQuality() quality {
	if s.calm {
		return good
	}
	return quality(s.random.IntN(3))
}

func (s *saga) fleet() *placement.Fleet {
	s.placement.Labels, s.placement.Annotations = nil, nil
	if s.hold != nil {
		text, _ := json.Marshal(s.hold)
		s.placement.Labels, s.placement.Annotations = map[string]string{
			v1alpha1.LabelHold: "r",
		}, map[string]string{
			v1alpha1.AnnotationHold: string(text),
		}
	}
	return s.fill(placement.NewFleet(s.placement, s.now))
}

// reconcile runs the placement controller. With faults, writes are lost and race the binding controller's.
func (s *saga) reconcile(faults bool) *placement.Step {
	step := s.plan(s.fleet())
	s.mostChosen = max(s.mostChosen, int(step.Status.Clusters))
	for _, b := range step.Write {
		// Taking a broken cluster out of the placement lets the change go on.
		if b.Spec.State == v1alpha1.BindingUnscheduled {
			s.byName[b.Spec.Cluster].harmedBy = ""
		}
	}
	for _, b := range step.Write {
		m := s.byName[b.Spec.Cluster]
		if faults && s.chance(20) {
			s.deliver(m)
		}
		if before := m.binding; (!faults || s.chance(90)) && s.store(b) && before != nil {
			s.checkWrite(m, before, int(step.Status.Clusters))
		}
	}
	for _, b := range step.Release {
		if m := s.byName[b.Spec.Cluster]; m.binding.ResourceVersion == b.ResourceVersion {
			if m.registered && m.has.Revision != "" && len(b.Status.Objects) > 0 {
				s.fail("%s has lost its binding, and kept its objects", b.Spec.Cluster)
			}
			m.binding, m.has, m.harmedBy = nil, v1alpha1.Assignment{}, ""
		}
	}
	s.placement.Status = step.Status
	return step
}

func (s *saga) checkWrite(m *member, before *v1alpha1.Binding, chosen int) {
	revision, was := m.binding.Spec.Revision, before.Spec.Revision
	if !m.chosen() || revision != was {
		m.harmedBy = ""
	}
	if revision == was {
		return
	}
	if m.chosen() && s.qualities[revision] == neverReady && before.Status.Proven != nil &&
		before.Spec.State == v1alpha1.BindingBound {
		m.harmedBy = revision
		// One that has failed takes any revision, and there may be more of those than the budget if one has left and returned.
		if n := s.count(
			func(other *member) bool { return other.harmedBy == revision && other.chosen() },
		); n > s.budget &&
			!placement.StandingOf(before).Failed {
			s.fail("a never-ready revision has reached %d clusters that served, with a budget of %d", n, s.budget)
		}
	}
	inUse := s.count(func(other *member) bool { return other.binding != nil && other.binding.Spec.Revision != "" })
	if revision == "" && !m.chosen() && len(before.Status.Objects) > 0 && inUse < chosen-s.budget {
		s.fail("%s is emptied, which leaves %d clusters for %d", m.cluster.Name, inUse, chosen)
	}
	if s.hold != nil && revision == s.next && before.Status.Sent.Revision != s.next && !s.hold.Whole {
		n := s.count(func(other *member) bool {
			return other.chosen() && other.binding.Spec.Revision == s.next && other.cluster.Spec.Labels["in"] == "yes"
		})
		if s.hold.Frozen || s.hold.Reverted || (n > int(s.hold.Replicas) && s.placement.Spec.NumberOfClusters == nil) {
			s.fail("%d clusters have the rollout's revision under %+v", n, *s.hold)
		}
	}
}

func (s *saga) startRollout() {
	q := s.anyQuality() % badOverride
	content, image := s.content(q)
	s.rollout = &v1alpha1.Rollout{
		Spec: v1alpha1.RolloutSpec{
			Target:    v1alpha1.Target{Kind: v1alpha1.KindPlacement},
			OnFailure: v1alpha1.OnFailureRollback,
			Batches: []v1alpha1.Batch{
				{Replicas: intstr.FromInt(1), Pause: true},
				{Replicas: batch.Percent(50), BakeSeconds: 10},
			},
		},
	}
	s.rollout.Spec.Default()
	s.next = placement.NewRevision(content).Hash
	s.hold = &placement.Hold{
		Rollout: "r",
		Stable:  s.fleet().Stable.Hash,
		Images:  map[string]string{"Pod/web/app": image},
		Frozen:  true,
	}
}

// steer runs the rollout controller.
func (s *saga) steer() {
	seen := &rollout.Observation{Held: s.hold != nil}
	s.fleet().Observe(s.next, seen)
	seen.Claim = &v1alpha1.Claim{Unready: seen.Size - seen.Ready}
	step := rollout.Decide(s.rollout, seen, s.now)
	s.rollout.Status = step.Status
	switch status := &s.rollout.Status; step.Action.Verb {
	case rollout.Wait:
		if status.Phase.Ended() {
			s.ended[status.Phase]++
			s.rollout = nil
		}
	case rollout.Release:
		if step.Action.Keep {
			if s.qualities[s.next] == neverReady && status.Outcome.Reason != v1alpha1.ReasonScaledToZero {
				s.fail("a never-ready rollout has succeeded")
			}
			s.placement.Spec.PlacementContent = *placement.WithImages(&s.placement.Spec.PlacementContent, s.hold.Images)
			s.placement.Generation++
		}
		s.hold, s.next = nil, ""
	default:
		s.hold = new(s.hold.Steer(step.Action, &status.Batches[status.CurrentBatch], seen.Size))
	}
}

func (s *saga) command(action v1alpha1.Action) {
	if added, _ := rollout.AddCommand(s.rollout, v1alpha1.Command{Action: action}, s.now); added {
		s.rollout.Generation++
	}
}

// disturb is what people and outages do.
func (s *saga) disturb() {
	m, spec := s.members[s.random.IntN(len(s.members))], &s.placement.Spec
	switch roll := s.random.IntN(10); {
	case s.rollout != nil && roll < 4:
		s.command(
			[]v1alpha1.Action{v1alpha1.ActionResume, v1alpha1.ActionResume, v1alpha1.ActionPause, v1alpha1.ActionAbort}[roll],
		)
	case roll < 2:
		s.put(s.anyQuality())
	case roll == 2 && s.placement.Status.UpdatedClusters == s.placement.Status.Clusters && s.placement.Status.ObservedGeneration == s.placement.Generation:
		s.startRollout()
	case roll == 3:
		spec.ApplyStrategy.Force = !spec.ApplyStrategy.Force
		s.placement.Generation++
	case (roll == 4 || roll == 5) && (!s.calm || s.settled()):
		for range 1 + s.random.IntN(3) {
			labels := s.members[s.random.IntN(len(s.members))].cluster.Spec.Labels
			labels["in"] = map[string]string{"yes": "no", "no": "yes"}[labels["in"]]
		}
	case s.calm || roll < 6:
	case roll == 6:
		m.registered = !m.registered
	case roll == 7 || roll == 8:
		m.down = !m.down
	default:
		s.autoscale()
	}
}

func (s *saga) settled() bool {
	step := s.fleet().Plan()
	return step.Idle() && step.Status.Conditions[0].Status == metav1.ConditionTrue
}

// autoscale makes every cluster unready for a while, and a change may come just then.
func (s *saga) autoscale() {
	for _, m := range s.members {
		if s.serves(m) && m.binding != nil && placement.StandingOf(m.binding).Available {
			m.readyAt = s.now.Add(time.Duration(5+s.random.IntN(115)) * time.Second)
			m.generation++
			s.deliver(m)
		}
	}
	if s.rollout == nil && s.chance(50) {
		s.put(s.anyQuality())
	}
}

func (s *saga) round(faults bool) *placement.Step {
	step := s.reconcile(faults)
	for _, m := range s.members {
		if !faults || s.chance(50) {
			s.heartbeat(m)
		}
		for range 3 {
			if !faults || s.chance(50) {
				s.deliver(m)
			}
		}
	}
	if s.rollout != nil && (!faults || s.chance(70)) {
		s.steer()
	}
	if running := s.count(
		func(m *member) bool { return m.has.Revision != "" },
	); s.calm &&
		running > s.mostChosen+s.surge {
		s.fail("%d clusters run it, for %d with a surge of %d", running, s.mostChosen, s.surge)
	}
	s.now = s.now.Add(time.Duration(1+s.random.IntN(8)) * time.Second)
	return step
}

// mend ends the outages and sends a good revision, which must then reach every chosen cluster and no other.
func (s *saga) mend() {
	for _, m := range s.members {
		m.down = false
	}
	s.members[0].registered, s.members[0].cluster.Spec.Labels["in"] = true, "yes"
	for round := 0; s.rollout != nil && round < 1000; round++ {
		s.command(v1alpha1.ActionResume)
		s.round(false)
	}
	if s.rollout != nil {
		s.fail("the rollout never ends: %s", s.rollout.Status.Message)
		return
	}
	s.put(good)
	for round := 0; ; round++ {
		step := s.round(false)
		if status := step.Status; step.Idle() && status.UpdatedClusters == status.Clusters &&
			s.count(func(m *member) bool { return m.binding != nil }) == int(status.Clusters) {
			break
		} else if round == 500 {
			s.fail("the fix never arrives: %s", status.Conditions[0].Message)
			return
		}
	}
	final := s.fleet().Stable
	for _, m := range s.members {
		if (m.chosen() && (!m.has.Equal(final.For(&m.cluster)) || !s.serves(m))) ||
			(!m.chosen() && m.has.Revision != "") {
			s.fail("%s ends with %+v", m.cluster.Name, m.has)
		}
	}
}

func (s *saga) run() error {
	for range 20 + s.random.IntN(100) {
		if s.chance(25) {
			s.disturb()
		}
		s.round(true)
	}
	if s.mend(); len(s.broken) > 0 {
		return fmt.Errorf("with %d clusters: %s", len(s.members), s.broken[0])
	}
	return nil
}
