// Package sidecar decides when each pod gets which revision of a sidecar set.
//
// A new pod gets one from Inject. A running pod gets one through Fleet.Plan, which works out the moves that are due
// (choose.go), keeps them within the budgets (budget.go, need.go) and turns them into writes (upgrade.go, drain.go).
// How far a pod has come is stored in the pod itself, as a Record.
package sidecar

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/revision"
)

// Revision is one template of a set.
type Revision struct {
	Template *v1alpha1.SidecarTemplate
	// Hash covers the whole template. Shape leaves out the images that can change in place, so a pod
	// can move between two revisions of one shape.
	Hash, Shape string
}

// NewRevision hashes a template, which must not change afterwards.
func NewRevision(template *v1alpha1.SidecarTemplate) *Revision {
	return &Revision{Template: template, Hash: revision.Hash(template), Shape: revision.Hash(shapeOf(template))}
}

// shapeOf returns the template without the images that can change in place.
func shapeOf(template *v1alpha1.SidecarTemplate) *v1alpha1.SidecarTemplate {
	shape := template.DeepCopy()
	for _, container := range longRunning(shape) {
		container.Image = ""
	}
	return shape
}

// Images returns the images that can change in place, by container name.
func (r *Revision) Images() map[string]string {
	images := map[string]string{}
	for _, container := range longRunning(r.Template) {
		images[container.Name] = container.Image
	}
	return images
}

// WithImages returns the revision with other images. Names that Images lacks are passed over.
func (r *Revision) WithImages(images map[string]string) *Revision {
	template := r.Template.DeepCopy()
	for _, container := range longRunning(template) {
		if image, ok := images[container.Name]; ok {
			container.Image = image
		}
	}
	return &Revision{Template: template, Hash: revision.Hash(template), Shape: r.Shape}
}

// longRunning returns the containers that run beside the application.
func longRunning(template *v1alpha1.SidecarTemplate) (containers []*v1alpha1.SidecarContainer) {
	for i := range template.InitContainers {
		if template.InitContainers[i].IsNative() {
			containers = append(containers, &template.InitContainers[i])
		}
	}
	for i := range template.Containers {
		containers = append(containers, &template.Containers[i])
	}
	return containers
}
