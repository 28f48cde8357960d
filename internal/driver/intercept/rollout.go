package intercept

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// RolloutFor returns the Rollout that a workload's hold calls for, or nil unless the webhook made that hold and it is
// still live.
func RolloutFor(kind v1alpha1.TargetKind, object metav1.Object) *v1alpha1.Rollout {
	hold := workload.HoldOf(object)
	if hold == nil || hold.Change == nil || hold.Rejected || hold.HandedBack || object.GetDeletionTimestamp() != nil {
		return nil
	}
	spec := v1alpha1.RolloutSpec{
		Target:         v1alpha1.Target{Kind: kind, Name: object.GetName()},
		TemplateChange: string(hold.Rollout),
	}
	spec.TakePlan(hold.Plan)
	spec.Default()
	r := &v1alpha1.Rollout{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:   object.GetNamespace(),
		Name:        object.GetAnnotations()[v1alpha1.AnnotationHeldBy],
		Finalizers:  []string{v1alpha1.RolloutFinalizer},
		Labels:      map[string]string{v1alpha1.LabelTarget: spec.Target.Digest()},
		Annotations: map[string]string{v1alpha1.AnnotationCreatedBy: hold.Change.User},
	}}
	if hold.Change.Policy != "" {
		r.Annotations[v1alpha1.AnnotationPolicy] = hold.Change.Policy
	}
	return r
}

// newID is the same for every try of one write, so that its warning names the rollout that appears.
func (a *admission) newID() types.UID {
	stored := a.Stored
	sum := sha256.Sum256(
		fmt.Appendln(nil, stored.GetUID(), stored.GetGeneration(), stored.GetLabels()[v1alpha1.LabelHold]),
	)
	return types.UID(hex.EncodeToString(sum[:16]))
}

func rolloutName(workloadName string, id types.UID) string {
	suffix := "-" + string(id[:8])
	room := validation.DNS1123SubdomainMaxLength - len(suffix)
	return strings.TrimRight(workloadName[:min(len(workloadName), room)], ".-") + suffix
}
