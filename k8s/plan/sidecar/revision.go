// Package sidecar holds the rules of sidecar sets: what a pod is given, which pod is upgraded next,
// and when a sidecar is Updating.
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

func shapeOf(template *v1alpha1.SidecarTemplate) *v1alpha1.SidecarTemplate {
	shape := template.DeepCopy()
	for _, container := range running(shape) {
		container.Image = ""
	}
	return shape
}

// Images returns the images that can change in place, by container name.
func (r *Revision) Images() map[string]string {
	images := map[string]string{}
	for _, container := range running(r.Template) {
		images[container.Name] = container.Image
	}
	return images
}

// WithImages returns the revision with other images. Names that Images lacks are passed over.
func (r *Revision) WithImages(images map[string]string) *Revision {
	template := r.Template.DeepCopy()
	for _, container := range running(template) {
		if image, ok := images[container.Name]; ok {
			container.Image = image
		}
	}
	return &Revision{Template: template, Hash: revision.Hash(template), Shape: r.Shape}
}

// running returns the containers that run beside the application.
func running(template *v1alpha1.SidecarTemplate) (containers []*v1alpha1.SidecarContainer) {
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
