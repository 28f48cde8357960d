package sidecar

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Accept records that the spec is valid, and that its template makes valid pods.
func Accept(set *v1alpha1.SidecarSet) {
	status := &set.Status
	accepted := NewRevision(&set.Spec.SidecarTemplate)
	if status.Revision != accepted.Hash {
		text, _ := json.Marshal(accepted.Template) // Kubernetes' types always marshal.
		status.Accepted = &runtime.RawExtension{Raw: text}
	}
	if status.Shape != accepted.Shape {
		status.EarlierShapes = nil
	}
	settings := v1alpha1.SidecarSetSettings{
		Selector:          set.Spec.Selector,
		NamespaceSelector: set.Spec.NamespaceSelector,
		UpdateStrategy:    set.Spec.UpdateStrategy,
	}
	status.AcceptedSettings = settings.DeepCopy()
	status.Revision = accepted.Hash
	status.Shape = accepted.Shape
	status.Refusal = ""
	status.PlatformWide = set.Spec.NamespaceSelector != nil
	status.ObservedGeneration = set.Generation
}

// Stable returns the revision that the set stands for, or nil if none was ever accepted.
func Stable(set *v1alpha1.SidecarSet) *Revision {
	_, stable := inForce(set)
	return stable
}

// inForce returns the set with the spec that holds, and that spec's revision. A spec holds whole or not at all.
// It does at once if it differs from the accepted one only in what needs no verdict of kube-apiserver: images,
// selectors and the strategy. Otherwise the accepted one holds until the controller has accepted the next.
func inForce(set *v1alpha1.SidecarSet) (*v1alpha1.SidecarSet, *Revision) {
	status := &set.Status
	asked := NewRevision(&set.Spec.SidecarTemplate)
	refused := status.Refusal != "" && status.ObservedGeneration == set.Generation
	if asked.Shape == status.Shape && !refused && isWellFormed(set) {
		return set, asked
	}
	if status.Accepted == nil {
		return set, nil
	}
	var template v1alpha1.SidecarTemplate
	if err := json.Unmarshal(status.Accepted.Raw, &template); err != nil {
		return set, nil
	}
	accepted := *set
	accepted.Spec.SidecarTemplate = template
	if settings := status.AcceptedSettings; settings != nil {
		accepted.Spec.Selector = settings.Selector
		accepted.Spec.UpdateStrategy = settings.UpdateStrategy
		accepted.Spec.NamespaceSelector = settings.NamespaceSelector
	} else {
		// An earlier release accepted the template, and did not record whether it was paused.
		accepted.Spec.UpdateStrategy.Paused = true
	}
	return &accepted, NewRevision(&template)
}

// isWellFormed validates a set that was accepted before. Its namespace was found to be the right one then,
// and neither that nor the presence of a namespaceSelector can change.
func isWellFormed(set *v1alpha1.SidecarSet) bool {
	systemNamespace := ""
	if set.Spec.NamespaceSelector != nil {
		systemNamespace = set.Namespace
	}
	return len(set.Spec.Validate(set.Namespace, systemNamespace)) == 0
}
