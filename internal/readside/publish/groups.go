package publish

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// members keeps the views of groups' live members, so that a group's view is made without reading any pod.
//
// That view is large, and its counts change with every pod of every member. So a change of counts alone waits for the
// next renewal of the lease, which would otherwise vouch for something unwritten.
type members struct {
	live map[types.NamespacedName]*store.Rollout
	// changed has the groups with a member in a new phase, and recounted those in which only pods have changed.
	changed, recounted map[objectKey]bool
}

func newMembers() *members {
	return &members{
		live:      map[types.NamespacedName]*store.Rollout{},
		changed:   map[objectKey]bool{},
		recounted: map[objectKey]bool{},
	}
}

// record notes the latest view of a rollout, which need not be a member.
func (m *members) record(r *store.Rollout) {
	key := types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
	before := m.live[key]
	delete(m.live, key)
	if r.Group == "" {
		return
	}
	if !r.Phase.Ended() {
		m.live[key] = r
	}
	if before != nil && before.Phase == r.Phase && before.Reason == r.Reason {
		m.recounted[groupOf(r)] = true
	} else {
		m.changed[groupOf(r)] = true
	}
}

// forget notes that a rollout is gone.
func (m *members) forget(key types.NamespacedName) {
	if before := m.live[key]; before != nil {
		m.changed[groupOf(before)] = true
	}
	delete(m.live, key)
}

// takeDue returns the groups whose views must be built again now.
func (m *members) takeDue(renewsLease bool) map[objectKey]bool {
	due := m.changed
	m.changed = map[objectKey]bool{}
	if renewsLease {
		maps.Copy(due, m.recounted)
		clear(m.recounted)
	}
	return due
}

func groupOf(member *store.Rollout) objectKey {
	return objectKey{store.Groups, types.NamespacedName{Namespace: member.Namespace, Name: member.Group}}
}

// buildGroup makes a group's entry.
func (p *publisher) buildGroup(ctx context.Context, g *v1alpha1.RolloutGroup, now time.Time, add entry.Sink) error {
	views := map[string]*store.Rollout{}
	for i := range g.Spec.Members {
		key := types.NamespacedName{Namespace: g.Namespace, Name: group.MemberName(g, g.Spec.Members[i].Name)}
		var r v1alpha1.Rollout
		err := p.informers.Get(ctx, key, &r, client.UnsafeDisableDeepCopy)
		switch {
		case client.IgnoreNotFound(err) != nil:
			return err
		case err != nil || group.UIDOf(&r) != g.UID:
		case p.members.live[key] != nil && !r.Status.Phase.Ended():
			views[key.Name] = p.members.live[key]
		default:
			views[key.Name] = view.Rollout(&r, nil, now)
		}
	}
	add(entry.Group(view.Group(g, views, now)))
	return nil
}
