package sidecars

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/injection"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Refusal says why a spec is not valid.
type Refusal struct {
	// Faults quote values, so they are only for whoever sent the spec. Fields is for anyone.
	Faults []string
	Fields string
	// Causes has each of Faults with its path apart.
	Causes []Fault
}

// Fault is what is wrong with one field. Its message may quote the value, after a colon.
type Fault struct{ Path, Message string }

// Check returns a refusal if the set would make pods invalid. Only kube-apiserver knows
// all the rules, so it is asked with a dry run of a PodTemplate, which needs no right to run anything.
func Check(
	ctx context.Context,
	kube client.Client,
	set *v1alpha1.SidecarSet,
	systemNamespace string,
) (*Refusal, error) {
	var faults []Fault
	for _, invalid := range set.Spec.Validate(set.Namespace, systemNamespace) {
		faults = append(faults, Fault{invalid.Field, invalid.ErrorBody()})
	}
	if len(faults) > 0 {
		return refusalOf(faults), nil
	}
	err := kube.Create(ctx, trialTemplate(set), client.DryRunAll)
	invalid, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || invalid.Status().Details == nil {
		return nil, err
	}
	for _, cause := range invalid.Status().Details.Causes {
		faults = append(faults, Fault{strings.TrimPrefix(cause.Field, "template.spec."), cause.Message})
	}
	return refusalOf(faults), nil
}

func refusalOf(faults []Fault) *Refusal {
	refusal := Refusal{Causes: faults}
	var fields []string
	for _, f := range faults {
		withoutValue, _, _ := strings.Cut(f.Message, ":")
		refusal.Faults = append(refusal.Faults, f.Path+": "+f.Message)
		fields = append(fields, f.Path+": "+withoutValue)
	}
	refusal.Fields = strings.Join(slices.Compact(fields), "; ")
	return &refusal
}

// trialTemplate keeps each container at its index, so that kube-apiserver's paths are the set's.
func trialTemplate(set *v1alpha1.SidecarSet) *corev1.PodTemplate {
	template := set.Spec.SidecarTemplate.DeepCopy()
	for _, containers := range [][]v1alpha1.SidecarContainer{template.Containers, template.InitContainers} {
		for i := range containers {
			containers[i].Position = v1alpha1.PositionBefore
		}
	}
	application := corev1.Container{Name: "application-" + rand.String(10), Image: "application"}
	trial := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, GenerateName: "sidecarset-"}}
	trial.Template.Spec = corev1.PodSpec{Containers: []corev1.Container{application}, Volumes: template.Volumes}
	injection.AddTo(&trial.Template.Spec, template, nil)
	return trial
}
