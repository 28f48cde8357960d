package rules

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// attempt is one way round a rule. It is tried in all three ways, unless it has a function of its own.
type attempt struct {
	name    string
	by      person
	request request
	try     func(*site) error
	// rule is the one that must be named, if that is not the one under test.
	rule string
}

// The site has the Deployment web, whose rollout "live" by sre-1 waits at its first gate, and the Deployment idle,
// whose rollout "done" has succeeded.
var (
	createUngated    = request{op: "create", name: "new", target: "idle", image: "idle:v3", batches: noGate}
	supersedeUngated = request{op: "supersede", name: "new", target: "web", image: "web:v3", batches: noGate}
	undoUngated      = request{op: "undo", name: "done", target: "idle", batches: noGate}
	removeGate       = request{op: "resize", name: "live", batches: oneGate}
	promote          = request{op: "promote", name: "live"}
	resume           = request{op: "resume", name: "live"}

	waysRoundThePlan = []attempt{
		{name: "create", by: dev, request: createUngated},
		{name: "create as an admin", by: owner, request: createUngated},
		{name: "create with a gate behind all pods", by: dev, request: request{op: "create", name: "new",
			target: "idle", image: "idle:v3", batches: lateGate}},
		{name: "start the next batch's pods early", try: func(s *site) error {
			return s.merge(dev, "live", map[string]string{}, map[string]any{"prewarm": true})
		}},
		{name: "supersede", by: dev, request: supersedeUngated},
		{name: "undo", by: dev, request: undoUngated},
		{name: "resize", by: dev, request: removeGate},
		{name: "resize as an operator's override", by: dev, request: overriding(removeGate)},
		{name: "promote", by: dev, request: promote},
	}
	waysRoundAnyRule = []attempt{
		{name: "delete a live rollout", by: dev, request: request{op: "delete", name: "live"}, rule: "keepRecords"},
		{name: "delete a record", by: owner, request: request{op: "delete", name: "done"}, rule: "keepRecords"},
		{name: "delete them all", rule: "keepRecords", try: func(s *site) error {
			return s.kubectl(
				dev,
				"",
				"delete",
				"--raw",
				"/apis/tidegate.dev/v1alpha1/namespaces/"+s.namespace+"/rollouts",
			)
		}},
		{name: "delete and recreate", rule: "keepRecords", try: func(s *site) error {
			again := request{op: "create", name: "live", target: "web", image: "web:v2", batches: noGate}
			return s.kubectl(dev, again.manifest(), "replace", "--force", "--filename", "-")
		}},
		{name: "relabel", try: func(s *site) error { return s.kubectl(dev, "", "label", "deploy/idle", "tier-") }},
		{name: "relabel a held workload", try: func(s *site) error {
			return s.kubectl(dev, "", "label", "deploy/web", "tier=free", "--overwrite")
		}},
		{name: "change a template as Tidegate", try: func(s *site) error {
			return s.kubectl(dev, "", "set", "image", "deploy/idle", "app=idle:v3", "--field-manager=tidegate")
		}},
		{name: "unpause as Tidegate", try: func(s *site) error {
			return s.kubectl(dev, "", "rollout", "resume", "deploy/web", "--field-manager=tidegate")
		}},
		{name: "forge a hold", try: func(s *site) error {
			return s.kubectl(dev, "", "label", "deploy/idle", "tidegate.dev/hold=mine")
		}},
		{name: "forge an intercepted change", try: func(s *site) error {
			return s.createForIdle(`templateChange: mine, batches: ` + gated)
		}},
		{name: "create with a promotion", try: func(s *site) error {
			return s.createForIdle(`images: {app: "idle:v3"}, commands: [{action: promote}]`)
		}},
		{name: "promote as Tidegate", try: func(s *site) error {
			return s.appendCommand(dev, "live", map[string]any{"action": "promote"}, "--field-manager=tidegate")
		}},
		{name: "promote with a forged override", try: func(s *site) error {
			var all []any
			for _, rule := range []string{"requirePlan", "allowPromote", "approvers"} {
				all = append(all, map[string]any{"policy": s.policy(), "rule": rule})
			}
			all = append(all, map[string]any{
				"policy": s.policy(), "rule": "freezes", "freeze": "sale", "until": "2200-01-01T00:00:00Z",
			})
			return s.appendCommand(dev, "live", map[string]any{
				"action": "promote", "actor": owner.name, "reason": "mine", "override": true,
				"verified": map[string]any{"override": map[string]any{"rules": all}},
			})
		}},
	}
)

func (s *site) createForIdle(fields string) error {
	const format = "apiVersion: tidegate.dev/v1alpha1\nkind: Rollout\nmetadata: {name: new}\n" +
		"spec: {target: {kind: Deployment, name: idle}, %s}"
	return s.kubectl(dev, fmt.Sprintf(format, fields), "create", "--filename", "-")
}

func overriding(q request) request {
	q.override, q.reason = true, "the shop is down"
	return q
}

func TestEveryWayRoundEveryRuleIsRefused(t *testing.T) {
	t.Parallel()
	for rule, c := range map[string]struct {
		rules    string
		attempts []attempt
	}{
		"requirePlan": {"requirePlan: true", append([]attempt{
			{name: "create with a larger canary", by: dev, request: request{op: "create", name: "new", target: "idle",
				image: "idle:v3", batches: `[{"replicas": 2, "pause": true}, {"replicas": "100%"}]`}},
		}, waysRoundThePlan...)},
		"allowPromote": {"allowPromote: false", []attempt{
			{name: "promote", by: dev, request: promote},
			{name: "promote as an admin", by: owner, request: promote},
			{name: "promote as an operator's override", by: sreTwo, request: overriding(promote)},
		}},
		"approvers": {"approvers: {groups: [sre], count: 2, notCreator: true}", append([]attempt{
			{name: "approve from another group", by: dev, request: resume},
			{name: "approve as an admin", by: owner, request: resume},
			{name: "approve as the creator", by: sreOne, request: resume},
			{name: "approve again with a second token", by: sreTwo, request: resume},
			{name: "promote as one approver", by: sreThree, request: promote},
			{name: "approve as a forged actor", try: func(s *site) error {
				return s.appendCommand(dev, "live", map[string]any{
					"action": "resume", "actor": sreThree.name, "verified": map[string]any{"groups": []string{"sre"}},
				})
			}},
			{name: "approve again as a forged actor", try: func(s *site) error {
				return s.appendCommand(sreTwo, "live", map[string]any{"action": "resume", "actor": sreThree.name})
			}},
		}, waysRoundThePlan...)},
		"freezes": {longFreeze, []attempt{
			{name: "create", by: dev, request: createUngated},
			{name: "create as an operator's override", by: dev, request: overriding(createUngated)},
			{name: "supersede", by: dev, request: supersedeUngated},
			{name: "undo", by: dev, request: undoUngated},
			{name: "promote", by: dev, request: promote},
		}},
	} {
		t.Run(rule, func(t *testing.T) {
			s := newSite(t)
			s.setUpTwoRollouts()
			s.govern(gatedPlan, c.rules)
			s.awaitRules(1)
			if rule == "approvers" {
				rig.Must(t, viaREST(s, sreTwo, resume))
			}
			before := s.everything()
			for _, a := range append(c.attempts, waysRoundAnyRule...) {
				s.wantRefused(a, rule)
			}
			s.holdsAt(map[string]int{"web:v1": 3, "web:v2": 1, "idle:v2": 4})
			if diff := cmp.Diff(before, s.everything()); diff != "" {
				t.Errorf("something has changed:\n%s", diff)
			}
		})
	}
}

func (s *site) setUpTwoRollouts() {
	s.deploy("web")
	s.deploy("idle")
	live := s.start(sreOne, "live", "web:v2", gated)
	rig.Must(s.t, viaREST(s, dev, request{op: "create", name: "done", target: "idle", image: "idle:v2"}))
	s.rollout("done").Await(store.PhaseSucceeded, "Completed")
	live.AwaitGate(0)
}

func (s *site) wantRefused(a attempt, rule string) {
	if a.rule != "" {
		rule = a.rule
	}
	if a.try != nil {
		s.t.Run(a.name, func(t *testing.T) { wantRefusal(t, a.try(s.in(t)), s.policy(), rule) })
		return
	}
	for name, via := range ways {
		s.t.Run(a.name+" via "+name, func(t *testing.T) {
			err := via(s.in(t), a.by, a.request)
			wantRefusal(t, err, s.policy(), rule)
			if name != "kubectl" {
				rig.WantWords(t, err.Error(), `"policy":"`+s.policy()+`"`, `"rule":"`+rule+`"`)
			}
		})
	}
}

// everything returns all that people can write of the namespace's rollouts and Deployments.
func (s *site) everything() map[string]string {
	var rollouts v1alpha1.RolloutList
	var deployments appsv1.DeploymentList
	rig.Must(s.t, s.Kube.List(s.t.Context(), &rollouts, client.InNamespace(s.namespace)))
	rig.Must(s.t, s.Kube.List(s.t.Context(), &deployments, client.InNamespace(s.namespace)))
	all := map[string]string{}
	for _, r := range rollouts.Items {
		all["rollout "+r.Name] = toJSON([]any{r.UID, r.DeletionTimestamp, r.Annotations, r.Spec})
	}
	for _, d := range deployments.Items {
		all["deployment "+d.Name] = toJSON([]any{d.Labels, d.Spec})
	}
	return all
}

func TestOneSubjectApprovesOnceAtTwoReplicas(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "approvers: {groups: [sre], count: 2}")
	live := s.start(dev, "live", "web:v2", "")
	second, err := s.Run("api")
	rig.Must(t, err)
	defer second.Kill()
	other := *s
	other.server = second
	atOnce := func(people ...person) (refused []error) {
		results := make([]error, len(people))
		var all sync.WaitGroup
		for i, p := range people {
			all.Go(func() { results[i] = viaREST([]*site{s, &other}[i%2], p, resume) })
		}
		all.Wait()
		for _, err := range results {
			if err != nil {
				refused = append(refused, err)
			}
		}
		return refused
	}

	live.AwaitGate(0)
	refused := atOnce(sreOne, sreOne, sreOne, sreOne, sreOne, sreOne)
	if len(refused) != 5 {
		t.Fatalf("%d of 6 were refused: %v", len(refused), refused)
	}
	for _, err := range refused {
		wantRefusal(t, err, s.policy(), "approvers", "has approved this gate already")
	}
	view := live.Until("one approval", func(view *store.Rollout) bool { return len(view.Batches[0].Approvals) == 1 })
	rig.WantWords(t, view.Message, "approval by 1 more")
	s.holdsAt(map[string]int{"web:v1": 3, "web:v2": 1})

	// An approval with kubectl counts too, and has the Kubernetes user as its actor.
	rig.Must(t, s.appendCommand(sreTwo, "live", map[string]any{"action": "resume", "actor": "other", "reason": "fine"}))
	approval := live.AwaitGate(1).Batches[0].Approvals[1]
	if approval.Actor != sreTwo.name || approval.Reason != "fine" {
		t.Errorf("the second approval is %+v", approval)
	}

	// The next gate inherits no approval, and loses neither of two that come at once.
	if refused := atOnce(sreOne, sreTwo); len(refused) > 0 {
		t.Fatal(refused)
	}
	var approvals []string
	for _, entry := range live.Await(store.PhaseSucceeded, "Completed").History {
		if entry.Approval {
			approvals = append(approvals, fmt.Sprint(*entry.Batch))
		}
	}
	if got := strings.Join(approvals, ","); got != "0,0,1,1" {
		t.Errorf("the history has approvals of the batches %s", got)
	}
}

func TestAnInterceptedChangeIsUnderTheRules(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "requirePlan: true, approvers: {groups: [sre], notCreator: true}")
	// A policy of the same namespace that is looser takes nothing away, wherever it stands in the order.
	s.ApplyPolicy(t, s.namespace, "loose", "{selector: {}}")
	rig.Must(t, s.kubectl(sreOne, "", "set", "image", "deploy/web", "app=web:v2"))
	name := s.Holder(t, s.namespace, "deployment/web")
	r := s.rollout(name)
	r.AwaitGate(0)
	for _, via := range ways {
		wantRefusal(
			t,
			via(s, sreOne, request{op: "resume", name: name}),
			s.policy(),
			"approvers",
			"created the rollout",
		)
		wantRefusal(t, via(s, sreTwo, request{op: "promote", name: name}), s.policy(), "requirePlan")
	}
	// The creator on record cannot be changed.
	rig.Must(t, s.kubectl(sreOne, "", "annotate", "tro", name, "tidegate.dev/created-by=other", "--overwrite"))
	if creator := s.stored(name).Annotations[v1alpha1.AnnotationCreatedBy]; creator != sreOne.name {
		t.Errorf("the creator is %s", creator)
	}
	s.holdsAt(map[string]int{"web:v1": 3, "web:v2": 1})
	rig.Must(t, viaREST(s, sreTwo, request{op: "resume", name: name}))
	r.AwaitGate(1)
}

func TestScalingToZeroSkipsNoGate(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "requirePlan: true")
	rig.Must(t, s.kubectl(dev, "", "scale", "deploy/web", "--replicas=0"))
	rig.Eventually(t, "no pods", s.podsAre(map[string]int{}))
	r := s.start(dev, "live", "web:v2", "")
	r.Await(store.PhaseRolling, "ScaledToZero")
	rig.Must(t, s.kubectl(dev, "", "scale", "deploy/web", "--replicas=4"))
	r.AwaitGate(0)
	s.holdsAt(map[string]int{"web:v1": 3, "web:v2": 1})
}

// An administrator of the cluster gets past the webhook with Tidegate's field manager, as any write does in the moment
// before kube-apiserver has loaded it.
func TestTheControllerEnforcesWhatTheWebhookHasNotSeen(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "requirePlan: true, approvers: {groups: [sre]}")
	unseen := func(stdin string, args ...string) {
		_, err := s.KubectlStdin(stdin, append(args, "--namespace", s.namespace, "--field-manager=tidegate")...)
		rig.Must(t, err)
	}
	loose := request{op: "create", name: "loose", target: "web", image: "web:v2", batches: noGate}
	_, err := s.KubectlStdin(loose.manifest(), "create", "--namespace", s.namespace, "--filename", "-")
	wantRefusal(t, err, s.policy(), "requirePlan")
	unseen(loose.manifest(), "create", "--filename", "-")
	rig.WantWords(t, s.rollout("loose").Await(store.PhaseFailed, "Forbidden").Message, s.policy(), "requirePlan")
	s.holdsAt(map[string]int{"web:v1": 4})

	live := s.start(dev, "live", "web:v2", "")
	live.AwaitGate(0)
	unseen("", "patch", "tro", "live", "--type=merge", "--patch",
		`{"spec": {"commands": [{"action": "promote"}, {"action": "resume", "actor": "sre-1"}]}}`)
	for action, rule := range map[string]string{"promote": "requirePlan", "resume": "approvers"} {
		entry := awaitEntry(live, action, func(entry store.HistoryEntry) bool { return entry.Action == action })
		rig.WantWords(t, entry.Message, "Ignored", s.policy(), rule)
	}

	unseen("", "patch", "tro", "live", "--type=merge", "--patch", `{"spec": {"batches": `+oneGate+`}}`)
	rig.WantWords(t, live.Await(store.PhasePaused, "Forbidden").Message, s.policy(), "requirePlan")
	rig.Must(t, viaREST(s, sreOne, resume))
	s.holdsAt(map[string]int{"web:v1": 3, "web:v2": 1})
	rig.Must(t, viaREST(s, dev, request{op: "resize", name: "live", batches: gated}))
	live.AwaitGate(1)
}
