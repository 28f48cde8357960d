package target

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const heldSpec = `{"replicas": 2, "paused": true, "progressDeadlineSeconds": 2147483647,
	"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}},
	"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}},
	"template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}`

// Anyone who may write a workload can edit its record. Whatever that holds, a hand-back can be worked out from it.
func FuzzWorkloadHold(f *testing.F) {
	f.Add(`{"rollout": "r", "previous": {"spec": {"containers": [{"name": "app", "image": "web:v1"}]}},
		"original": {"progressDeadlineSeconds": 600, "noHistory": true,
			"strategy": {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}}, "updateStrategy": {"type": "RollingUpdate"}},
		"applied": {"paused": true, "strategy": {"rollingUpdate": {"maxSurge": 0}}, "updateStrategy": {"type": "RollingUpdate"}},
		"owners": [{"manager": "helm", "operation": "Apply", "fieldsV1": {"f:spec": {"f:paused": {},
			"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"app\"}": {"f:image": {}}, "v:1": {}, "i:0": {}}}}}}}]}`)
	f.Add(`{"rollout": "r", "applied": {}, "owners": [{}], "reverted": true}`)
	f.Add(`{"rollout": "another"}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, record string) {
		deployment, set := &deploymentTarget{}, &statefulSetTarget{}
		if json.Unmarshal([]byte(heldSpec), &deployment.object.Spec) != nil ||
			json.Unmarshal([]byte(heldSpec), &set.object.Spec) != nil {
			t.Fatal("the spec does not parse")
		}
		for _, kind := range []workload{deployment, set} {
			w := &heldWorkload{workload: kind, rollout: &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{UID: "r"}}}
			live := kind.parts()
			mark(live.meta, w.rollout, []byte(record))
			live.meta.ManagedFields = []metav1.ManagedFieldsEntry{
				{Manager: "helm", Operation: metav1.ManagedFieldsOperationApply},
			}
			w.findHold(nil)
			if w.hold == nil {
				return
			}
			if w.hold.Rollout != "r" {
				t.Fatalf("the record of rollout %q was taken for ours", w.hold.Rollout)
			}
			w.judge()
			kind.handBack(w.hold)
			if _, err := json.Marshal(w.lifting(live, w.hold)); err != nil {
				t.Fatal("the last write cannot be sent:", err)
			}
		}
		if surge, unavailable := budgetsOf(
			&deployment.object.Spec.Strategy,
		); surge.String() == "0" &&
			unavailable.String() == "0" {
			t.Error("the hand-back has two zero budgets, which kube-apiserver refuses")
		}
	})
}
