package groups

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	bothAll    = `{members: {api: 100%, web: 100%}}`
	canaryOnly = `{members: {api: 1}, pause: true}`
	gated      = `batches: [` + canaryOnly + `, ` + bothAll + `]`
)

var (
	allOld   = images{"api:v1": 4, "web:v1": 4}
	atCanary = images{"api:v1": 3, "api:v2": 1, "web:v1": 4}
	allNew   = images{"api:v2": 4, "web:v2": 4}
)

// waitAtCanary returns a site whose group waits at its first gate.
func waitAtCanary(t *testing.T) *site {
	s := newSite(t)
	s.deploy("api", "web")
	s.start(toV2("api", "web"), gated)
	s.awaitGate(0)
	return s
}

func (s *site) awaitMember(name string, phase v1alpha1.Phase, reason string) {
	s.t.Helper()
	rig.Eventually(s.t, "member "+name, func() error {
		if status := s.member(name).Status; status.Phase != phase || status.Reason != reason {
			return fmt.Errorf("it is %s (%s): %s", status.Phase, status.Reason, status.Message)
		}
		return nil
	})
}

func TestBatchesAreAddedChangedAndDroppedInMidFlight(t *testing.T) {
	s := waitAtCanary(t)
	s.holdsAt(atCanary)
	s.awaitMember("api", v1alpha1.PhasePaused, v1alpha1.ReasonAwaitingApproval)
	s.awaitMember("web", v1alpha1.PhaseRolling, v1alpha1.ReasonWaitingForGroup)

	for batches, words := range map[string]string{
		`[{members: {api: 2}, pause: true}, ` + bothAll + `]`:          "have started",
		`[` + canaryOnly + `, {members: {api: 100%}}]`:                 "every member",
		`[` + canaryOnly + `, {members: {db: 1}}, ` + bothAll + `]`:    "no member",
		`[` + canaryOnly + `, {members: {web: 0}}, ` + bothAll + `]`:   "from 1 to",
		`[` + canaryOnly + `, {members: {web: all}}, ` + bothAll + `]`: "from 1 to",
	} {
		rig.WantWords(t, fmt.Sprint(s.resize(batches)), words)
	}

	half := `{members: {web: 50%}, pause: true}`
	rig.Must(t, s.resize(`[`+canaryOnly+`, `+half+`, {members: {api: 3}, pause: true}, `+bothAll+`]`))
	s.command(v1alpha1.ActionResume)
	status := s.awaitGate(1)
	s.holdsAt(images{"api:v1": 3, "api:v2": 1, "web:v1": 2, "web:v2": 2})
	var targets []int32
	for _, record := range status.Batches {
		targets = append(targets, record.TargetReplicas)
	}
	if !slices.Equal(targets, []int32{1, 3, 5, 8}) || status.Replicas != 8 || status.UpdatedReadyReplicas != 3 {
		t.Errorf(
			"the batches ask for %v of %d pods, and %d are ready",
			targets,
			status.Replicas,
			status.UpdatedReadyReplicas,
		)
	}

	// A member that is scaled keeps its proportion.
	s.Scale(t, s.deployment("api"), 8)
	s.holdsAt(images{"api:v1": 6, "api:v2": 2, "web:v1": 2, "web:v2": 2})

	rig.Must(t, s.resize(`[`+canaryOnly+`, `+half+`, `+bothAll+`]`))
	s.command(v1alpha1.ActionResume)
	status = s.await(v1alpha1.PhaseSucceeded, v1alpha1.ReasonCompleted)
	s.wantFree()
	s.awaitImages(images{"api:v2": 8, "web:v2": 4})
	for _, r := range s.rollouts() {
		if r.Status.Phase != v1alpha1.PhaseSucceeded || r.Spec.Group != "release" {
			t.Errorf("%s of group %q is %s", r.Name, r.Spec.Group, r.Status.Phase)
		}
	}
	isResize := func(entry v1alpha1.HistoryEntry) bool { return entry.Resize != nil }
	resize := status.History[slices.IndexFunc(status.History, isResize)].Resize
	if len(resize.Before) != 2 || len(resize.After) != 4 || resize.After[1].Replicas.StrVal != "web=50%" {
		t.Errorf("the first resize is on record as %+v", resize)
	}
}

func TestAFailedBatchWaitsAndAPauseStopsEveryMember(t *testing.T) {
	s := newSite(t)
	s.deploy("api", "web")
	members := "members: [" + member(
		"Deployment",
		"api",
		"v2",
	) + ", " + member(
		"Deployment",
		"web",
		"v2-pull-error",
	) + "]"
	setDeadline := func(seconds int) {
		patch := fmt.Sprint("spec: {progressDeadlineSeconds: ", seconds, "}")
		rig.Must(t, s.kubectl("", "patch", "rolloutgroup/release", "--type=merge", "--patch", patch))
	}
	s.start(members, `batches: [`+canaryOnly+`, {members: {api: 1, web: 1}}, `+bothAll+`]`)
	s.awaitGate(0)
	setDeadline(2)
	s.command(v1alpha1.ActionResume)
	if status := s.await(v1alpha1.PhasePaused, v1alpha1.ReasonDeadlineExceeded); atFault(status) != "web" {
		t.Errorf("%q is at fault", atFault(status))
	}
	s.awaitMember("web", v1alpha1.PhasePaused, v1alpha1.ReasonDeadlineExceeded)

	setDeadline(600)
	s.command(v1alpha1.ActionRetry)
	if status := s.await(v1alpha1.PhaseRolling, v1alpha1.ReasonReplacingPods); atFault(status) != "" {
		t.Errorf("after a retry, %s is still at fault", atFault(status))
	}
	s.until("the cause", func(status *v1alpha1.RolloutGroupStatus) bool {
		return strings.Contains(status.Message, "ImagePull") && strings.Contains(status.Message, "web-")
	})
	s.command(v1alpha1.ActionPause)
	s.awaitMember("api", v1alpha1.PhasePaused, v1alpha1.ReasonPausedByUser)
	s.awaitMember("web", v1alpha1.PhasePaused, v1alpha1.ReasonPausedByUser)
	s.command(v1alpha1.ActionAbort)
	s.await(v1alpha1.PhaseRolledBack, v1alpha1.ReasonAborted)
	s.wantFree()
	s.awaitImages(allOld)
}

func TestAMemberIsSteeredOnlyThroughItsGroup(t *testing.T) {
	s := waitAtCanary(t)
	patch := func(spec string, args ...string) error {
		command := []string{
			"patch",
			"rollout.tidegate.dev/" + s.member("web").Name,
			"--type=merge",
			"--patch",
			"spec: " + spec,
		}
		return s.kubectl("", append(command, args...)...)
	}
	for _, spec := range []string{
		`{commands: [{action: resume}]}`, `{commands: [{action: promote}]}`, `{group: null}`,
		`{batches: [{replicas: 3}, {replicas: 100%}]}`, `{maxUnavailable: 100%}`,
	} {
		rig.WantWords(t, fmt.Sprint(patch(spec)), "RolloutGroup")
	}

	// What gets past the chart's policy is taken back.
	rig.Must(t, patch(`{maxUnavailable: 100%}`, "--field-manager=tidegate"))
	rig.Eventually(t, "the group's budget", func() error {
		if s.member("web").Spec.MaxUnavailable != nil {
			return errors.New("the member has its own")
		}
		return nil
	})

	// A Rollout that only says that it is a member moves nothing.
	s.deploy("other")
	impostor := fmt.Sprintf(`{apiVersion: tidegate.dev/v1alpha1, kind: Rollout,
		metadata: {name: impostor, labels: {tidegate.dev/group: %q}},
		spec: {group: release, target: {kind: Deployment, name: other}, images: {app: "other:v2"},
		batches: [{replicas: 100%%}]}}`, s.group().UID)
	rig.Must(t, s.kubectl("---\n"+impostor, "create", "--filename", "-"))
	rig.Must(t, s.kubectl("", "wait", "rollout.tidegate.dev/impostor", "--for=jsonpath={.status.reason}=GroupNotFound"))
	s.holdsAt(images{"api:v1": 3, "api:v2": 1, "web:v1": 4, "other:v1": 4})

	rig.Must(t, patch(`{commands: [{action: abort, actor: on-call}]}`))
	rig.WantWords(t, s.await(v1alpha1.PhaseRolledBack, v1alpha1.ReasonAborted).Message, "Aborted by on-call")
	s.wantFree()
	s.awaitImages(images{"api:v1": 4, "web:v1": 4, "other:v1": 4})
}

func TestDeletingALiveGroupReturnsItsMembersAndRemovesThem(t *testing.T) {
	s := waitAtCanary(t)
	rig.Must(t, s.kubectl("", "delete", "rolloutgroup/release"))
	s.wantFree()
	s.awaitImages(allOld)
	rig.Eventually(t, "the members' deletion", func() error {
		if left := s.rollouts(); len(left) > 0 {
			return fmt.Errorf("%s is left", left[0].Name)
		}
		return nil
	})
}

func TestMembersThatAreUnchangedOrHaveNoPodsHoldNothingUp(t *testing.T) {
	s := newSite(t)
	s.deploy("api", "same")
	idle := rig.Deployment(s.namespace, "idle", "idle:v1", 0)
	s.CreateReady(t, idle)
	s.start(
		"members: ["+member("Deployment", "api", "v2")+", "+member("Deployment", "same", "v1")+", "+
			member("Deployment", "idle", "v2")+"]",
		`batches: [{members: {api: 1, same: 1, idle: 25%}, pause: true},
  {members: {api: 100%, same: 100%, idle: 100%}}]`,
	)
	s.awaitGate(0)
	s.awaitMember("same", v1alpha1.PhaseSucceeded, v1alpha1.ReasonNoChange)

	s.Scale(t, idle, 4)
	s.holdsAt(images{"api:v1": 3, "api:v2": 1, "same:v1": 4, "idle:v1": 3, "idle:v2": 1})
	s.Scale(t, idle, 0)
	s.awaitImages(images{"api:v1": 3, "api:v2": 1, "same:v1": 4})
	s.until("the new size", func(status *v1alpha1.RolloutGroupStatus) bool { return status.Replicas == 4 })
	s.command(v1alpha1.ActionResume)
	s.await(v1alpha1.PhaseSucceeded, v1alpha1.ReasonCompleted)
	s.wantFree()
	s.Scale(t, idle, 2)
	s.awaitImages(images{"api:v2": 4, "same:v1": 4, "idle:v2": 2})
}

func TestScalingAMemberToZeroMidwayDoesNotPassItsBatch(t *testing.T) {
	s := waitAtCanary(t)
	s.Scale(t, s.deployment("api"), 0)
	s.awaitImages(images{"web:v1": 4})
	s.until("the new size", func(status *v1alpha1.RolloutGroupStatus) bool { return status.Replicas == 4 })
	s.command(v1alpha1.ActionResume)
	s.until("the cause", func(status *v1alpha1.RolloutGroupStatus) bool {
		return strings.Contains(status.Blocked, "member api: it is scaled to 0")
	})
	s.holdsAt(images{"web:v1": 4})
	s.Scale(t, s.deployment("api"), 4)
	s.await(v1alpha1.PhaseSucceeded, v1alpha1.ReasonCompleted)
	s.awaitImages(allNew)
}
