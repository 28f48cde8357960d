package write

import (
	"encoding/json"
	"testing"

	"gomodules.xyz/jsonpatch/v2"
	jsonpatchv4 "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func heldDeployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		UID: "web", ResourceVersion: "10", Generation: 3,
		Labels: map[string]string{"app": "web", v1alpha1.LabelHold: "first"},
		Annotations: map[string]string{
			"team":                    "shop",
			v1alpha1.AnnotationHold:   `{"rollout":"first"}`,
			v1alpha1.AnnotationHeldBy: "web-v2",
		},
	}}
}

// patched applies operations with the library that kube-apiserver uses. It returns nil if they do not apply.
func patched(t *testing.T, live *appsv1.Deployment, operations []jsonpatch.Operation) *appsv1.Deployment {
	t.Helper()
	document, err := json.Marshal(live)
	if err != nil {
		t.Fatal(err)
	}
	body, err := json.Marshal(operations)
	if err != nil {
		t.Fatal(err)
	}
	patch, err := jsonpatchv4.DecodePatch(body)
	if err != nil {
		t.Fatal(err)
	}
	document, err = patch.Apply(document)
	if err != nil {
		return nil
	}
	var result appsv1.Deployment
	if err := json.Unmarshal(document, &result); err != nil {
		t.Fatal(err)
	}
	return &result
}

func TestAPreconditionFailsForTheChangesThatItNames(t *testing.T) {
	type change = func(*appsv1.Deployment)
	var (
		newStatus  = func(d *appsv1.Deployment) { d.Status.Replicas++ }
		newSpec    = func(d *appsv1.Deployment) { d.Generation++ }
		recreated  = func(d *appsv1.Deployment) { d.UID = "another" }
		newHold    = func(d *appsv1.Deployment) { d.Annotations[v1alpha1.AnnotationHold] = "{}" }
		noHold     = func(d *appsv1.Deployment) { delete(d.Annotations, v1alpha1.AnnotationHold) }
		taken      = func(d *appsv1.Deployment) { d.Labels = map[string]string{v1alpha1.LabelHold: "second"} }
		annotated  = func(d *appsv1.Deployment) { metav1.SetMetaDataAnnotation(&d.ObjectMeta, "note", "x") }
		onlyOurs   = func(d *appsv1.Deployment) { delete(d.Annotations, "team") }
		unlabelled = func(d *appsv1.Deployment) {
			d.Labels = nil
			d.Annotations = map[string]string{"team": "shop"}
		}
	)
	for name, c := range map[string]struct {
		required Precondition
		// setup comes before the read, and meanwhile between the read and the write.
		setup, meanwhile change
		passes           bool
	}{
		"SameGeneration, a new status":           {SameGeneration, nil, newStatus, true},
		"SameGeneration, a new spec":             {SameGeneration, nil, newSpec, false},
		"SameGeneration, a new object":           {SameGeneration, nil, recreated, false},
		"SameHold, a new spec":                   {SameHold, nil, newSpec, true},
		"SameHold, an annotation":                {SameHold, nil, annotated, true},
		"SameHold, an annotation beside ours":    {SameHold, onlyOurs, annotated, false},
		"SameHold, a new hold":                   {SameHold, nil, newHold, false},
		"SameHold, a new holder":                 {SameHold, nil, taken, false},
		"SameHold, a new object":                 {SameHold, nil, recreated, false},
		"SameHold, still without labels":         {SameHold, unlabelled, newStatus, true},
		"SameHold, taken while it had no labels": {SameHold, unlabelled, taken, false},
		"SameHoldAnnotation, new labels":         {SameHoldAnnotation, nil, taken, true},
		"SameHoldAnnotation, a new hold":         {SameHoldAnnotation, nil, newHold, false},
		"SameHoldAnnotation, a lifted hold":      {SameHoldAnnotation, nil, noHold, false},
		"Always, a new hold":                     {Always, nil, newHold, true},
	} {
		t.Run(name, func(t *testing.T) {
			was := heldDeployment()
			if c.setup != nil {
				c.setup(was)
			}
			live := was.DeepCopy()
			live.ResourceVersion = "11"
			c.meanwhile(live)

			tests, err := Executor{}.tests(t.Context(), c.required, was)
			if err != nil {
				t.Fatal(err)
			}
			if passes := patched(t, live, tests) != nil; passes != c.passes {
				t.Errorf("passes is %t, want %t", passes, c.passes)
			}
		})
	}
}

// kube-apiserver refuses a patched object whose resourceVersion is not the stored one.
func TestTheDefaultPreconditionSendsTheVersionThatWasRead(t *testing.T) {
	was, live := heldDeployment(), heldDeployment()
	live.ResourceVersion = "11"

	tests, err := Executor{}.tests(t.Context(), Patch{}.If, was)
	if err != nil {
		t.Fatal(err)
	}
	if got := patched(t, live, tests).ResourceVersion; got != was.ResourceVersion {
		t.Errorf("the resourceVersion is %s, want %s", got, was.ResourceVersion)
	}
}
