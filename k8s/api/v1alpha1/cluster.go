package v1alpha1

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	// LabelCluster is a label that every cluster has, with its name. It also marks a Secret that the API
	// made for a cluster, which is deleted once it is out of use.
	LabelCluster = "tidegate.dev/cluster"
	// KubeconfigKey is where a cluster's Secret holds the kubeconfig.
	KubeconfigKey = "kubeconfig"
	// ConditionReachable says whether a cluster answers.
	ConditionReachable = "Reachable"
)

// Cluster is a member that placements may use.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=tcl
// +kubebuilder:printcolumn:name="Reachable",type=string,JSONPath=".status.conditions[?(@.type=='Reachable')].status"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".status.kubernetesVersion"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.conditions[?(@.type=='Reachable')].message",priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')",message="the name can have at most 63 characters, and no dot"
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status ClusterStatus `json:"status,omitzero"`
}

// ClusterList is a list of Clusters.
//
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Cluster `json:"items"`
}

// ClusterSpec says who may use a member, and how to reach it.
type ClusterSpec struct {
	// Labels are what placements and overrides select on. The labels in metadata play no part.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Namespaces lists those whose placements may use the cluster. * is all.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Namespaces []string `json:"namespaces"`
	// SecretName names a Secret in Tidegate's own namespace, with the key kubeconfig.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`
}

// ClusterStatus changes only when the cluster's reachability or version does.
type ClusterStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Server is the address in the kubeconfig.
	// +optional
	Server string `json:"server,omitempty"`
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// Cause is one word for why the cluster is unreachable, such as CredentialRefused.
	// +optional
	Cause string `json:"cause,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Admits reports whether placements of the namespace may use the cluster.
func (c *Cluster) Admits(namespace string) bool {
	return slices.Contains(c.Spec.Namespaces, namespace) || slices.Contains(c.Spec.Namespaces, "*")
}

// SelectableLabels returns the labels that selectors see.
func (c *Cluster) SelectableLabels() map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, c.Spec.Labels)
	labels[LabelCluster] = c.Name
	return labels
}

// maxClusterLabels is the CRD's limit. The API must know it before it stores the credential.
const maxClusterLabels = 64

// Validate checks the labels and the namespaces.
func (s *ClusterSpec) Validate() field.ErrorList {
	errs := metavalidation.ValidateLabels(s.Labels, field.NewPath("labels"))
	if len(s.Labels) > maxClusterLabels {
		errs = append(errs, field.TooMany(field.NewPath("labels"), len(s.Labels), maxClusterLabels))
	}
	path := field.NewPath("namespaces")
	if len(s.Namespaces) == 0 {
		errs = append(errs, field.Required(path, `list the namespaces whose placements may use this cluster, or "*"`))
	}
	for i, namespace := range s.Namespaces {
		if namespace != "*" && len(validation.IsDNS1123Label(namespace)) > 0 {
			errs = append(errs, field.Invalid(path.Index(i), namespace, `must be the name of a namespace, or "*"`))
		}
	}
	return errs
}
