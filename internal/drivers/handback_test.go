package drivers

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// heldSpec has the fields of both a held Deployment and a held StatefulSet.
const heldSpec = `{"replicas": 2, "paused": true, "progressDeadlineSeconds": 2147483647,
	"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}},
	"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}},
	"template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}`

const wholeHold = `{"rollout": "r", "previous": {"spec": {"containers": [{"name": "app", "image": "web:v1"}]}},
	"original": {"progressDeadlineSeconds": 600,
		"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}},
		"updateStrategy": {"type": "RollingUpdate"}},
	"applied": {"paused": true, "progressDeadlineSeconds": 2147483647,
		"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}},
		"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}}},
	"owners": [{"manager": "helm", "operation": "Apply", "fieldsV1": {"f:spec": {"f:paused": {},
		"f:template": {"f:spec": {"f:containers":
			{"k:{\"name\":\"app\"}": {"f:image": {}}, "v:1": {}, "i:0": {}}}}}}}]}`

// oneObject is a cluster that has one workload and no pods. It takes every patch as it is sent.
type oneObject struct {
	object client.Object
	writes []write.Write
}

func (o *oneObject) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(o.object.DeepCopyObject()).Elem())
	return nil
}

func (o *oneObject) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (o *oneObject) Do(_ context.Context, w write.Write) write.Result {
	o.writes = append(o.writes, w)
	patch, isPatch := w.(write.Patch)
	if isPatch && !patch.DryRun {
		o.object = patch.After
	}
	return write.Result{Write: w, Stored: patch.After}
}

// handBack hands back a workload whose hold has the given text. It makes no write if that is not the rollout's hold.
func handBack(t *testing.T, name, spec, hold string, keep bool) (workload.Object, []write.Write) {
	r := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{UID: "r"}}
	r.Spec.Target.Kind = v1alpha1.TargetKind(name)
	shared, _ := WorkloadOf(r.Spec.Target.Kind)
	object := shared.Type.New()
	if err := json.Unmarshal([]byte(`{"spec": `+spec+`}`), object); err != nil {
		t.Fatal(err)
	}
	object.SetLabels(map[string]string{v1alpha1.LabelHold: "r"})
	object.SetAnnotations(map[string]string{v1alpha1.AnnotationHold: hold})
	object.SetManagedFields(
		[]metav1.ManagedFieldsEntry{{Manager: "helm", Operation: metav1.ManagedFieldsOperationApply}},
	)

	cluster := &oneObject{object: object}
	snapshot, err := Load(t.Context(), read.Live(cluster), r, time.Unix(1e9, 0))
	if err != nil {
		t.Fatal(err)
	}
	if snapshot.Observe().Held {
		action := rollout.Action{Verb: rollout.Release, Keep: keep}
		if err := driver.Apply(t.Context(), cluster, cluster, snapshot, action); err != nil {
			t.Fatal(err)
		}
	}
	return shared.Type.Wrap(cluster.object), cluster.writes
}

func TestAHandBackRestoresWhatIsStillOurs(t *testing.T) {
	for name, c := range map[string]struct {
		kind string
		// from is replaced by to in the spec, as someone else's change.
		from, to string
		keep     bool
		image    string
		borrowed string
	}{
		"a Deployment that failed": {
			kind: "Deployment", image: "web:v1",
			borrowed: `{"progressDeadlineSeconds":600,` +
				`"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":0,"maxSurge":"25%"}}}`,
		},
		"a Deployment whose maxSurge someone has changed": {
			kind: "Deployment", from: `"maxSurge": 0`, to: `"maxSurge": 5`, keep: true, image: "web:v2",
			borrowed: `{"progressDeadlineSeconds":600,` +
				`"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":0,"maxSurge":5}}}`,
		},
		"a StatefulSet that failed": {
			kind: "StatefulSet", image: "web:v1",
			borrowed: `{"updateStrategy":{"type":"RollingUpdate"}}`,
		},
		"a StatefulSet whose partition someone has changed": {
			kind: "StatefulSet", from: `"partition": 1`, to: `"partition": 2`, keep: true, image: "web:v2",
			borrowed: `{"updateStrategy":{"type":"RollingUpdate","rollingUpdate":{"partition":2}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			// The generation in the hold is not the object's, so the rules must look at each field.
			hold := strings.Replace(wholeHold, "{", `{"generation": 7, `, 1)
			object, writes := handBack(t, c.kind, strings.Replace(heldSpec, c.from, c.to, 1), hold, c.keep)
			if got := string(driver.Encode(object.Borrowed()).Raw); got != c.borrowed {
				t.Errorf("the borrowed fields are\n%s, want\n%s", got, c.borrowed)
			}
			if got := object.Template().Spec.Containers[0].Image; got != c.image {
				t.Errorf("the image is %s, want %s", got, c.image)
			}
			if _, lifted := writes[len(writes)-1].(write.LiftHold); !lifted {
				t.Errorf("the last write is a %T, and the hold stays", writes[len(writes)-1])
			}
		})
	}
}

// Anyone who may write a workload can edit its hold. Whatever that says, a hand-back can be worked out from it.
func FuzzWorkloadHold(f *testing.F) {
	f.Add(wholeHold)
	f.Add(`{"rollout": "r", "applied": {}, "owners": [{}], "reverted": true, "original": {"noHistory": true}}`)
	f.Add(`{"rollout": "another"}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, hold string) {
		for _, name := range kind.Names(kind.IsWorkload) {
			object, writes := handBack(t, name, heldSpec, hold, false)
			if len(writes) == 0 {
				continue
			}
			var record struct{ Rollout string }
			if json.Unmarshal([]byte(hold), &record) != nil || record.Rollout != "r" {
				t.Fatalf("the hold of rollout %q was taken for ours", record.Rollout)
			}
			lift := writes[len(writes)-1].(write.LiftHold)
			if _, err := json.Marshal(lift.Operations(lift.Object)); err != nil {
				t.Fatal("the last write cannot be sent:", err)
			}
			if deployment, ok := object.Unwrap().(*appsv1.Deployment); ok {
				budgets := deployment.Spec.Strategy.RollingUpdate
				if budgets.MaxSurge.String() == "0" && budgets.MaxUnavailable.String() == "0" {
					t.Error("the hand-back has two zero budgets, which kube-apiserver refuses")
				}
			}
		}
	})
}
