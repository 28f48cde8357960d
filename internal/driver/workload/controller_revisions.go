package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
)

// ListControllerRevisions reads the revisions of a workload whose controller keeps them as ControllerRevisions.
// LabelOf returns the value that the pods of one have in their revision label.
func ListControllerRevisions(
	ctx context.Context, from read.Source, owner Object, labelOf func(*appsv1.ControllerRevision) string,
) ([]Revision, error) {
	var list appsv1.ControllerRevisionList
	if err := from.ListOwned(ctx, &list, owner, owner.Selector()); err != nil {
		return nil, err
	}
	var revisions []Revision
	for i := range list.Items {
		stored := &list.Items[i]
		if read.OwnerOf(stored) != owner.GetUID() {
			continue
		}
		template, err := TemplateOf(stored)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, Revision{
			Number:    stored.Revision,
			Label:     labelOf(stored),
			Template:  template,
			CreatedAt: stored.CreationTimestamp.Time,
		})
	}
	return revisions, nil
}

// templatePatch is what a ControllerRevision holds: a patch that replaces its workload's template.
type templatePatch struct {
	Spec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// TemplateOf returns a ControllerRevision's template, which must not be changed.
func TemplateOf(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	patch, err := driver.Decode[templatePatch](string(revision.Data.Raw))
	if err != nil {
		return nil, fmt.Errorf("ControllerRevision %s: %w", revision.Name, err)
	}
	return &patch.Spec.Template, nil
}
