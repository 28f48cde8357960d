package query

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// Group returns one rollout group.
func (r *Reader) Group(ctx context.Context, namespace, name string) (*store.RolloutGroup, error) {
	cached := cachedView[store.RolloutGroup](ctx, r, store.Groups, entry.Key(namespace, name))
	if cached != nil && !r.isGroupBehind(cached) {
		return cached, nil
	}
	return showOne(ctx, r, client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.RolloutGroup{}, r.showGroups)
}

func (r *Reader) isGroupBehind(cached *store.RolloutGroup) bool {
	return r.isBehind(progressOf(cached))
}

// progressOf returns as much of a rollout as the mark of a group's progress is made from.
func progressOf(g *store.RolloutGroup) *store.Rollout {
	return &store.Rollout{
		UID:                  g.UID,
		Phase:                g.Phase,
		UpdatedReplicas:      g.UpdatedReplicas,
		UpdatedReadyReplicas: g.UpdatedReadyReplicas,
	}
}

// ShowGroup is Show for a group. Members is from MembersOf, and now is from before that was called.
func (r *Reader) ShowGroup(
	object *v1alpha1.RolloutGroup, members map[string]*store.Rollout, now time.Time,
) *store.RolloutGroup {
	current := view.Group(object, members, now)
	r.Stored(object)
	if r.cache != nil {
		r.progress.Record(progressOf(current), now)
	}
	return current
}

// Groups returns a page of rollout groups, ordered by namespace and name. Phase is empty for every phase.
func (r *Reader) Groups(ctx context.Context, q Query, phase store.Phase) (store.Page[*store.RolloutGroup], error) {
	wanted, err := q.keyRange(store.Groups, "", string(phase))
	if err != nil {
		return store.Page[*store.RolloutGroup]{}, err
	}
	page, ok := cachedPage[*store.RolloutGroup](ctx, r, wanted)
	if ok && !slices.ContainsFunc(page.Items, r.isGroupBehind) {
		return page, nil
	}
	tagsOf := func(g *v1alpha1.RolloutGroup) []string {
		return []string{string(rollout.Preview(group.AsRollout(g), nil, time.Now()).Phase)}
	}
	return pageThenShow(ctx, r, q, wanted, tagsOf, r.showGroups)
}

// showGroups reads the members of groups that are sorted by namespace, and returns their views in the same order.
func (r *Reader) showGroups(ctx context.Context, objects []*v1alpha1.RolloutGroup) ([]*store.RolloutGroup, error) {
	var views []*store.RolloutGroup
	for _, ofNamespace := range byNamespace(objects) {
		now := time.Now()
		members, err := r.MembersOf(ctx, ofNamespace...)
		if err != nil {
			return nil, err
		}
		for _, object := range ofNamespace {
			views = append(views, r.ShowGroup(object, members, now))
		}
	}
	return views, nil
}

// MembersOf reads the members' Rollouts of groups of one namespace from Kubernetes, and returns their views by name.
func (r *Reader) MembersOf(ctx context.Context, groups ...*v1alpha1.RolloutGroup) (map[string]*store.Rollout, error) {
	uids := make([]string, len(groups))
	for i, g := range groups {
		uids[i] = string(g.UID)
	}
	ofGroups, err := labels.NewRequirement(v1alpha1.LabelGroup, selection.In, uids)
	if err != nil {
		return nil, err
	}
	var list v1alpha1.RolloutList
	selector := client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*ofGroups)}
	if err := r.kube.List(ctx, &list, client.InNamespace(groups[0].Namespace), selector); err != nil {
		return nil, err
	}
	objects := make([]*v1alpha1.Rollout, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	views, err := r.showAll(ctx, objects)
	if err != nil {
		return nil, err
	}
	members := make(map[string]*store.Rollout, len(views))
	for _, member := range views {
		members[member.Name] = member
	}
	return members, nil
}
