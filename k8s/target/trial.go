package target

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// TryClaim makes a dry run of the write by which a rollout would take its target, and returns
// kube-apiserver's refusal, or nil. Policies judge by who asks, so the client must be the controller's.
func TryClaim(ctx context.Context, kube client.Client, r *v1alpha1.Rollout, now time.Time) error {
	r = r.DeepCopy()
	r.UID, r.Status = uuid.NewUUID(), v1alpha1.RolloutStatus{}
	loaded, err := Load(ctx, Live(kube), r, now)
	if err != nil {
		return nil //nolint:nilerr // What cannot be read cannot be judged; the rollout itself would wait for it.
	}
	if seen := loaded.Observe(); seen.Obstacle != nil || seen.NoChange {
		return nil
	}
	write := loaded.Plan(rollout.Action{Verb: rollout.Claim})
	if write == nil {
		return nil
	}
	if err := write(ctx, client.NewDryRunClient(kube)); isRefusal(err) {
		return err
	}
	return nil
}

// CheckPatch returns the faults that kube-apiserver finds in a workload's new template. It asks with
// a dry run of a PodTemplate, which needs no right to change the workload. The faults quote values.
func CheckPatch(ctx context.Context, kube client.Client, snapshot Target) ([]string, error) {
	w, ok := snapshot.(*heldWorkload)
	if !ok || w.rollout.Spec.Patch == nil || w.next == nil {
		return nil, nil
	}
	faults, err := templateFaults(ctx, kube, w.workload, w.next)
	if len(faults) == 0 {
		return nil, err
	}
	// A workload may keep what an older Kubernetes accepted, though a new object may not have it.
	known, err := templateFaults(ctx, kube, w.workload, w.previous)
	return slices.DeleteFunc(faults, func(fault string) bool { return slices.Contains(known, fault) }), err
}

func templateFaults(
	ctx context.Context,
	kube client.Client,
	of workload,
	template *corev1.PodTemplateSpec,
) ([]string, error) {
	trial := &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: of.parts().meta.Namespace, GenerateName: "rollout-"},
		Template:   *template.DeepCopy(),
	}
	if set, ok := of.parts().object.(*appsv1.StatefulSet); ok {
		addClaimVolumes(&trial.Template.Spec, set.Spec.VolumeClaimTemplates)
	}
	err := kube.Create(ctx, trial, client.DryRunAll)
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return nil, err
	}
	// A policy about pod templates says nothing about the workload, so only faults of fields count.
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

// addClaimVolumes does what the StatefulSet controller does for each pod.
func addClaimVolumes(pod *corev1.PodSpec, claims []corev1.PersistentVolumeClaim) {
	for i := range claims {
		name := claims[i].Name
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == name })
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
}
