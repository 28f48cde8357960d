package workload

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CheckPatch returns the faults that kube-apiserver finds in the template that a rollout's patch makes. It asks with
// a dry run of a PodTemplate, which needs no right to change the workload. The faults quote values.
func (s *Snapshot) CheckPatch(ctx context.Context, kube client.Client) ([]string, error) {
	if s.Rollout.Spec.Patch == nil || s.Next == nil {
		return nil, nil
	}
	faults, err := s.templateFaults(ctx, kube, s.Next)
	if len(faults) == 0 {
		return nil, err
	}
	// A workload may keep what an older Kubernetes accepted, though a new object may not have it.
	tolerated, err := s.templateFaults(ctx, kube, s.Previous)
	return slices.DeleteFunc(faults, func(fault string) bool { return slices.Contains(tolerated, fault) }), err
}

func (s *Snapshot) templateFaults(
	ctx context.Context, kube client.Client, template *corev1.PodTemplateSpec,
) ([]string, error) {
	trial := &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Object.GetNamespace(), GenerateName: "rollout-"},
		Template:   *template.DeepCopy(),
	}
	s.Object.AddImpliedVolumes(&trial.Template.Spec)
	err := kube.Create(ctx, trial, client.DryRunAll)
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return nil, err
	}
	// A policy about PodTemplates says nothing about the workload, so only faults of fields count.
	var faults []string
	if details := refused.ErrStatus.Details; details != nil {
		for _, cause := range details.Causes {
			if path, ok := strings.CutPrefix(cause.Field, "template."); ok {
				faults = append(faults, "patch: "+path+": "+cause.Message)
			}
		}
	}
	return faults, nil
}
