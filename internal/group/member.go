package group

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// uidCharacters is how many of the group's UID end a member's name. Names alone could collide: member b-c of group a,
// and member c of group a-b.
const uidCharacters = 5

// MemberName returns the name of a member's Rollout.
func MemberName(g *v1alpha1.RolloutGroup, member string) string {
	suffix := strings.TrimSuffix("-"+member+"-"+string(g.UID[:min(len(g.UID), uidCharacters)]), "-")
	room := validation.DNS1123SubdomainMaxLength - len(suffix)
	return strings.TrimRight(g.Name[:min(len(g.Name), room)], ".-") + suffix
}

// MemberRollout returns the Rollout that a group makes for its member at an index. The group need not be stored.
func MemberRollout(g *v1alpha1.RolloutGroup, index int) *v1alpha1.Rollout {
	member := &g.Spec.Members[index]
	spec, _ := g.Spec.MemberSpec(member)
	spec.Group = g.Name
	spec.Labels = g.Spec.Labels
	r := &v1alpha1.Rollout{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:  g.Namespace,
		Name:       MemberName(g, member.Name),
		Finalizers: []string{v1alpha1.RolloutFinalizer},
		Labels: map[string]string{
			v1alpha1.LabelTarget: spec.Target.Digest(),
			v1alpha1.LabelGroup:  string(g.UID),
		},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(),
			Kind:       string(v1alpha1.KindRolloutGroup),
			Name:       g.Name,
			UID:        g.UID,
			Controller: new(true),
		}},
	}}
	if creator := g.Annotations[v1alpha1.AnnotationCreatedBy]; creator != "" {
		r.Annotations = map[string]string{v1alpha1.AnnotationCreatedBy: creator}
	}
	return r
}

// UIDOf returns the UID of the group that a rollout is a member of, or "".
func UIDOf(member *v1alpha1.Rollout) types.UID {
	if member.Spec.Group == "" {
		return ""
	}
	return types.UID(member.Labels[v1alpha1.LabelGroup])
}

// IndexOf returns the place in a group's spec of the member that a stored rollout is, or -1. Anyone can make a Rollout
// that names a group, so its change must be the member's too.
func IndexOf(g *v1alpha1.RolloutGroup, r *v1alpha1.Rollout) int {
	isIt := func(member v1alpha1.GroupMember) bool {
		return member.Target == r.Spec.Target && MemberName(g, member.Name) == r.Name
	}
	index := slices.IndexFunc(g.Spec.Members, isIt)
	if index < 0 || r.Spec.Group != g.Name || UIDOf(r) != g.UID {
		return -1
	}
	member := &g.Spec.Members[index]
	spec := &r.Spec
	hasItsChange := maps.Equal(spec.Images, member.Images) && reflect.DeepEqual(spec.Patch, member.Patch) &&
		spec.Restart == member.Restart && spec.ToRevision == member.ToRevision && spec.UndoOf == member.UndoOf &&
		spec.ImagesOnly == member.ImagesOnly && !spec.Supersede && spec.RetryOf == "" && spec.TemplateChange == ""
	if !hasItsChange {
		return -1
	}
	return index
}

// WithPlan returns a copy of a member's Rollout with the plan that its group has for it now, or nil if it has that.
func WithPlan(g *v1alpha1.RolloutGroup, index int, r *v1alpha1.Rollout) *v1alpha1.Rollout {
	wanted, _ := g.Spec.MemberSpec(&g.Spec.Members[index])
	if reflect.DeepEqual(wanted.Plan(), r.Spec.Plan()) {
		return nil
	}
	edited := r.DeepCopy()
	edited.Spec.SetPlan(wanted.Plan())
	return edited
}
