package binding

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

var now = time.Unix(1000, 0)

const settings = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}`

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return object
}

func newBinding() *v1alpha1.Binding {
	return &v1alpha1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web.eu", Generation: 1},
		Spec: v1alpha1.BindingSpec{
			Placement: "web", Cluster: "eu", State: v1alpha1.BindingBound,
			Assignment: v1alpha1.Assignment{Revision: "r1"},
		},
	}
}

// applied returns a binding that is available, and its one object as the next reconcile finds it.
func applied(t *testing.T) (*v1alpha1.Binding, *managedObject) {
	b := newBinding()
	first := newManagedObject(b, member.Ref{}, parse(t, settings))
	live := first.desired.DeepCopy()
	live.SetUID("u1")
	live.SetGeneration(2)
	setOurFields(live, `{"f:data":{}}`)
	first.markApplied(live)
	addToInventory(&b.Status, first.record)
	plan.Send(b)
	plan.Report(b, nil, now)

	object := newManagedObject(b, member.Ref{}, parse(t, settings))
	object.live = live
	return b, object
}

func setOurFields(object *unstructured.Unstructured, fields string) {
	object.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager:   member.FieldManager,
		Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1:  &metav1.FieldsV1{Raw: []byte(fields)},
	}})
}

func TestDesiredObjects(t *testing.T) {
	down := member.State{Cause: "NoAnswer", Trouble: "It does not answer."}
	for name, c := range map[string]struct {
		edit func(*inputs)
		want string
	}{
		"bound":     {func(*inputs) {}, "1 objects"},
		"withdrawn": {func(in *inputs) { in.binding.Spec.Revision = "" }, "0 objects"},
		"withdrawn from a cluster that no longer admits it": {func(in *inputs) {
			in.binding.Spec.Revision = ""
			in.cluster.Spec.Namespaces = nil
		}, "0 objects"},
		"waiting for its turn": {func(in *inputs) { in.binding.Spec.State = v1alpha1.BindingScheduled }, "Waiting"},
		"not admitted":         {func(in *inputs) { in.cluster.Spec.Namespaces = nil }, "NamespaceNotAdmitted"},
		"revision lost":        {func(in *inputs) { in.revision = nil }, "InvalidManifest"},
		"bad override":         {func(in *inputs) { in.binding.Spec.Overrides = []int32{7} }, "OverrideFailed"},
		"member not yet tried": {func(in *inputs) { in.member = member.State{} }, "nothing to report"},
		"member down":          {func(in *inputs) { in.member = down }, "Unreachable"},
		"member down while waiting": {func(in *inputs) {
			in.member = down
			in.binding.Spec.State = v1alpha1.BindingScheduled
		}, "Unreachable"},
		"member down and bad override": {func(in *inputs) {
			in.member = down
			in.binding.Spec.Overrides = []int32{7}
		}, "OverrideFailed"},
	} {
		content := &v1alpha1.PlacementContent{Manifests: []runtime.RawExtension{{Raw: []byte(settings)}}}
		in := inputs{
			binding:  newBinding(),
			cluster:  &v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Namespaces: []string{"shop"}}},
			revision: plan.NewRevision(content),
			member:   member.State{Connection: &member.Connection{}},
		}
		c.edit(&in)

		objects, err := desiredObjects(in)
		got := fmt.Sprint(len(objects), " objects")
		if obstacle, ok := errors.AsType[*plan.Obstacle](err); ok {
			got = obstacle.Reason
		} else if errors.Is(err, errNothingToReport) {
			got = "nothing to report"
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestDecideApply(t *testing.T) {
	unmark := func(o *managedObject) { o.live.SetLabels(nil) }
	replace := func(o *managedObject) {
		o.live.SetLabels(nil)
		o.live.SetUID("u2")
	}
	giveAway := func(o *managedObject) { o.live.SetLabels(map[string]string{v1alpha1.LabelPlacement: "other"}) }
	for name, c := range map[string]struct {
		edit                        func(*managedObject)
		force, newSpec, justApplied bool
		want                        string
	}{
		"as applied":                   {edit: func(*managedObject) {}, want: "nothing"},
		"others' fields have changed":  {edit: func(o *managedObject) { o.live.SetGeneration(3) }, want: "nothing"},
		"the copy is from before":      {edit: func(o *managedObject) { o.live.SetGeneration(1) }, want: "apply"},
		"deleted":                      {edit: func(o *managedObject) { o.live = nil }, want: "apply"},
		"the manifest has changed":     {edit: func(o *managedObject) { o.hash = "new" }, want: "apply"},
		"one of our fields is taken":   {edit: func(o *managedObject) { setOurFields(o.live, `{}`) }, want: "apply"},
		"our mark is removed":          {edit: unmark, want: "apply"},
		"drift right after an apply":   {edit: unmark, justApplied: true, want: "wait"},
		"someone else's":               {edit: replace, want: "conflict"},
		"someone else's, forced":       {edit: replace, force: true, want: "apply"},
		"another placement's":          {edit: giveAway, newSpec: true, want: "conflict"},
		"another placement's, forced":  {edit: giveAway, force: true, newSpec: true, want: "apply"},
		"taken back after it's forced": {edit: giveAway, force: true, want: "conflict"},
	} {
		b, object := applied(t)
		c.edit(object)
		b.Spec.ApplyStrategy.Force = c.force
		if c.newSpec {
			b.Generation++
		}
		lastApplyAt := now.Add(-minApplyInterval)
		if c.justApplied {
			lastApplyAt = now
		}

		step := decideApply(b, []*managedObject{object}, lastApplyAt, now)
		got := "nothing"
		switch {
		case len(step.objects) > 0:
			got = "apply"
		case step.conflict != nil:
			got = "conflict"
		case step.notBefore.After(now):
			got = "wait"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyARepairIsAppliedWithoutANewRecord(t *testing.T) {
	for name, c := range map[string]struct {
		edit               func(*v1alpha1.Binding, *managedObject)
		wantSave, wantHash bool
	}{
		"a repair":         {func(*v1alpha1.Binding, *managedObject) {}, false, true},
		"a new assignment": {func(b *v1alpha1.Binding, _ *managedObject) { b.Spec.Revision = "r2" }, true, true},
		"a new manifest":   {func(_ *v1alpha1.Binding, o *managedObject) { o.hash = "new" }, true, false},
		"a kept object returns": {func(b *v1alpha1.Binding, o *managedObject) {
			b.Status.Kept = b.Status.Objects
			b.Status.Objects = nil
			o.inInventory = false
		}, true, false},
	} {
		b, object := applied(t)
		c.edit(b, object)

		mustSave := recordIntent(b, []*managedObject{object}, now)
		health := plan.HealthOf(b)
		if mustSave != c.wantSave || health.Available == c.wantSave || !health.Sent {
			t.Errorf("%s: mustSave is %t, and the binding is %+v", name, mustSave, health)
		}
		status := b.Status
		if len(status.Objects) != 1 || len(status.Kept) != 0 || (status.Objects[0].Hash != "") != c.wantHash {
			t.Errorf("%s: the inventory is %#v, and %v are kept", name, status.Objects, status.Kept)
		}
	}
}

func TestWhatIsNoLongerDesiredIsObsoleteInReverseOrder(t *testing.T) {
	status := &v1alpha1.BindingStatus{Objects: []v1alpha1.PlacedObject{
		{APIVersion: "v1", Kind: "ConfigMap", Name: "web"},
		{APIVersion: "example.com/v1beta1", Kind: "Queue", Name: "web"},
		{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
	}}
	newer := v1alpha1.PlacedObject{APIVersion: "example.com/v1", Kind: "Queue", Name: "web"}
	got := fmt.Sprint(obsoleteRecords(status, []*managedObject{{record: newer}}))
	if want := "[Deployment web ConfigMap web]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDropsReplicas(t *testing.T) {
	const ownsReplicas = `{"f:spec":{"f:replicas":{}}}`
	for _, c := range []struct {
		spec, ourFields string
		want            bool
	}{
		{`{}`, ownsReplicas, true},
		{`{"replicas": 2}`, ownsReplicas, false},
		{`{}`, `{"f:spec":{}}`, false},
	} {
		object := &managedObject{desired: parse(t, `{"kind": "Deployment", "spec": `+c.spec+`}`)}
		object.live = object.desired.DeepCopy()
		setOurFields(object.live, c.ourFields)
		if got := object.dropsReplicas(); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestTheLastAppliedUnreadyObjectIsNamed(t *testing.T) {
	var objects []*managedObject
	for _, text := range []string{
		`{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}`,
		`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
		  "spec": {"selector": {"matchLabels": {"app": "web"}}}}`,
		settings,
	} {
		live := parse(t, text)
		objects = append(objects, &managedObject{live: live, record: plan.NameOf(live)})
	}
	unready := unreadyObjects(objects)
	if len(unready) != 2 || !selectsPods(unready) || selectsPods(unready[1:]) {
		t.Fatalf("the unready objects are %v", unready)
	}
	obstacle := explainUnready(&v1alpha1.BindingStatus{}, 0, unready, nil)
	if obstacle.Reason != plan.ReasonStarting || !strings.HasPrefix(obstacle.Message, "Deployment web") {
		t.Errorf("got %#v", obstacle)
	}
}
