package rules

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAnOverrideLetsAnAdminPastEachRuleOnceAndIsOnRecord(t *testing.T) {
	t.Parallel()
	for name, via := range ways {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.deploy("web")
			s.govern(gatedPlan, everyRule)
			const threeGates = `[{"replicas": 1, "pause": true}, {"replicas": 2, "pause": true},
				{"replicas": 3, "pause": true}, {"replicas": "100%"}]`
			create := request{op: "create", name: "live", target: "web", image: "web:v2", batches: threeGates}
			wantOverride := func(q request, operation, rules string) {
				t.Helper()
				if err := via(s, owner, q); err == nil {
					t.Fatalf("%s needed no override", q.op)
				}
				rig.Must(t, via(s, owner, overriding(q)))
				rules = strings.ReplaceAll(rules, "POLICY", s.policy())
				if q.op != "delete" {
					s.wantOverrideInHistory(q.op, rules)
				}
				s.wantOverrideInEvents(q.op, rules)
				s.wantOverrideInAuditLog("recordOverride", rules)
				if name != "kubectl" {
					s.wantOverrideInAuditLog(operation, rules)
				}
			}

			create.override = true
			rig.WantWords(t, fmt.Sprint(via(s, owner, create)), "reason", "an override needs one")
			create.override = false
			wantOverride(create, "createRollout", "POLICY:freezes:sale")
			r := s.rollout("live")
			r.AwaitGate(0)
			wantOverride(resume, "resumeRollout", "POLICY:approvers")

			// The freeze stays overridden for this rollout. The next gate needs its approvers again.
			r.AwaitGate(1)
			wantRefusal(t, via(s, owner, resume), s.policy(), "approvers")
			wantOverride(promote, "promoteRollout", "POLICY:allowPromote,POLICY:approvers")
			r.Await(store.PhaseSucceeded, "Completed")

			wantOverride(request{op: "delete", name: "live"}, "deleteRollout", "POLICY:keepRecords")
			s.awaitGone("live")
		})
	}
}

func TestAnOverriddenResizeShowsBothPlans(t *testing.T) {
	t.Parallel()
	for name, via := range ways {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.deploy("web")
			s.govern(gatedPlan, "requirePlan: true")
			r := s.start(dev, "live", "web:v2", "")
			r.AwaitGate(0)
			rig.Must(t, via(s, owner, overriding(removeGate)))
			resize := s.wantOverrideInHistory("resize", s.policy()+":requirePlan").Resize
			if len(resize.Before) != 3 || len(resize.After) != 2 || !resize.Before[1].Pause || resize.After[1].Pause {
				t.Errorf("the history has %+v", resize)
			}
			// From there anyone may make the plan stricter, though that is still looser than the policy's.
			stricter := `[{"replicas": 1, "pause": true}, {"replicas": 3}, {"replicas": "100%"}]`
			rig.Must(t, via(s, dev, request{op: "resize", name: "live", batches: stricter}))
			wantRefusal(t, via(s, dev, removeGate), s.policy(), "requirePlan")
			rig.Must(t, via(s, dev, resume))
			r.Await(store.PhaseSucceeded, "Completed")
		})
	}
}

func TestOnlyThePlatformsAdminOverridesThePlatformsPolicy(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	// The team's own policy would come first, but it may not undercut the platform's rules.
	s.ApplyPolicy(t, s.namespace, "loose", "{selector: {}, plan: {batches: "+noGate+"}}")
	s.ApplyPolicy(t, rig.System, s.namespace, fmt.Sprintf(`{selector: {}, onTemplateChange: Rollout, plan: %s,
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, rules: {requirePlan: true}}`,
		gatedPlan, s.namespace))
	s.awaitWebhooks()
	platform := rig.System + "/" + s.namespace

	rig.Must(t, s.kubectl(owner, "", "set", "image", "deploy/web", "app=web:v2"))
	name := s.Holder(t, s.namespace, "deployment/web")
	r := s.rollout(name)
	r.AwaitGate(0)
	for _, via := range ways {
		err := via(s, owner, overriding(request{op: "promote", name: name}))
		wantRefusal(t, err, platform, "requirePlan", "only an admin of namespace "+rig.System)
	}
	rig.Must(t, errorOf(s.api.Do("POST", r.Path+"/promote", `{"override": true, "reason": "agreed"}`)))
	r.Await(store.PhaseSucceeded, "Completed")
}

func (s *site) wantOverrideInHistory(action, rules string) store.HistoryEntry {
	s.t.Helper()
	entry := awaitEntry(s.rollout("live"), "the override", func(entry store.HistoryEntry) bool {
		return entry.Action == action && entry.Override != nil
	})
	var names []string
	for _, rule := range entry.Override.Rules {
		name := rule.Policy + ":" + rule.Rule
		if rule.Freeze != nil {
			name += ":" + *rule.Freeze
		}
		names = append(names, name)
	}
	if entry.Actor != owner.name || entry.Reason != "the shop is down" || strings.Join(names, ",") != rules {
		s.t.Errorf("the history has %+v past %s, want %s", entry, names, rules)
	}
	return entry
}

func (s *site) wantOverrideInEvents(action, rules string) {
	s.t.Helper()
	want := fmt.Sprintf("%s by owner, past %s: the shop is down", action, rules)
	rig.Eventually(s.t, "the Event "+want, func() error {
		events, err := s.Kubectl("get", "events", "--namespace", s.namespace, "--field-selector=reason=Overridden")
		if !strings.Contains(events, want) {
			return errors.Join(errors.New(events), err)
		}
		return nil
	})
}

func (s *site) wantOverrideInAuditLog(operation, rules string) {
	s.t.Helper()
	rig.Eventually(s.t, "the audit line of "+operation, func() error {
		for line := range strings.Lines(s.server.Log()) {
			line = strings.TrimSpace(line) + " "
			if strings.Contains(line, "subject=owner ") && !strings.Contains(line, "allowed=false") &&
				strings.Contains(line, "operation="+operation+" namespace="+s.namespace) &&
				strings.Contains(line, ` reason="the shop is down" override=`+rules+" ") {
				return nil
			}
		}
		return errors.New("there is none")
	})
}
