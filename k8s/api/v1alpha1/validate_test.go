package v1alpha1

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
)

func messagesOf(errs field.ErrorList) []string {
	var messages []string
	for _, err := range errs {
		messages = append(messages, err.Error())
	}
	return messages
}

func TestWhatEachKindRefusesInARollout(t *testing.T) {
	const (
		standby    = "target.kind: Forbidden: prewarm and keepWarm are only for a Deployment"
		onePod     = ": Forbidden: a StatefulSet goes one pod at a time; leave this out"
		inPlace    = ": Forbidden: sidecars are upgraded in place, one or more pods at a time; leave this out"
		oneNode    = ": Forbidden: a DaemonSet's pod goes before its replacement starts; leave this out"
		oneCluster = ": Forbidden: it counts the clusters that change at once, so it must be at least 1"
	)
	surge := func(value string) func(*RolloutSpec) {
		return func(s *RolloutSpec) { s.MaxSurge = new(intstr.Parse(value)) }
	}
	unavailable := func(value string) func(*RolloutSpec) {
		return func(s *RolloutSpec) { s.MaxUnavailable = new(intstr.Parse(value)) }
	}
	type refusals map[TargetKind]string
	noStandby := refusals{KindStatefulSet: standby, KindSidecarSet: standby, KindPlacement: standby}
	noStandby[KindDaemonSet] = standby
	noStandby[KindCloneSet] = standby
	for name, c := range map[string]struct {
		edit func(*RolloutSpec)
		// want has no entry for a kind that takes the spec.
		want refusals
	}{
		"only images": {func(*RolloutSpec) {}, nil},
		"prewarm":     {func(s *RolloutSpec) { s.Prewarm = true }, noStandby},
		"keepWarm":    {func(s *RolloutSpec) { s.KeepWarm = 1 }, noStandby},
		"patch": {func(s *RolloutSpec) { s.Patch = &runtime.RawExtension{Raw: []byte("{}")} }, refusals{
			KindSidecarSet: "patch: Forbidden: only a sidecar's image can change in place; PUT the set to change more",
			KindPlacement: "patch: Forbidden: a placement's rollout changes only images; " +
				"PUT the placement to change more",
		}},
		"maxSurge 0": {surge("0"), nil},
		"maxSurge 1": {surge("1"), refusals{
			KindStatefulSet: "maxSurge" + onePod,
			KindDaemonSet:   "maxSurge" + oneNode,
			KindSidecarSet:  "maxSurge" + inPlace,
		}},
		"maxUnavailable 0": {unavailable("0"), refusals{
			KindStatefulSet: "maxUnavailable" + onePod,
			KindDaemonSet:   "maxUnavailable" + oneNode,
			KindSidecarSet:  "maxUnavailable" + inPlace,
			KindPlacement:   "maxUnavailable" + oneCluster,
		}},
		"maxUnavailable 1":  {unavailable("1"), nil},
		"maxUnavailable 1%": {unavailable("1%"), refusals{KindStatefulSet: "maxUnavailable" + onePod}},
		"maxUnavailable 2":  {unavailable("2"), refusals{KindStatefulSet: "maxUnavailable" + onePod}},
	} {
		for _, kindName := range kind.Names(nil) {
			spec := RolloutSpec{
				Target: Target{Kind: TargetKind(kindName), Name: "web"},
				Images: map[string]string{"app": "web:v2"},
			}
			spec.Default()
			c.edit(&spec)
			var want []string
			if refusal, refused := c.want[spec.Target.Kind]; refused {
				want = []string{refusal}
			}
			if got := messagesOf(spec.Validate()); !slices.Equal(got, want) {
				t.Errorf("%s for a %s: got %q, want %q", name, kindName, got, want)
			}
		}
	}
}

func TestAnUnknownKindIsNotAlsoBlamedForItsPatch(t *testing.T) {
	spec := RolloutSpec{Target: Target{Kind: "Job", Name: "web"}, Patch: &runtime.RawExtension{Raw: []byte("{}")}}
	spec.Default()
	want := []string{`target.kind: Unsupported value: "Job": ` +
		`supported values: "Deployment", "StatefulSet", "DaemonSet", "CloneSet", "SidecarSet", "Placement"`}
	if got := messagesOf(spec.Validate()); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichKindsCanHaveAPool(t *testing.T) {
	const why = `": only a Deployment or CloneSet can have a pool: no other kind takes in a pod that it did not name`
	for _, kindName := range append(kind.Names(nil), "Job") {
		spec := StandbyPoolSpec{Target: Target{Kind: TargetKind(kindName), Name: "web"}}
		var want []string
		if spec.Target.Kind != KindDeployment && spec.Target.Kind != KindCloneSet {
			want = []string{`target.kind: Invalid value: "` + kindName + why}
		}
		if got := messagesOf(spec.Validate()); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", kindName, got, want)
		}
	}
}
