package rollouts

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/target" //nolint:staticcheck // Its released names must keep working.
	"tidegate.dev/tidegate/test/internal/rig"
)

// This reaches the driver and the executor as a program that was written against the first release does.
func TestAWriteOvertakenByAnotherLandsOnlyIfThatWasNoise(t *testing.T) {
	t.Parallel()
	const annotation = `{"metadata": {"annotations": {"noise": "1"}}}`
	const otherHold = `{"metadata": {"labels": {"` + v1alpha1.LabelHold + `": "other"}}}`
	team := map[string]string{"team": "a"}
	for name, c := range map[string]struct {
		labels  map[string]string
		between string
		want    error
	}{
		"an annotation":            {team, annotation, nil},
		"an annotation, no labels": {nil, annotation, nil},
		"a first label":            {nil, `{"metadata": {"labels": {"team": "a"}}}`, target.ErrStale},
		"another hold":             {team, otherHold, target.ErrStale},
		"the spec":                 {nil, `{"spec": {"minReadySeconds": 1}}`, target.ErrStale},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			d := rig.Deployment(s.namespace, "web", "web:v1", 1)
			d.Labels = c.labels
			s.CreateReady(t, d)
			r := &v1alpha1.Rollout{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "r", UID: "ours"},
				Spec: v1alpha1.RolloutSpec{
					Target: v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "web"},
					Images: map[string]string{"app": "web:v2"},
				},
			}
			snapshot, err := target.Load(t.Context(), target.Live(s.Kube), r, time.Now())
			rig.Must(t, err)
			claim := snapshot.Plan(rollout.Action{Verb: rollout.Claim})

			between := client.RawPatch(types.MergePatchType, []byte(c.between))
			rig.Must(t, s.Kube.Patch(t.Context(), d, between, client.FieldOwner("tidegate")))
			if err := claim(t.Context(), s.Kube); !errors.Is(err, c.want) {
				t.Fatalf("the claim gave %v, want %v", err, c.want)
			}
			var after appsv1.Deployment
			rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKeyFromObject(d), &after))
			if held := after.Labels[v1alpha1.LabelHold] == "ours"; held != (c.want == nil) ||
				after.Annotations["noise"] != d.Annotations["noise"] {
				t.Errorf("labels %v, annotations %v", after.Labels, after.Annotations)
			}
		})
	}
}
