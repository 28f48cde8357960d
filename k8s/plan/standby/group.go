package standby

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Group is a number of standby pods of one template: a pool, or one side of a warm rollout.
type Group struct {
	Owner    metav1.OwnerReference
	workload *Workload
	// name is the value of the pods' label v1alpha1.LabelStandbyPool.
	name     string
	template *template
	// size is how many pods should stand by.
	size int32
	// refill is false where the pods that exist are kept, but no more are made.
	refill bool
	// upTo, unless 0, replaces size with the pods that the template's ReplicaSet lacks of that many.
	upTo int32

	// labels are those of a standby pod, and withheld the template's others.
	labels, withheld labels.Set
	admission        Admission
	// members are the pods that stay in the group. A plan removes those that it promotes or deletes.
	members []*member
	// promotions is the number of the last promotion.
	promotions int32
}

// Wish is the former name of Group.
//
// Deprecated: Use Group.
type Wish = Group

// member is a standby pod of a group.
type member struct {
	*corev1.Pod
	record Record
	// ready means that it could be promoted now.
	ready bool
	// unusable says why it never could. It is empty for a pod that may be starting.
	unusable string
}

// groups returns the groups that should stand by. A rollout's come first, so that an abort takes its own pods and
// leaves the pool's for a scale-out.
func (s *Site) groups(w *Workload) []*Group {
	if w == nil || w.Unfit != "" {
		return nil
	}
	groups := s.rolloutGroups(w)
	if pool := s.Pool(); pool != nil {
		g := s.newGroup(w, ownerReference("StandbyPool", pool), pool.Name, w.PoolTemplate)
		g.size = pool.Spec.Replicas
		g.refill = true
		g.promotions = lastPromotion(w, pool)
		groups = append(groups, g)
	}
	return groups
}

// rolloutGroups returns the groups of a live rollout's keepWarm and prewarm.
func (s *Site) rolloutGroups(w *Workload) (groups []*Group) {
	rollout := s.Rollout
	if rollout == nil || s.Next == nil || rollout.Status.Outcome != nil {
		return nil
	}
	status := &rollout.Status
	owner := ownerReference("Rollout", rollout)
	// With its suffix, the name must fit into the 63 characters of a label's value.
	prefix := strings.TrimRight(rollout.Name[:min(len(rollout.Name), 50)], ".-")

	if rollout.Spec.KeepWarm > 0 {
		g := s.newGroup(w, owner, prefix+".keep-warm", s.Stable)
		g.size = rollout.Spec.KeepWarm
		g.refill = status.Rollback == nil
		groups = append(groups, g)
	}
	if rollout.Spec.Prewarm && status.Rollback == nil && status.Failure == nil && len(status.Batches) > 0 {
		nextBatch := status.Batches[min(int(status.CurrentBatch)+1, len(status.Batches)-1)]
		g := s.newGroup(w, owner, prefix+".prewarm", s.Next)
		g.upTo = nextBatch.TargetReplicas
		// Pods are made only while the current batch waits. They are kept beyond that, until their batch takes them.
		g.refill = status.Batches[status.CurrentBatch].State == v1alpha1.BatchWaiting
		groups = append(groups, g)
	}
	return groups
}

func (s *Site) newGroup(w *Workload, owner metav1.OwnerReference, name string, from *corev1.PodTemplateSpec) *Group {
	g := &Group{Owner: owner, workload: w, name: name, template: newTemplate(from)}
	g.labels, g.withheld = s.splitLabels(w, g.template.Labels)
	g.labels[v1alpha1.LabelStandbyPool] = name
	g.admission = s.Admissions[s.trialKey(g)]
	return g
}

func ownerReference(kind string, owner metav1.Object) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: v1alpha1.GroupVersion.String(),
		Kind:       kind,
		Name:       owner.GetName(),
		UID:        owner.GetUID(),
		Controller: new(true),
	}
}

// owns reports whether a standby pod was created for the group.
func (g *Group) owns(pod *corev1.Pod) bool {
	var owner metav1.OwnerReference
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		owner = *controller
	}
	return g.Owner.UID == owner.UID && g.name == pod.Labels[v1alpha1.LabelStandbyPool]
}
