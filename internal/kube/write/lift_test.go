package write

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func entry(manager, specFields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager:   manager,
		Operation: metav1.ManagedFieldsOperationUpdate,
		FieldsV1:  metav1.NewFieldsV1(`{"f:spec":{` + specFields + `}}`),
	}
}

// afterRollback returns a workload, and the lift of its hold. The rollout has taken minReadySeconds from helm,
// and paused from kubectl, which had no other field.
func afterRollback() (*appsv1.Deployment, LiftHold) {
	live := heldDeployment()
	live.ManagedFields = ownership.Entries{
		entry(FieldManager, `"f:minReadySeconds":{},"f:paused":{}`),
		entry("helm", `"f:selector":{}`),
		entry("autoscaler", `"f:replicas":{}`),
	}
	return live, LiftHold{Object: live.DeepCopy(), Owners: ownership.HandBack{
		Writer:   ownership.Writer{Manager: FieldManager, Borrowed: []string{"minReadySeconds", "paused"}},
		Record:   ownership.Entries{entry("helm", `"f:minReadySeconds":{}`), entry("kubectl", `"f:paused":{}`)},
		Previous: &corev1.PodTemplateSpec{},
		Current:  &corev1.PodTemplateSpec{},
	}}
}

func TestALiftRemovesOurMarksAndGivesTheFieldsBack(t *testing.T) {
	live, lift := afterRollback()
	want := live.DeepCopy()
	want.Labels = map[string]string{"app": "web"}
	want.Annotations = map[string]string{"team": "shop"}
	want.ManagedFields = ownership.Entries{
		entry("helm", `"f:minReadySeconds":{},"f:selector":{}`),
		entry("autoscaler", `"f:replicas":{}`),
		entry("kubectl", `"f:paused":{}`),
	}
	if diff := cmp.Diff(want, patched(t, live, lift.Operations(live))); diff != "" {
		t.Error(diff)
	}
}

func TestALiftFailsRatherThanOverwriteAChange(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*appsv1.Deployment)
		applies   bool
	}{
		"a new hold":          {func(d *appsv1.Deployment) { d.Annotations[v1alpha1.AnnotationHold] = "{}" }, false},
		"reordered entries":   {func(d *appsv1.Deployment) { slices.Reverse(d.ManagedFields) }, false},
		"an entry to rewrite": {func(d *appsv1.Deployment) { d.ManagedFields[1] = entry("helm", `"f:x":{}`) }, false},
		"an entry to leave":   {func(d *appsv1.Deployment) { d.ManagedFields[2] = entry("keda", `"f:x":{}`) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			live, lift := afterRollback()
			operations := lift.Operations(live)
			c.meanwhile(live)
			if applies := patched(t, live, operations) != nil; applies != c.applies {
				t.Errorf("applies is %t, want %t", applies, c.applies)
			}
		})
	}
}

func TestALiftNeedsOnlyTheHoldAnnotation(t *testing.T) {
	live, lift := afterRollback()
	live.Labels = nil
	live.ManagedFields = nil
	delete(live.Annotations, v1alpha1.AnnotationHeldBy)

	want := live.DeepCopy()
	want.Annotations = map[string]string{"team": "shop"}
	if diff := cmp.Diff(want, patched(t, live, lift.Operations(live))); diff != "" {
		t.Error(diff)
	}
}

func TestALiftLeavesAnotherRolloutsHoldAlone(t *testing.T) {
	live, lift := afterRollback()
	if !lift.isStillOn(live) {
		t.Error("it does not know its own hold")
	}
	live.Labels[v1alpha1.LabelHold] = "second"
	if lift.isStillOn(live) {
		t.Error("it takes another rollout's hold for its own")
	}
}
