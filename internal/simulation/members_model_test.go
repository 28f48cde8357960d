package simulation

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/placement"
)

// member is a model of one cluster.
type member struct {
	// cluster and binding are as the hub stores them. A cluster that is not registered is kept here for its return.
	cluster    *v1alpha1.Cluster
	binding    *v1alpha1.Binding
	registered bool

	down bool
	// has is what runs there. It is ready from readyAt, unless its revision never gets ready.
	has        v1alpha1.Assignment
	readyAt    time.Time
	generation int64
	// harmedBy is a never-ready revision that it was given while it served.
	harmedBy string
}

func (m *member) isChosen() bool {
	return m.registered && m.binding != nil && m.binding.Spec.State != v1alpha1.BindingUnscheduled
}

// quality is what a revision does in a member.
type quality int

const (
	good quality = iota
	neverReady
	badOverride
)

// hub is a model of the members, and of the controllers of Clusters and Bindings.
type hub struct {
	*world
	members   []*member
	byName    map[string]*member
	qualities map[string]quality
	// report is placement.Report, unless a bug is planted.
	report func(*v1alpha1.Binding, *placement.Obstacle, time.Time)
}

func (h *hub) setRegistered(m *member, registered bool) {
	switch {
	case registered && !m.registered:
		m.cluster = shallow(m.cluster)
		h.store.put(m.cluster)
	case !registered && m.registered:
		h.store.delete(m.cluster)
	}
	m.registered = registered
}

func (h *hub) editCluster(m *member, change func(*v1alpha1.Cluster)) {
	m.cluster = m.cluster.DeepCopy()
	change(m.cluster)
	if m.registered {
		h.store.put(m.cluster)
	}
}

// storeBinding reports whether a write of the placement controller was taken.
func (h *hub) storeBinding(b *v1alpha1.Binding) bool {
	m := h.byName[b.Spec.Cluster]
	switch {
	case m.binding == nil && b.UID == "":
		h.store.create(b)
	case m.binding != nil && m.binding.ResourceVersion == b.ResourceVersion:
		h.store.update(b)
	default:
		return false
	}
	m.binding = b
	return true
}

// heartbeat is the cluster controller. It runs apart from the binding's, so either may notice first.
func (h *hub) heartbeat(m *member) {
	last := meta.FindStatusCondition(m.cluster.Status.Conditions, v1alpha1.ConditionReachable)
	if last != nil && (last.Status == metav1.ConditionFalse) == m.down {
		return
	}
	h.editCluster(m, func(cluster *v1alpha1.Cluster) {
		conditions := condition.Writer{Into: &cluster.Status.Conditions, Now: h.store.now}
		conditions.Set(v1alpha1.ConditionReachable, !m.down, "Tried", "")
	})
}

// deliver is one write of the binding controller, to the status or to the member.
func (h *hub) deliver(m *member) {
	if m.binding == nil || !m.registered {
		return
	}
	b := shallow(m.binding)
	b.Status = *m.binding.Status.DeepCopy()
	spec := b.Spec.Assignment
	obstacle := &placement.Obstacle{}
	switch {
	case h.qualities[spec.Revision] == badOverride && len(spec.Overrides) > 0:
		obstacle.Reason = placement.ReasonOverrideFailed
	case m.down:
		obstacle.Reason = placement.ReasonUnreachable
	case b.Spec.State == v1alpha1.BindingScheduled:
		obstacle.Reason = placement.ReasonWaiting
	case spec.Revision == "":
		placement.Send(b)
		m.has = spec
		b.Status.Objects = nil
		obstacle.Reason = placement.ReasonWithdrawn
	case !b.Status.Sent.Equal(spec):
		placement.Send(b)
		b.Status.Objects = []v1alpha1.PlacedObject{{Name: "web"}}
		obstacle.Reason = placement.ReasonApplying
	case !m.has.Equal(spec):
		m.has = spec
		m.readyAt = h.store.now.Add(time.Duration(h.random.IntN(20)) * time.Second)
		m.generation++
		return
	case !h.serves(m):
		obstacle = placement.Unready(&b.Status, m.generation, "")
	default:
		b.Status.Proven = new(m.generation)
		obstacle = nil
	}
	h.report(b, obstacle, h.store.now)
	if !isSameStatus(b.Status, m.binding.Status) {
		h.store.updateStatus(b)
		m.binding = b
	}
}

// isSameStatus spares reflection the conditions, which are most of a status.
func isSameStatus(a, b v1alpha1.BindingStatus) bool {
	sameConditions := slices.Equal(a.Conditions, b.Conditions)
	a.Conditions, b.Conditions = nil, nil
	return sameConditions && reflect.DeepEqual(&a, &b)
}

func (h *hub) serves(m *member) bool {
	return m.has.Revision != "" && h.qualities[m.has.Revision] != neverReady && !h.store.now.Before(m.readyAt)
}

func (h *hub) countMembers(test func(*member) bool) int { return int(count(h.members, test)) }
