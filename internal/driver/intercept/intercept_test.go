package intercept_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

type edit = func(*appsv1.Deployment)

func stable() *appsv1.Deployment {
	budget := intstr.FromString("25%")
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web", Generation: 1, ResourceVersion: "1"},
		Spec: appsv1.DeploymentSpec{
			Replicas:                new(int32(4)),
			ProgressDeadlineSeconds: new(int32(600)),
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &budget, MaxUnavailable: new(budget)},
			},
			Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{
				{Name: "app", Image: "web:v1", Env: []corev1.EnvVar{{Name: "OLD", Value: "x"}}},
			}}},
		},
		Status: appsv1.DeploymentStatus{Replicas: 4},
	}
}

func image(name string) edit {
	return func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = name }
}

func dropEnv(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Env = nil }

func policy(onChange v1alpha1.TemplateChangePolicy) *v1alpha1.RolloutPolicy {
	return &v1alpha1.RolloutPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "all"},
		Spec:       v1alpha1.RolloutPolicySpec{OnTemplateChange: onChange},
	}
}

// admit sends a copy of base with the edits, in the place of stored.
func admit(stored, base *appsv1.Deployment, p *v1alpha1.RolloutPolicy, edits ...edit) (*appsv1.Deployment, error) {
	sent := base.DeepCopy()
	for _, edit := range edits {
		edit(sent)
	}
	d, _ := drivers.WorkloadOf(v1alpha1.KindDeployment)
	verdict, err := intercept.Admit(intercept.Write{
		Kind: v1alpha1.KindDeployment, Type: d.Type, Stored: d.Type.Wrap(stored), Sent: d.Type.Wrap(sent),
		User: "ci", Policy: p,
	})
	if err != nil {
		return nil, err
	}
	return verdict.Object.Unwrap().(*appsv1.Deployment), nil
}

// held returns the Deployment once web:v2, which has no variable, has been stored and its hold edited.
func held(t *testing.T, change func(*appsv1.Deployment, *workload.Hold)) *appsv1.Deployment {
	t.Helper()
	d, err := admit(stable(), stable(), policy("Rollout"), image("web:v2"), dropEnv)
	if err != nil {
		t.Fatal(err)
	}
	d.Generation, d.ResourceVersion = 2, "2"
	hold := *workload.HoldOf(d)
	hold.Pending = false
	change(d, &hold)
	workload.Mark(d, "first", &hold)
	return d
}

func live(*appsv1.Deployment, *workload.Hold) {}

func rollingBack(d *appsv1.Deployment, hold *workload.Hold) {
	d.Spec.Template = stable().Spec.Template
	hold.Reverted = true
}

func withdrawn(_ *appsv1.Deployment, hold *workload.Hold) { hold.Withdrawn = true }

func rejected(_ *appsv1.Deployment, hold *workload.Hold) { hold.Rejected = true }

func outcome(stored, result *appsv1.Deployment) string {
	hold := workload.HoldOf(result)
	switch {
	case driver.Equal(stored, result):
		return "nothing"
	case hold.HandedBack:
		return "hand back with " + result.Spec.Template.Spec.Containers[0].Image
	case hold.Withdrawn:
		return "roll back"
	case hold.Pending:
		return "roll " + hold.Previous.Spec.Containers[0].Image + " to " + hold.Wanted.Spec.Containers[0].Image
	}
	return "note"
}

func TestWhatAWriteToAHeldWorkloadDoes(t *testing.T) {
	ownBudgets := func(d *appsv1.Deployment) { d.Spec.Strategy = stable().Spec.Strategy }
	noMarks := func(d *appsv1.Deployment) { d.Labels, d.Annotations = nil, nil }
	original := func(d *appsv1.Deployment) { d.Spec.Template = stable().Spec.Template }
	shortDeadline := func(d *appsv1.Deployment) { d.Spec.ProgressDeadlineSeconds = new(int32(0)) }
	recreate := func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }
	rolls, refuses, v3 := policy("Rollout"), policy("Refuse"), []edit{image("web:v3")}
	for name, c := range map[string]struct {
		state  func(*appsv1.Deployment, *workload.Hold)
		policy *v1alpha1.RolloutPolicy
		edits  []edit
		want   string
	}{
		"a re-apply":                     {live, rolls, []edit{ownBudgets}, "nothing"},
		"a replace":                      {live, rolls, []edit{ownBudgets, noMarks}, "nothing"},
		"a new strategy":                 {live, rolls, []edit{recreate}, "note"},
		"an invalid value":               {live, rolls, []edit{shortDeadline}, "refused: Deployment web is"},
		"a newer template":               {live, rolls, v3, "roll web:v1 to web:v3"},
		"a newer one with no policy":     {live, nil, v3, "roll web:v1 to web:v3"},
		"a newer one under Refuse":       {live, refuses, v3, "refused: RolloutPolicy shop/all"},
		"a newer one with Recreate":      {live, rolls, []edit{image("web:v3"), recreate}, "refused: a change"},
		"the stable template":            {live, refuses, []edit{original}, "roll back"},
		"a merge during the rollback":    {rollingBack, rolls, []edit{image("web:v2")}, "nothing"},
		"a re-apply during the rollback": {rollingBack, rolls, []edit{image("web:v2"), dropEnv}, "nothing"},
		"a fix during the rollback":      {rollingBack, rolls, v3, "roll web:v1 to web:v3"},
		"other fields in the rollback":   {rollingBack, rolls, []edit{ownBudgets}, "nothing"},
		"a replace with the stable one":  {rollingBack, rolls, []edit{noMarks}, "roll back"},
		"the withdrawn one again":        {withdrawn, rolls, []edit{noMarks}, "roll web:v1 to web:v2"},
		"other fields after withdrawal":  {withdrawn, rolls, []edit{ownBudgets}, "nothing"},
		"a replace with our budgets":     {live, rolls, []edit{noMarks}, "note"},
		"the rejected one again":         {rejected, rolls, []edit{ownBudgets}, "nothing"},
		"the stable one after rejection": {rejected, rolls, []edit{original}, "hand back with web:v1"},
		"the next one after rejection":   {rejected, rolls, v3, "roll web:v1 to web:v3"},
		"the next one with no policy":    {rejected, nil, v3, "hand back with web:v3"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := held(t, c.state)
			result, err := admit(stored, stored, c.policy, c.edits...)
			if err != nil {
				if got := "refused: " + err.Error(); !strings.HasPrefix(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
				return
			}
			if got := outcome(stored, result); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			again, err := admit(stored, result, c.policy)
			if err != nil || !driver.Equal(again, result) {
				t.Errorf("a second call for the same write changed the answer (%v):\n%v\n%v", err, result, again)
			}
		})
	}
}

func TestASecondCallUndoesTheFirstIfTheTemplateTurnsOutUnchanged(t *testing.T) {
	first, err := admit(stable(), stable(), policy("Rollout"), image("web:unpinned"))
	if err != nil {
		t.Fatal(err)
	}
	second, err := admit(stable(), first, policy("Rollout"), image("web:v1"))
	if err != nil || !driver.Equal(second, stable()) {
		t.Errorf("got %v (%v), want the stored workload", second, err)
	}
}

func TestPodsThatComeWithATemplateStartOnTheStableOne(t *testing.T) {
	stored := stable()
	stored.Spec.Replicas = new(int32(0))
	first, err := admit(stored, stable(), policy("Rollout"), image("web:v2"))
	if err != nil {
		t.Fatal(err)
	}
	isStable := driver.Equal(first.Spec.Template, stored.Spec.Template)
	if !isStable || first.Spec.Paused || outcome(stored, first) != "roll web:v1 to web:v2" {
		t.Errorf("got %v", first)
	}
	second, err := admit(stored, first, policy("Rollout"))
	if err != nil || !driver.Equal(second, first) {
		t.Errorf("a second call for the same write changed the answer (%v):\n%v\n%v", err, first, second)
	}
}

func TestAHoldThatLacksAPartMakesNoRollout(t *testing.T) {
	for name, damage := range map[string]func(*appsv1.Deployment, *workload.Hold){
		"plan":     func(_ *appsv1.Deployment, hold *workload.Hold) { hold.Plan = nil },
		"template": func(_ *appsv1.Deployment, hold *workload.Hold) { hold.Wanted = nil },
	} {
		if r := intercept.RolloutFor(v1alpha1.KindDeployment, held(t, damage)); r != nil {
			t.Errorf("a hold without its %s made %v", name, r)
		}
	}
	r := intercept.RolloutFor(v1alpha1.KindDeployment, held(t, live))
	if r == nil || len(r.Spec.Validate()) > 0 || r.Annotations[v1alpha1.AnnotationCreatedBy] != "ci" {
		t.Errorf("a whole hold made %v", r)
	}
}

func TestAWriteAfterTheHandBackChangesTheHoldSoThatTheGuardLetsItThrough(t *testing.T) {
	stored := held(t, func(d *appsv1.Deployment, hold *workload.Hold) {
		d.Spec = stable().Spec
		hold.HandedBack = true
	})
	result, err := admit(stored, stored, nil, image("web:v3"))
	if err != nil || outcome(stored, result) != "hand back with web:v3" ||
		driver.Equal(result.Annotations, stored.Annotations) {
		t.Errorf("got %v (%v)", result, err)
	}
}

func TestAWriteThatIsTriedAgainNamesTheSameRollout(t *testing.T) {
	names := map[string]bool{}
	for _, generation := range []int64{2, 3} {
		stored := held(t, live)
		stored.Generation = generation
		result, err := admit(stored, stored, policy("Rollout"), image("web:v3"))
		if err != nil {
			t.Fatal(err)
		}
		names[result.Annotations[v1alpha1.AnnotationHeldBy]] = true
	}
	if len(names) != 1 || names["first"] {
		t.Errorf("the tries named %v", names)
	}
}
