package kruise

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/k8s/plan/batch"
)

// The ways in which a CloneSet updates a pod.
const (
	ReCreate          = "ReCreate"
	InPlaceIfPossible = "InPlaceIfPossible"
	InPlaceOnly       = "InPlaceOnly"
	OnDelete          = "OnDelete"
)

// AddToScheme registers the CloneSet. Package optional has a client read it in the newest version that is served.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(V1alpha1, &CloneSet{}, &CloneSetList{})
	metav1.AddToGroupVersion(scheme, V1alpha1)
	return nil
}

// CloneSet has the fields of OpenKruise's workload that Tidegate uses, in either version. It lacks the others, so it
// must only ever be written as a patch of the difference between two values.
//
// +kubebuilder:object:root=true
type CloneSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   CloneSetSpec   `json:"spec"`
	Status CloneSetStatus `json:"status,omitzero"`
}

// CloneSetList is a list of CloneSets.
//
// +kubebuilder:object:root=true
type CloneSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []CloneSet `json:"items"`
}

// CloneSetSpec may lack any default: OpenKruise's webhook adds those, and may come after ours.
//
// +kubebuilder:object:generate=true
type CloneSetSpec struct {
	Replicas             *int32                         `json:"replicas,omitempty"`
	Selector             *metav1.LabelSelector          `json:"selector,omitempty"`
	Template             corev1.PodTemplateSpec         `json:"template"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitempty"`
	UpdateStrategy       *UpdateStrategy                `json:"updateStrategy,omitempty"`
	ScaleStrategy        *ScaleStrategy                 `json:"scaleStrategy,omitempty"`
	MinReadySeconds      int32                          `json:"minReadySeconds,omitempty"`
}

// ScaleStrategy says how a CloneSet adds and removes pods.
//
// +kubebuilder:object:generate=true
type ScaleStrategy struct {
	// PodsToDelete names pods that are to go, whatever the size.
	PodsToDelete []string `json:"podsToDelete,omitempty"`
	// ExcludePreparingDelete is only in v1beta1.
	ExcludePreparingDelete bool `json:"excludePreparingDelete,omitempty"`
}

// UpdateStrategy has the fields of both versions. Use the CloneSet's methods, which know where each version has what.
//
// +kubebuilder:object:generate=true
type UpdateStrategy struct {
	Type string `json:"type,omitempty"`
	// Pace and Details are v1alpha1's.
	Pace    `json:",inline"`
	Details `json:",inline"`
	// RollingUpdate is v1beta1's.
	RollingUpdate *RollingUpdate `json:"rollingUpdate,omitempty"`
}

// RollingUpdate is where v1beta1 has the pace.
//
// +kubebuilder:object:generate=true
type RollingUpdate struct {
	Pace            `json:",inline"`
	Details         `json:",inline"`
	PodUpdatePolicy string `json:"podUpdatePolicy,omitempty"`
}

// Details is the rest of an update strategy, which Tidegate only compares.
//
// +kubebuilder:object:generate=true
type Details struct {
	InPlace *runtime.RawExtension `json:"inPlaceUpdateStrategy,omitempty"`
	Scatter *runtime.RawExtension `json:"scatterStrategy,omitempty"`
}

// Pace says how many pods a CloneSet updates, how fast and in what order.
//
// +kubebuilder:object:generate=true
type Pace struct {
	// Partition is how many pods are to stay on other revisions than the template's.
	Partition      *intstr.IntOrString `json:"partition,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	MaxSurge       *intstr.IntOrString `json:"maxSurge,omitempty"`
	Paused         bool                `json:"paused,omitempty"`
	Priorities     *Priorities         `json:"priorityStrategy,omitempty"`
}

// CloneSetStatus is the same in both versions.
//
// +kubebuilder:object:generate=true
type CloneSetStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	Replicas           int32 `json:"replicas"`
	ReadyReplicas      int32 `json:"readyReplicas"`
	UpdatedReplicas    int32 `json:"updatedReplicas"`
	// UpdateRevision names the ControllerRevision of the template, and CurrentRevision the one that pods within the
	// partition are made from.
	UpdateRevision  string      `json:"updateRevision,omitempty"`
	CurrentRevision string      `json:"currentRevision,omitempty"`
	Conditions      []Condition `json:"conditions,omitempty"`
}

// Condition is one of a CloneSet's conditions.
//
// +kubebuilder:object:generate=true
type Condition struct {
	Type               string                 `json:"type"`
	Status             corev1.ConditionStatus `json:"status"`
	LastUpdateTime     metav1.Time            `json:"lastUpdateTime,omitzero"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
}

// Size returns how many pods the spec asks for.
func (c *CloneSet) Size() int32 { return ptr.Deref(c.Spec.Replicas, 1) }

// ObservedGeneration returns the true value of the field, which Tidegate's webhook negates during a rollout.
func (c *CloneSet) ObservedGeneration() int64 {
	return max(c.Status.ObservedGeneration, -c.Status.ObservedGeneration)
}

// IsObserved reports whether OpenKruise has seen the spec.
func (c *CloneSet) IsObserved() bool { return c.ObservedGeneration() == c.Generation }

// RevisionName returns the name of the ControllerRevision with a hash.
func (c *CloneSet) RevisionName(hash string) string {
	const longestPrefix = 223
	return c.Name[:min(len(c.Name), longestPrefix)] + "-" + hash
}

// UpdatePolicy returns ReCreate, InPlaceIfPossible, InPlaceOnly or OnDelete.
func (c *CloneSet) UpdatePolicy() string {
	strategy := ptr.Deref(c.Spec.UpdateStrategy, UpdateStrategy{})
	policy := strategy.Type
	if policy != OnDelete && c.isV1beta1() {
		policy = ptr.Deref(strategy.RollingUpdate, RollingUpdate{}).PodUpdatePolicy
	}
	if policy == "" {
		return ReCreate
	}
	return policy
}

// SetUpdatePolicy puts one of those where the CloneSet's version has it.
func (c *CloneSet) SetUpdatePolicy(policy string) {
	c.SetPace(c.Pace())
	strategy := c.Spec.UpdateStrategy
	strategy.Type = policy
	if c.isV1beta1() && policy != OnDelete {
		strategy.Type = "RollingUpdate"
		strategy.RollingUpdate.PodUpdatePolicy = policy
	}
}

// Pace returns a copy of the pace.
func (c *CloneSet) Pace() Pace {
	strategy := ptr.Deref(c.Spec.UpdateStrategy.DeepCopy(), UpdateStrategy{})
	if c.isV1beta1() {
		return ptr.Deref(strategy.RollingUpdate, RollingUpdate{}).Pace
	}
	return strategy.Pace
}

// SetPace puts a copy of the pace where the CloneSet's version has it.
func (c *CloneSet) SetPace(pace Pace) {
	if c.Spec.UpdateStrategy == nil {
		c.Spec.UpdateStrategy = &UpdateStrategy{}
	}
	strategy := c.Spec.UpdateStrategy
	if !c.isV1beta1() {
		pace.DeepCopyInto(&strategy.Pace)
		return
	}
	if strategy.RollingUpdate == nil {
		strategy.RollingUpdate = &RollingUpdate{}
	}
	pace.DeepCopyInto(&strategy.RollingUpdate.Pace)
}

// KeptByPartition returns how many pods a partition keeps on other revisions than the template's, which may be more
// than the size. OpenKruise rounds a percentage up, but lets any less than 100% update one pod of several.
func KeptByPartition(partition intstr.IntOrString, size int32) int32 {
	kept := batch.RoundUp(partition, size)
	if kept == size && size > 1 && partition.Type == intstr.String && partition != batch.Percent(100) {
		return size - 1
	}
	return kept
}
