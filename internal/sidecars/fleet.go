package sidecars

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// LoadFleet reads the pods that a set selects.
func LoadFleet(ctx context.Context, from read.Source, set *v1alpha1.SidecarSet, now time.Time) (*sidecar.Fleet, error) {
	fleet := &sidecar.Fleet{Set: sidecar.NewSet(set), Now: now}
	return fleet, Pass{}.Fill(ctx, from, fleet)
}

// ScanFleet is LoadFleet for a caller who only shows the set. The fleet counts its members and keeps none. Each is
// shown to the given function, unless that is nil.
func ScanFleet(
	ctx context.Context, from read.Source, set *sidecar.Set, now time.Time, each func(*sidecar.Member),
) (*sidecar.Fleet, error) {
	fleet := &sidecar.Fleet{Set: set, Now: now}
	return fleet, Pass{CountOnly: true, EachMember: each}.Fill(ctx, from, fleet)
}

// Pass is one read of all the pods that a set selects.
type Pass struct {
	// CountOnly keeps no member in the fleet, so that their number costs no memory.
	CountOnly bool
	// EachMember, if set, is shown each member as it is read.
	EachMember func(*sidecar.Member)
}

// Fill adds the pods to a fleet that has only its set so far.
func (p Pass) Fill(ctx context.Context, from read.Source, fleet *sidecar.Fleet) error {
	if fleet.Stable == nil {
		return nil
	}
	kubelets := NewKubelets(from)
	surges := newSurgeFinder()
	var nodeErr error
	add := func(pod *corev1.Pod) {
		if nodeErr != nil {
			return
		}
		var kubeletVersion string
		kubeletVersion, nodeErr = kubelets.VersionFor(ctx, pod)
		p.add(fleet, fleet.Member(pod, kubeletVersion, fleet.Now))
		surges.add(pod)
	}
	if err := eachSelectedPod(ctx, from, fleet.Set, add); err != nil {
		return err
	}
	if nodeErr != nil {
		return nodeErr
	}
	return readReplicas(ctx, from, fleet, surges.surging)
}

func (p Pass) add(fleet *sidecar.Fleet, member sidecar.Member) {
	if p.EachMember != nil {
		p.EachMember(&member)
	}
	if p.CountOnly {
		fleet.Tally(&member)
	} else {
		fleet.Members = append(fleet.Members, member)
	}
}

// eachSelectedPod lists the pods that a set selects, but for those that are terminating or finished.
func eachSelectedPod(ctx context.Context, from read.Source, set *sidecar.Set, each func(*corev1.Pod)) error {
	reached, err := namespacesOf(ctx, from, set)
	if err != nil {
		return err
	}
	scopes := reached
	if !from.Indexed && len(reached) > 1 {
		// One request for the cluster costs less than one for each namespace.
		scopes = map[string]bool{metav1.NamespaceAll: true}
	}
	ifSelected := func(pod *corev1.Pod) {
		if reached[pod.Namespace] && podinfo.Active(pod) && set.Selects(pod) {
			each(pod)
		}
	}
	// Standby pods lack some of the labels that a set selects on, so they are listed apart.
	notStandby, _ := labels.NewRequirement(v1alpha1.LabelStandbyPool, selection.DoesNotExist, nil)
	serving := client.MatchingLabelsSelector{Selector: set.Selector().Add(*notStandby)}
	standby := client.HasLabels{v1alpha1.LabelStandbyPool}
	for namespace := range scopes {
		for _, group := range []client.ListOption{serving, standby} {
			if err := from.EachPod(ctx, ifSelected, client.InNamespace(namespace), group); err != nil {
				return err
			}
		}
	}
	return nil
}

// LoadFleetToUpgrade reads all pods and PodDisruptionBudgets of the namespaces that a set reaches, since the budgets
// count pods that the set does not select. Each pod is first passed through latest.
func LoadFleetToUpgrade(
	ctx context.Context,
	from read.Source,
	set *v1alpha1.SidecarSet,
	now time.Time,
	latest func(*corev1.Pod) *corev1.Pod,
) (*sidecar.Fleet, error) {
	fleet := &sidecar.Fleet{Set: sidecar.NewSet(set), Now: now}
	reached, err := namespacesOf(ctx, from, fleet.Set)
	if err != nil {
		return nil, err
	}
	var pods []*corev1.Pod
	keep := func(pod *corev1.Pod) { pods = append(pods, pod) }
	for namespace := range reached {
		if err := from.EachPod(ctx, keep, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		var budgets policyv1.PodDisruptionBudgetList
		err := from.Dependents.List(ctx, &budgets, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}
		fleet.Budgets = append(fleet.Budgets, budgets.Items...)
	}

	kubelets := NewKubelets(from)
	fleet.Kubelets = kubelets.versions
	// Each step reads the fleet anew, and growing this list would be much of its garbage.
	fleet.Members = make([]sidecar.Member, 0, min(len(pods), max(0, int(set.Status.MatchedPods))))
	for _, pod := range pods {
		// This puts the version into fleet.Kubelets, where Add looks for it.
		if _, err := kubelets.VersionFor(ctx, pod); err != nil {
			return nil, err
		}
		fleet.Add(latest(pod))
	}
	workloads := map[sidecar.Workload]bool{}
	for i := range fleet.Members {
		workloads[sidecar.WorkloadOf(fleet.Members[i].Pod)] = true
	}
	return fleet, readReplicas(ctx, from, fleet, workloads)
}

// surgeFinder finds the workloads that may run more pods than they ask for: those with pods of two templates.
type surgeFinder struct {
	firstHash map[sidecar.Workload]string
	surging   map[sidecar.Workload]bool
}

func newSurgeFinder() surgeFinder {
	return surgeFinder{firstHash: map[sidecar.Workload]string{}, surging: map[sidecar.Workload]bool{}}
}

func (f surgeFinder) add(pod *corev1.Pod) {
	workload := sidecar.WorkloadOf(pod)
	if !workload.Surges() {
		return
	}
	hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if f.firstHash[workload] == "" {
		f.firstHash[workload] = hash
	}
	if f.firstHash[workload] != hash {
		f.surging[workload] = true
	}
}

// sized has, for each kind that can surge, an object to read one into and a function that then returns its size.
var sized = map[string]func() (client.Object, func() int32){
	"Deployment": func() (client.Object, func() int32) {
		deployment := &appsv1.Deployment{}
		return deployment, func() int32 { return *deployment.Spec.Replicas }
	},
	"CloneSet": func() (client.Object, func() int32) {
		set := &kruise.CloneSet{}
		return set, set.Size
	},
}

// readReplicas reads how many pods those of the workloads ask for that can surge.
func readReplicas(
	ctx context.Context, from read.Source, fleet *sidecar.Fleet, workloads map[sidecar.Workload]bool,
) error {
	fleet.Replicas = map[sidecar.Workload]int32{}
	for workload := range workloads {
		if !workload.Surges() {
			continue
		}
		object, size := sized[workload.Kind]()
		key := client.ObjectKey{Namespace: workload.Namespace, Name: workload.Name}
		err := from.Dependents.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err == nil {
			fleet.Replicas[workload] = size()
		}
	}
	return nil
}
