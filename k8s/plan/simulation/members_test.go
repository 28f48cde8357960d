package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/placement"
)

// member is a model of one cluster, with its Cluster and its Binding on the hub.
type member struct {
	cluster    v1alpha1.Cluster
	registered bool
	binding    *v1alpha1.Binding

	down bool
	// has is what runs there. It is ready from readyAt, unless its revision never gets ready.
	has        v1alpha1.Assignment
	readyAt    time.Time
	generation int64
	// harmedBy is a never-ready revision that it was given while it served.
	harmedBy string
}

// quality is what a revision does in a member.
type quality int

const (
	good quality = iota
	neverReady
	badOverride
)

// hub is a model of kube-apiserver, the members and the binding controller.
type hub struct {
	random    *rand.Rand
	now       time.Time
	members   []*member
	byName    map[string]*member
	qualities map[string]quality
	version   int
	// report is placement.Report, unless a bug is planted.
	report func(*v1alpha1.Binding, *placement.Obstacle, time.Time)
}

func (h *hub) chance(percent int) bool { return h.random.IntN(100) < percent }

func (h *hub) touch(b *v1alpha1.Binding) {
	h.version++
	b.ResourceVersion = fmt.Sprint(h.version)
}

// store reports whether the write was taken.
func (h *hub) store(b *v1alpha1.Binding) bool {
	m := h.byName[b.Spec.Cluster]
	if (m.binding == nil) != (b.UID == "") || (m.binding != nil && m.binding.ResourceVersion != b.ResourceVersion) {
		return false
	}
	m.binding, b.UID = b, types.UID(b.Name)
	b.Generation++
	h.touch(b)
	return true
}

func (h *hub) fill(fleet *placement.Fleet) *placement.Fleet {
	for _, m := range h.members {
		if m.registered {
			fleet.Clusters = append(fleet.Clusters, m.cluster)
		}
		if m.binding != nil {
			fleet.Bindings = append(fleet.Bindings, *m.binding)
		}
	}
	return fleet
}

// heartbeat is the cluster controller. It runs apart from the binding's, so either may notice first.
func (h *hub) heartbeat(m *member) {
	m.cluster.Status.Conditions = nil
	condition.Writer{
		Into: &m.cluster.Status.Conditions,
		Now:  h.now,
	}.Set(
		v1alpha1.ConditionReachable,
		!m.down,
		"Tried",
		"",
	)
}

// deliver is one write of the binding controller, to the status or to the member.
func (h *hub) deliver(m *member) {
	if m.binding == nil || !m.registered {
		return
	}
	b := m.binding.DeepCopy()
	obstacle, spec := &placement.Obstacle{}, b.Spec.Assignment
	switch {
	case h.qualities[spec.Revision] == badOverride && len(spec.Overrides) > 0:
		obstacle.Reason = placement.ReasonOverrideFailed
	case m.down:
		obstacle.Reason = placement.ReasonUnreachable
	case b.Spec.State == v1alpha1.BindingScheduled:
		obstacle.Reason = placement.ReasonWaiting
	case spec.Revision == "":
		placement.Send(b)
		m.has, b.Status.Objects, obstacle.Reason = spec, nil, placement.ReasonWithdrawn
	case !b.Status.Sent.Equal(spec):
		placement.Send(b)
		b.Status.Objects, obstacle.Reason = []v1alpha1.PlacedObject{{Name: "web"}}, placement.ReasonApplying
	case !m.has.Equal(spec):
		m.has, m.readyAt = spec, h.now.Add(time.Duration(h.random.IntN(20))*time.Second)
		m.generation++
		return
	case !h.serves(m):
		obstacle = placement.Unready(&b.Status, m.generation, "")
	default:
		b.Status.Proven, obstacle = new(m.generation), nil
	}
	h.report(b, obstacle, h.now)
	if !slices.Equal(b.Status.Conditions, m.binding.Status.Conditions) || !b.Status.Sent.Equal(m.binding.Status.Sent) {
		h.touch(b)
	}
	m.binding = b
}

func (h *hub) serves(m *member) bool {
	return m.has.Revision != "" && h.qualities[m.has.Revision] != neverReady && !h.now.Before(m.readyAt)
}

func (m *member) chosen() bool {
	return m.registered && m.binding != nil && m.binding.Spec.State != v1alpha1.BindingUnscheduled
}

func (h *hub) count(test func(*member) bool) (n int) {
	for _, m := range h.members {
		if test(m) {
			n++
		}
	}
	return n
}
