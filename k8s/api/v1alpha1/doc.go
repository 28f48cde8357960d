// Package v1alpha1 holds Tidegate's custom resources and the rules that a valid one obeys.
//
// +kubebuilder:object:generate=true
// +groupName=tidegate.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every resource in this package.
var GroupVersion = schema.GroupVersion{Group: "tidegate.dev", Version: "v1alpha1"}

// AddToScheme registers this package's resources.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(
		GroupVersion,
		&Rollout{},
		&RolloutList{},
		&RolloutGroup{},
		&RolloutGroupList{},
		&RolloutPolicy{},
		&RolloutPolicyList{},
		&SidecarSet{},
		&SidecarSetList{},
		&StandbyPool{},
		&StandbyPoolList{},
		&Cluster{},
		&ClusterList{},
		&Placement{},
		&PlacementList{},
		&Binding{},
		&BindingList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
