package groups

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

var (
	asDeveloper = []string{"--as", "developer", "--as-group", "team"}
	asSRE       = []string{"--as", "on-call", "--as-group", "team", "--as-group", "sre"}
)

// govern puts only the Deployment web under a policy, and lets the group "team" edit the namespace.
func (s *site) govern(spec string) {
	s.t.Helper()
	s.Create(s.t, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "edit"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "edit"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "team"}},
	})
	s.ApplyPolicy(s.t, s.namespace, "strict", "{selector: {matchLabels: {app: web}}, "+spec+"}")
	rig.Eventually(s.t, "the role and the webhooks", func() error {
		probe := []string{"annotate", "deployment/web", "probe=1", "--dry-run=server", "--field-manager=tidegate"}
		if err := s.kubectl("", append(probe, asDeveloper...)...); !strings.Contains(fmt.Sprint(err), "field manager") {
			return errors.Join(errors.New("a write that poses as Tidegate's is not refused for that"), err)
		}
		return s.kubectl("", append([]string{"auth", "can-i", "create", "rolloutgroups"}, asDeveloper...)...)
	})
}

func (s *site) commandAs(who []string, action v1alpha1.Action) error {
	patch := fmt.Sprintf(`[{"op": "add", "path": "/spec/commands", "value": [{"action": %q}]}]`, action)
	return s.kubectl("", append([]string{"patch", "rolloutgroup/release", "--type=json", "--patch", patch}, who...)...)
}

const strict = `plan: {batches: [{replicas: 1, pause: true}, {replicas: 2, pause: true}]}, ` +
	`rules: {requirePlan: true, approvers: {groups: [sre], count: 1, notCreator: true}}`

func TestEveryMembersRulesApplyToKubectl(t *testing.T) {
	s := newSite(t)
	s.deploy("api", "web")
	s.govern(strict)
	create := func(batches string) error {
		return s.kubectl(
			manifest(toV2("api", "web"), batches),
			append([]string{"create", "--filename", "-"}, asDeveloper...)...)
	}
	// This gate comes before any pod of web has changed, so it shows nothing about web.
	rig.WantWords(t, fmt.Sprint(create(gated)), "rule requirePlan", "member web")

	// The member that is under no rule may go all at once, and a later batch's gate counts for web.
	const canary = `{members: {web: 1}}, {members: {api: 100%}, pause: true}`
	const rest = `{members: {web: 100%}}`
	rig.Must(t, create(`batches: [`+canary+`, {members: {web: 2}, pause: true}, `+rest+`]`))
	if creator := s.awaitGate(1).History[0].Actor; creator != "developer" {
		t.Errorf("the creator is %q", creator)
	}
	rig.WantWords(t, fmt.Sprint(s.commandAs(asDeveloper, v1alpha1.ActionResume)), "rule approvers")
	rig.WantWords(t, fmt.Sprint(s.commandAs(asSRE, v1alpha1.ActionPromote)), "a promotion would skip")
	rig.WantWords(t, fmt.Sprint(s.resize(`[`+canary+`, `+rest+`]`, asDeveloper...)), "rule requirePlan", "member web")
	deletion := s.kubectl("", append([]string{"delete", "rolloutgroup/release"}, asSRE...)...)
	rig.WantWords(t, fmt.Sprint(deletion), "rule keepRecords")
	s.holdsAt(images{"api:v2": 4, "web:v1": 3, "web:v2": 1})

	rig.Must(t, s.commandAs(asSRE, v1alpha1.ActionResume))
	if approvals := s.awaitGate(2).Batches[1].Approvals; len(approvals) != 1 || approvals[0].Actor != "on-call" {
		t.Errorf("the approvals are %+v", approvals)
	}

	// Stopping is never blocked. An admin's override deletes the record, members included.
	abort := `[{"op": "add", "path": "/spec/commands/-", "value": {"action": "abort"}}]`
	rig.Must(
		t,
		s.kubectl(
			"",
			append([]string{"patch", "rolloutgroup/release", "--type=json", "--patch", abort}, asDeveloper...)...),
	)
	s.await(v1alpha1.PhaseRolledBack, v1alpha1.ReasonAborted)
	s.awaitImages(allOld)
	rig.Must(t, s.kubectl("", "annotate", "rolloutgroup/release",
		"tidegate.dev/delete=true", "tidegate.dev/override=true", "tidegate.dev/reason=tidying"))
	rig.Eventually(t, "the members' deletion", func() error {
		if left := s.rollouts(); len(left) > 0 {
			return fmt.Errorf("%s is left", left[0].Name)
		}
		return nil
	})
}

func TestTheControllerJudgesAGroupThatHasMissedTheWebhook(t *testing.T) {
	s := newSite(t)
	s.deploy("api", "web")
	s.govern(strict)
	rig.Must(t, s.kubectl(manifest(toV2("api", "web"), gated), "create", "--filename", "-", "--field-manager=tidegate"))
	rig.WantWords(t, s.await(v1alpha1.PhaseFailed, v1alpha1.ReasonForbidden).Message, "rule requirePlan", "member web")
	if made := s.rollouts(); len(made) > 0 {
		t.Errorf("the member %s was made", made[0].Name)
	}
}

func TestAFreezeOfOneMemberHoldsTheWholeGroup(t *testing.T) {
	s := waitAtCanary(t)
	s.govern(`rules: {freezes: [{name: sale, from: "2020-01-01T00:00:00Z", until: "2200-01-01T00:00:00Z"}]}`)
	s.until("the rules", func(status *v1alpha1.RolloutGroupStatus) bool { return len(status.Rules) > 0 })
	rig.Must(t, s.commandAs(asDeveloper, v1alpha1.ActionResume))
	s.await(v1alpha1.PhasePaused, v1alpha1.ReasonFrozen)
	s.holdsAt(atCanary)
}

func TestAnInterceptedReapplyLeavesAGroupAloneAndANewTemplateReturnsIt(t *testing.T) {
	s := newSite(t)
	apply := func(image string) {
		manifest := strings.Replace(
			rig.Manifest("web", image, 4),
			`"name": "web"`,
			`"name": "web", "labels": {"app": "web"}`,
			1,
		)
		rig.Must(t, s.kubectl(manifest, "apply", "--server-side", "--filename", "-"))
	}
	apply("web:v1")
	s.deploy("api")
	rig.Must(t, s.kubectl("", "rollout", "status", "deployment/web"))
	s.govern(`onTemplateChange: Rollout, rules: {allowPromote: false}`)
	s.start(toV2("api", "web"), `batches: [{members: {api: 1, web: 1}, pause: true}, `+bothAll+`]`)
	s.awaitGate(0)
	apply("web:v2")
	s.holdsAt(images{"api:v1": 3, "api:v2": 1, "web:v1": 3, "web:v2": 1})
	s.awaitGate(0)

	apply("web:v3")
	s.await(v1alpha1.PhaseRolledBack, v1alpha1.ReasonSuperseded)
	s.awaitImages(images{"api:v1": 4, "web:v3": 4})
}
