package versions

import (
	"errors"
	"fmt"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// rolloutUnderRules has kube-apiserver evaluate each condition of the webhook's entries for rules.
func rolloutUnderRules(s *site) {
	s.CreateReady(s.t, s.deployment(3))
	s.ApplyPolicy(s.t, s.namespace, "all", "{selector: {}, onTemplateChange: Rollout, plan: {"+gated+"},"+
		" rules: {requirePlan: true, approvers: {groups: [sre]}}}")
	kubectl(s.t, s.Rig, "create", "rolebinding", "edit", "-n", s.namespace, "--clusterrole=edit", "--group=people")
	as := func(user string, args ...string) error {
		_, err := s.Kubectl(append(args, "-n", s.namespace, "--as", user, "--as-group=people", "--as-group", user)...)
		return err
	}
	rig.Eventually(
		s.t,
		"the role",
		func() error { return as("dev", "auth", "can-i", "patch", "rollouts.tidegate.dev") },
	)
	rig.Eventually(s.t, "the webhook", func() error {
		if as("dev", "annotate", "deploy/web", "a=b", "--field-manager=tidegate", "--dry-run=server") == nil {
			return errors.New("a write that poses as Tidegate's is still admitted")
		}
		return nil
	})

	rig.Must(s.t, as("dev", "set", "image", "deploy/web", "app=web:v2"))
	name := s.Holder(s.t, s.namespace, "deploy/web")
	rollout := s.api.Rollout(s.t, s.namespace, name)
	rollout.AwaitGate(0)
	give := func(user, commands string) error {
		return as(user, "patch", "tro", name, "--type=merge", "-p", `{"spec": {"commands": [`+commands+`]}}`)
	}
	const pause, resume = `{"action": "pause"}`, `, {"action": "resume"}`
	rig.Must(s.t, give("dev", pause))
	rig.WantWords(s.t, fmt.Sprint(give("dev", pause+resume)), "rule approvers")
	rig.WantWords(s.t, fmt.Sprint(as("dev", "delete", "tro", name, "--wait=false")), "rule keepRecords")
	rig.Must(s.t, give("sre", pause+resume))
	if approvals := rollout.Await(store.PhaseSucceeded, "Completed").Batches[0].Approvals; approvals[0].Actor != "sre" {
		s.t.Errorf("the approvals are %+v", approvals)
	}
	s.awaitServing("app", map[string]int{v2: 3})
}
