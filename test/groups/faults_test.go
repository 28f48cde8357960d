package groups

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// wantUntouched ends a group that cannot have the Deployment web, and checks that api was never written.
func (s *site) wantUntouched(reason string, words ...string) {
	s.t.Helper()
	var before, after appsv1.Deployment
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key("api"), &before))
	s.start(toV2("api", "web"), gated)
	status := s.await(v1alpha1.PhaseFailed, reason)
	rig.WantWords(s.t, status.Message, append(words, "Member web", "No pod was changed")...)
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key("api"), &after))
	if after.Generation != before.Generation || atFault(status) != "web" {
		s.t.Errorf(
			"api went from generation %d to %d, and %q is at fault",
			before.Generation,
			after.Generation,
			atFault(status),
		)
	}
	for _, r := range s.rollouts() {
		if r.Spec.Group != "" {
			s.t.Errorf("the member %s was made", r.Name)
		}
	}
}

func TestNothingIsTouchedIfAMemberIsMissing(t *testing.T) {
	s := newSite(t)
	s.deploy("api")
	s.wantUntouched(v1alpha1.ReasonTargetNotFound, "no Deployment web")
}

func TestNothingIsTouchedIfAMemberIsBusy(t *testing.T) {
	s := newSite(t)
	s.deploy("api", "web")
	body := `{"name": "earlier", "target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v3"},
		"batches": [{"replicas": 1, "pause": true}]}`
	shared.As(s.Token("ci", "*=admin")).Start(t, s.namespace, body).AwaitGate(0)
	s.wantUntouched(v1alpha1.ReasonTargetBusy, "held by rollout earlier")
}

func TestTargetsThatWereTakenAreHandedBackIfAnotherCannotBe(t *testing.T) {
	s := newSite(t)
	s.deploy("api", "web")
	s.Deny(
		t,
		s.namespace,
		"apps",
		"deployments",
		`object.spec.template.spec.containers[0].image == 'web:v2'`,
		"not that one",
	)
	rig.Eventually(t, "the dry run's refusal", func() error {
		if s.kubectl(manifest(toV2("api", "web"), gated), "create", "--filename", "-", "--dry-run=server") == nil {
			return errors.New("it is accepted")
		}
		return nil
	})
	s.start(toV2("api", "web"), gated)
	status := s.await(v1alpha1.PhaseFailed, v1alpha1.ReasonInvalidChange)
	rig.WantWords(t, status.Message, "Member web", "not that one")
	s.wantFree()
	s.holdsAt(allOld)
}

func TestAllReturnIfAMemberIsLostMidway(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lose   func(*site) error
		reason string
		left   images
	}{
		"its target is deleted": {
			func(s *site) error { return s.kubectl("", "delete", "deployment/web") },
			v1alpha1.ReasonTargetDeleted, images{"api:v1": 4},
		},
		"its Rollout is deleted": {
			func(s *site) error { return s.kubectl("", "delete", "rollout.tidegate.dev/"+s.member("web").Name) },
			v1alpha1.ReasonAborted, allOld,
		},
		"a hotfix supersedes it": {
			func(s *site) error {
				body := `{"target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v3"},
"supersede": true}`
				shared.As(s.Token("ci", "*=admin")).Start(s.t, s.namespace, body).Await("Succeeded", "Completed")
				return nil
			},
			v1alpha1.ReasonSuperseded, images{"api:v1": 4, "web:v3": 4},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := waitAtCanary(t)
			rig.Must(t, c.lose(s))
			s.await(v1alpha1.PhaseRolledBack, c.reason)
			s.wantFree()
			s.awaitImages(c.left)
		})
	}
}

func TestMembersThatLoseTheirGroupReturnByThemselves(t *testing.T) {
	s := waitAtCanary(t)
	for _, r := range s.rollouts() {
		rig.Must(t, s.kubectl("", "label", "rollout.tidegate.dev/"+r.Name, v1alpha1.LabelGroup+"-"))
	}
	s.await(v1alpha1.PhaseRolledBack, v1alpha1.ReasonTargetChanged)
	rig.Eventually(t, "the members' end", func() error {
		if left := s.rollouts(); len(left) > 0 {
			return fmt.Errorf("%s is %s", left[0].Name, left[0].Status.Phase)
		}
		return nil
	})
	s.wantFree()
	s.awaitImages(allOld)
}

func TestAGroupThatIsReleasedWithItsNewTemplatesFails(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	s := &apiSite{site: siteOn(t, r)}
	s.deploy("api", "web")
	s.start(toV2("api", "web"), gated)
	s.awaitGate(0)
	server.Kill()
	s.cli(0, "release "+s.namespace+"/RolloutGroup/release --keep-new")
	rig.Must(t, server.Start())
	status := s.await(v1alpha1.PhaseFailed, v1alpha1.ReasonNewTemplateKept)
	rig.WantWords(t, status.Message, "Member api did not return", "Nor did web")
	s.awaitImages(images{"api:v2": 4, "web:v2": 4})
}
