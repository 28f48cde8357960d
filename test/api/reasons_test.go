package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAPolicysRulesAndReceiversAreInBothTransports(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const (
		freezes = `freezes: [{name: "weekend", schedule: "0 18 * * FRI", duration: "62h", timeZone: "Europe/Berlin"},
			{name: "sale", from: "2027-11-26T00:00:00Z", until: "2027-11-30T00:00:00Z"}]`
		notify = `notify: [{secretRef: {name: "chat"}, format: "slack", events: ["Failed"]}]`
		spec   = `{selector: {}, plan: {batches: [{replicas: 1, pause: true}]}, ` + notify + `,
			rules: {requirePlan: true, approvers: {groups: ["sre"], notCreator: true}, ` + freezes + `}}`
		shown = `{` + notify + `, rules: {requirePlan: true, allowPromote: false,
			approvers: {groups: [sre], count: 1, notCreator: true}, ` + freezes + `}}`
		selection = `{notify {secretRef {name} format events} rules {requirePlan allowPromote
			approvers {groups count notCreator} freezes {name schedule duration timeZone from until}}}`
	)
	var want, overREST store.RolloutPolicy
	text, err := json.Marshal(fromYAML(t, shown))
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(text, &want))

	path := "/api/v1/namespaces/" + s.namespace + "/rolloutpolicies/p"
	reply := s.admin.Do(http.MethodPut, path+"?dryRun=true", fromYAML(t, spec))
	reply.Want(t, http.StatusCreated)
	reply.Decode(t, &overREST)
	var data struct{ PutRolloutPolicy store.RolloutPolicy }
	mutation := fmt.Sprintf(`mutation {putRolloutPolicy(namespace: %q, name: "p", spec: %s) %s}`,
		s.namespace, spec, selection)
	query(t, s.admin, mutation, nil, &data)
	for _, got := range []store.RolloutPolicy{overREST, data.PutRolloutPolicy} {
		if diff := cmp.Diff(want.Rules, got.Rules) + cmp.Diff(want.Notify, got.Notify); diff != "" {
			t.Error(diff)
		}
	}

	var stored map[string]any
	s.admin.Do(http.MethodGet, path+"/spec", nil).Decode(t, &stored)
	s.admin.Do(http.MethodPut, path, stored).Want(t, http.StatusOK)
	if got := s.stored(); len(got) != 1 || got[0] != "RolloutPolicy/p@1" {
		t.Errorf("a PUT of its own spec leaves %q", got)
	}
	rig.WantWords(t, s.cli(0, "requirePlan,allowPromote=false,approvers,freezes", "policy status p"),
		"a gate needs 1 approval from sre, not the creator's", `62h from "0 18 * * FRI" in Europe/Berlin`,
		"until 2027-11-30T00:00:00Z", "Failed, as slack, to the address in Secret chat")
}

func TestGraphQLRecordsReasonsAndLabels(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const selection = `{creationReason labels {key value} history {action reason resize {after {replicas}}}}`
	send := func(field, arguments string) string {
		var data json.RawMessage
		query(t, s.admin, fmt.Sprintf("mutation {%s(%s) %s}", field, arguments, selection), nil, &data)
		return string(data)
	}
	ref := fmt.Sprintf(`namespace: %q, name: "r", `, s.namespace)
	created := send("createRollout", `input: {`+ref+`target: {kind: Deployment, name: "web"}, restart: true,
		batches: [{replicas: 1, pause: true}], reason: "leak", labels: [{key: "ticket", value: "T-1"}]}`)
	rig.WantWords(t, created, `"creationReason":"leak","labels":[{"key":"ticket","value":"T-1"}]`)
	r := s.admin.Rollout(t, s.namespace, "r")
	r.AwaitGate(0)

	resized := send("resizeBatches", ref+`batches: [{replicas: 1, pause: true}, {replicas: 2}], reason: "care"`)
	rig.WantWords(t, resized, `"reason":"care","resize":{"after":[{"replicas":1},{"replicas":2},{"replicas":"100%"}]}`)
	for _, action := range []string{"pause", "resume", "promote", "abort"} {
		reply := send(action+"Rollout", ref+`reason: "because", dryRun: true`)
		rig.WantWords(t, reply, `{"action":"`+action+`","reason":"because"`)
	}
	rig.WantWords(t, send("deleteRollout", ref+`reason: "typo", dryRun: true`), `"reason":"typo"`)

	r.Do("promote")
	r.Await(store.PhaseSucceeded, v1alpha1.ReasonCompleted)
	undone := send("undoRollout", ref+`plan: {reason: "worse", labels: [{key: "ticket", value: "T-2"}]}`)
	rig.WantWords(t, undone, `"creationReason":"worse","labels":[{"key":"ticket","value":"T-2"}]`)
}

func TestADeleteTakesItsReasonFromTheBodyOrTheQuery(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.ApplyPolicy(t, s.namespace, "p", `{selector: {}, rules: {allowPromote: false}}`)
	s.admin.Start(t, s.namespace, gated).AwaitGate(0)
	path := s.path + "/r?dryRun=true"

	rule := fmt.Sprintf(`"policy":"%s/p","rule":"keepRecords"`, s.namespace)
	rig.WantWords(t, s.admin.Do(http.MethodDelete, path, nil).String(), "403", rule)
	mutation := fmt.Sprintf(`mutation {deleteRollout(namespace: %q, name: "r", dryRun: true%%s) {name}}`, s.namespace)
	rig.WantWords(t, s.admin.GraphQL(fmt.Sprintf(mutation, ""), nil).String(), "FORBIDDEN", rule)
	query(t, s.admin, fmt.Sprintf(mutation, `, reason: "typo", override: true`), nil, new(any))

	for parameters, body := range map[string]any{
		"":                           `{"reason": "typo", "override": true}`,
		"&reason=typo&override=true": nil,
		"&override=true":             `{"reason": "typo"}`,
	} {
		history := s.admin.Do(http.MethodDelete, path+parameters, body).View(t, http.StatusOK).History
		text, err := json.Marshal(history)
		rig.Must(t, err)
		rig.WantWords(t, string(text), `"reason":"typo"`, rule)
	}
	wantFields(t, "two reasons", s.admin.Do(http.MethodDelete, path+"&reason=a", `{"reason": "b"}`), "reason")
	wantFields(t, "dryRun in the body", s.admin.Do(http.MethodDelete, s.path+"/r", `{"dryRun": ["All"]}`), "dryRun")
}

// asOperator returns the flag that makes a command another person's.
func (s *site) asOperator(name string) string {
	return " --token " + s.Token(name, s.namespace+"=operator")
}

func TestTheCLIUnderRules(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const rules = `{selector: {}, rules: {approvers: {count: 2}, freezes: [%s]}}`
	s.ApplyPolicy(t, s.namespace, "p", fmt.Sprintf(rules, ""))
	policy := s.namespace + "/p"

	s.cli(1, `--label "ticket"`, "rollout start deployment/web --image app=web:v2 --label ticket")
	s.cli(0, "waits for approval", "rollout start deployment/web --name r --image app=web:v2 --batches 1:pause,100% "+
		"--reason 'the sale' --label ticket=T-1 --label commit=a=b --until gate")
	s.cli(1, "FORBIDDEN", "rollout promote r")
	s.cli(0, "approval by 1 more", "rollout resume r --reason 'looks fine' --until gate"+s.asOperator("bo"))
	rig.WantWords(t, s.cli(0, "Waiting, approved by bo, needs 1 approval", "rollout status r"),
		"Label: commit=a=b", "Rules of "+policy+": a gate needs 2 approvals",
		`create by ci: "the sale"`, `approve by bo: batch 0; "looks fine"`)

	until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	s.ApplyPolicy(
		t,
		s.namespace,
		"p",
		fmt.Sprintf(rules, `{name: sale, from: "2020-01-01T00:00:00Z", until: "`+until+`"}`),
	)
	r := s.admin.Rollout(t, s.namespace, "r")
	r.Until("the rollout has the freeze", func(view *store.Rollout) bool { return len(view.Rules) == 2 })
	s.cli(0, "approved by bo and cy", "rollout resume r"+s.asOperator("cy"))
	r.Await(store.PhasePaused, v1alpha1.ReasonFrozen)
	s.cli(0, "Freeze: sale of "+policy+", until "+until, "rollout status r")
	s.cli(5, "goes on", "rollout status r --until gate --timeout 1s")

	s.cli(1, "INVALID: reason", "rollout resume r --override")
	s.cli(0, "Succeeded", "rollout resume r --override --reason outage --watch")
	overrides := s.cli(0, "overrides freeze sale of "+policy+`; "outage"`, "history --overrides-only")
	if lines := strings.Count(overrides, "\n"); lines != 2 {
		t.Errorf("want a heading and one override, got:\n%s", overrides)
	}
	rig.WantWords(t, s.cli(0, "Label: ticket=T-2", "rollout undo r --dry-run --batches 1:pause,100% "+
		"--label ticket=T-2 --override --reason worse"), `"worse"`)
	s.cli(1, "keepRecords", "rollout delete r")
	s.cli(0, "Succeeded", "rollout delete r --override --reason tidy")
}

func TestAWatchEndsWhenARuleForbidsThePlan(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := s.admin.Start(t, s.namespace, gated)
	r.AwaitGate(0)
	const plan = `{"batches": [{"replicas": 1, "pause": true}, {"replicas": 2, "pause": true}, {"replicas": "100%"}]}`
	s.ApplyPolicy(t, s.namespace, "p", `{selector: {}, rules: {requirePlan: true}, plan: `+plan+`}`)
	r.Until("the rollout has the rule", func(view *store.Rollout) bool { return len(view.Rules) == 1 })
	// This leaves it as a resize would that had got past the webhook: with a plan that is looser than the accepted one.
	_, err := s.Kubectl("patch", "rollout.tidegate.dev", "r", "--namespace", s.namespace, "--subresource=status",
		"--type=merge", "-p", `{"status": {"acceptedPlan": `+plan+`}}`)
	rig.Must(t, err)
	s.cli(4, "breaks a rule", "rollout status r --watch --timeout 60s")
	s.cli(0, `1:pause,100% -> 1:pause,2:pause,100%; "mended"`,
		"rollout resize r --batches 1:pause,2:pause,100% --reason mended")
}

func TestOtherPeoplesTextCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const steering = "\x1b\u009b\u202e\r"
	s.admin.Start(t, s.namespace, gated).AwaitGate(0)
	command := v1alpha1.Command{Action: v1alpha1.ActionPause, Actor: "eve" + steering, Reason: "why" + steering}
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"commands": []any{command}}})
	rig.Must(t, err)
	_, err = s.Kubectl(
		"patch",
		"rollout.tidegate.dev",
		"r",
		"--namespace",
		s.namespace,
		"--type=merge",
		"-p",
		string(patch),
	)
	rig.Must(t, err)
	s.admin.Rollout(t, s.namespace, "r").Until("the pause is in the history", func(view *store.Rollout) bool {
		return view.History[len(view.History)-1].Action == "pause"
	})
	for _, args := range []string{
		"history", "history -o json", "rollout status r", "rollout status r -o json --until gate",
	} {
		if output := s.cli(0, "eve", args); strings.ContainsAny(output, steering) || !strings.Contains(output, "why") {
			t.Errorf("%s prints %q", args, output)
		}
	}
}

func TestAViewerSeesTheirGroupsAndTheirTokensID(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	binary, err := rig.Binary()
	rig.Must(t, err)
	output, err := exec.Command(binary, "token", "--jwt-secret-file", r.SecretFile, "--subject", "ada",
		"--grant", "shop=viewer", "--group", "sre").Output()
	rig.Must(t, err)
	token := strings.TrimSpace(string(output))
	want := fmt.Sprintf(`"groups":["sre"],"tokenId":%q`, auth.TokenID(token))
	rig.WantWords(t, server.As(token).Do(http.MethodGet, "/api/v1/viewer", nil).String(), want)
	rig.WantWords(t, server.As(token).GraphQL(`{viewer {groups tokenId}}`, nil).String(), want)
}
