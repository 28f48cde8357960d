package kruise

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// The versions in which a CloneSet may be served. Every release of OpenKruise has the first.
var (
	V1alpha1 = schema.GroupVersion{Group: "apps.kruise.io", Version: "v1alpha1"}
	V1beta1  = schema.GroupVersion{Group: "apps.kruise.io", Version: "v1beta1"}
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
	MinReadySeconds      int32                          `json:"minReadySeconds,omitempty"`
}

// UpdateStrategy has the fields of both versions. Use the CloneSet's methods, which know where each version has what.
//
// +kubebuilder:object:generate=true
type UpdateStrategy struct {
	Type string `json:"type,omitempty"`
	// Pace is v1alpha1's.
	Pace `json:",inline"`
	// RollingUpdate is v1beta1's.
	RollingUpdate *RollingUpdate `json:"rollingUpdate,omitempty"`
}

// RollingUpdate is where v1beta1 has the pace.
//
// +kubebuilder:object:generate=true
type RollingUpdate struct {
	Pace            `json:",inline"`
	PodUpdatePolicy string `json:"podUpdatePolicy,omitempty"`
}

// Pace says how many pods a CloneSet updates, and how fast.
//
// +kubebuilder:object:generate=true
type Pace struct {
	// Partition is how many pods are to stay on other revisions than the template's.
	Partition      *intstr.IntOrString `json:"partition,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	MaxSurge       *intstr.IntOrString `json:"maxSurge,omitempty"`
	Paused         bool                `json:"paused,omitempty"`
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

// ServedAs implements optional.Kind. The newer version comes first, because OpenKruise's conversion to the older one
// loses fields, and so would a write in it.
func (*CloneSet) ServedAs() []schema.GroupVersionResource {
	return []schema.GroupVersionResource{V1beta1.WithResource("clonesets"), V1alpha1.WithResource("clonesets")}
}

// ServedAs implements optional.Kind.
func (*CloneSetList) ServedAs() []schema.GroupVersionResource { return new(CloneSet).ServedAs() }

// Size returns how many pods the spec asks for.
func (c *CloneSet) Size() int32 { return ptr.Deref(c.Spec.Replicas, 1) }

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

// isV1beta1 also looks at the fields, because a cache gives every object the version that the scheme has.
func (c *CloneSet) isV1beta1() bool {
	strategy := c.Spec.UpdateStrategy
	return c.APIVersion == V1beta1.String() || (strategy != nil && strategy.RollingUpdate != nil)
}

// ReadAs implements optional.Object.
func (c *CloneSet) ReadAs() schema.GroupVersion {
	if c.isV1beta1() {
		return V1beta1
	}
	return V1alpha1
}
