package view

import (
	"fmt"
	"testing"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestAHeldWorkloadNamesOnlyALiveRollout(t *testing.T) {
	stable := driver.ImagesTemplate(map[string]string{"app": "web:v1"})
	applied := driver.ImagesTemplate(map[string]string{"app": "web:v2"})
	for _, c := range []struct {
		rejected, handedBack bool
		want                 string
	}{
		{false, false, `web:v2, rollout "r", rejected by ""`},
		{true, false, `web:v1, rollout "", rejected by "r"`},
		{true, true, `web:v2, rollout "", rejected by ""`},
	} {
		object := &anyWorkload{template: *applied}
		workload.Mark(object, "r", &workload.Hold{
			Rollout:      "id",
			Previous:     *stable,
			HandedBack:   c.handedBack,
			Interception: workload.Interception{Plan: &v1alpha1.RolloutPlan{}, Wanted: applied, Rejected: c.rejected},
		})
		w := Workload(v1alpha1.KindDeployment, object, nil, nil)
		got := fmt.Sprintf("%s, rollout %q, rejected by %q", w.Containers[0].Image, w.Rollout, w.RejectedBy)
		wantEqual(t, c.want, got)
	}
}
