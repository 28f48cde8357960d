package group

import (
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
