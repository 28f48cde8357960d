package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// These tests have no route, so no rollout with traffic starts in them.

const (
	webRoute   = `traffic: {httpRoute: "web", service: "web"}, `
	canaryPlan = `plan: {traffic: {httpRoute: "{{target}}", service: "{{target}}"}, batches: [
		{replicas: 1, weight: 0, match: [{headers: [{name: "x-canary", value: "1"}]}], pause: true},
		{replicas: "50%", weight: 5, bakeSeconds: 60}]}`
)

func TestAPlansTrafficIsTheSameHoweverItIsWrittenAndRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const spec = `{selector: {}, ` + canaryPlan + `}`
	s.putPolicy("rest", spec)
	s.cli(0, "Traffic: HTTPRoute {{target}}, Service {{target}}, drain 10s",
		"policy apply cli -f "+save(t, "policy.yaml", []byte(spec)))
	const put = `mutation {putRolloutPolicy(namespace: %q, name: "graphql", spec: %s) {name}}`
	query(t, s.admin, fmt.Sprintf(put, s.namespace, spec), nil, &struct{}{})

	const get = `{rolloutPolicy(namespace: %q, name: %q) {plan {traffic {httpRoute grpcRoute service drainSeconds}
		batches {weight match {headers {name value type}}}}}}`
	for _, name := range []string{"rest", "cli", "graphql"} {
		var overREST store.RolloutPolicy
		rig.Eventually(t, "policy "+name, func() error {
			reply := s.admin.Do(http.MethodGet, s.at("rolloutpolicies/"+name), nil)
			if reply.Status != http.StatusOK {
				return fmt.Errorf("the reply is %s", reply)
			}
			reply.Decode(t, &overREST)
			return nil
		})
		var overGraphQL struct{ RolloutPolicy store.RolloutPolicy }
		query(t, s.admin, fmt.Sprintf(get, s.namespace, name), nil, &overGraphQL)
		for _, plan := range []store.RolloutPlan{overREST.Plan, overGraphQL.RolloutPolicy.Plan} {
			rig.WantEqual(
				t,
				&store.Traffic{HTTPRoute: "{{target}}", Service: "{{target}}", DrainSeconds: 10},
				plan.Traffic,
			)
			rig.WantEqual(t, []*int32{new(int32(0)), new(int32(5)), nil},
				[]*int32{plan.Batches[0].Weight, plan.Batches[1].Weight, plan.Batches[2].Weight})
			rig.WantEqual(t, []store.RequestMatch{{Headers: []store.HeaderMatch{{Name: "x-canary", Value: "1"}}}},
				plan.Batches[0].Match)
		}
		s.cli(0, "1:pause:weight=0%:header=x-canary=1,50%:60s:weight=5%,100%", "policy get "+name)
	}
}

func TestBadTrafficIsRefusedByPath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	matching := func(match string) string { return webRoute + `batches: [{replicas: 1, match: [` + match + `]}]` }
	const header = `{name: "a b", value: "c"}`
	for _, c := range []struct{ fields, want string }{
		{`traffic: {service: "web"}`, "traffic"},
		{`traffic: {httpRoute: "web"}`, "traffic.service"},
		{`traffic: {route: "web"}`, "traffic.route"},
		{`traffic: {grpcRoute: "{{name}}", service: "web"}`, "traffic.grpcRoute"},
		{`traffic: {httpRoute: "web", service: "web", drainSeconds: 0}`, "traffic.drainSeconds"},
		{`batches: [{replicas: 1, weight: 0}]`, "batches[0]"},
		{webRoute + `batches: [{replicas: 1, weight: 101}]`, "batches[0].weight"},
		{webRoute + `batches: [{replicas: 1, weight: 5}, {replicas: 2, weight: 4}]`, "batches[1].weight"},
		{matching(`{headers: []}`), "batches[0].match[0].headers"},
		{matching(`{headers: [` + header + `]}`), "batches[0].match[0].headers[0].name"},
		{matching(`{headers: [{name: "a", value: "b", type: Prefix}]}`), "batches[0].match[0].headers[0].type"},
		// Of a list that is too long, no item is judged.
		{matching(strings.Repeat(`{headers: [`+header+`]},`, 5)), "batches[0].match"},
		{matching(`{headers: [` + strings.Repeat(header+",", 5) + `]}`), "batches[0].match[0].headers"},
	} {
		rollout := `target: {kind: Deployment, name: "web"}, restart: true, ` + c.fields
		wantFields(t, "REST "+rollout, s.admin.Do(http.MethodPost, s.path, fromYAML(t, "{"+rollout+"}")), c.want)

		create := fmt.Sprintf("mutation {createRollout(input: {namespace: %q, %s}) {name}}", s.namespace, rollout)
		wantFields(t, create, s.admin.GraphQL(create, nil), c.want)

		policy := fromYAML(t, "{selector: {}, plan: {"+c.fields+"}}")
		wantFields(t, "plan "+c.fields, s.admin.Do(http.MethodPut, s.at("rolloutpolicies/p"), policy), "plan."+c.want)
	}
	s.cli(1, "traffic.service", "rollout restart deployment/web --http-route web")
	s.cli(1, "is only for a Deployment", "rollout restart statefulset/web --grpc-route web --service web")
	s.cli(1, "weight and match need traffic", "rollout restart deployment/web --batches 1:header=x-canary=1")
	s.wantNothingStored()
}

func TestARolloutWithoutTrafficHasNoWeightAndTakesNone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.admin.Do(http.MethodPost, s.path, gated).Want(t, http.StatusCreated)
	s.admin.Rollout(t, s.namespace, "r").AwaitGate(0)
	const get = `{rollout(namespace: %q, name: "r") {traffic {service} weight matching
		batches {weight match {headers {name}}}}}`
	const batch = `{"weight":null,"match":[]}`
	rig.WantWords(t, s.admin.GraphQL(fmt.Sprintf(get, s.namespace), nil).String(),
		`{"traffic":null,"weight":null,"matching":false,"batches":[`+batch+`,`+batch+`]}`)
	s.cli(1, "batches[1]: Forbidden: weight and match need traffic", "rollout resize r --batches 1:pause,2:weight=50")
}

func TestARequiredPlanHoldsRolloutsToItsTraffic(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.putPolicy("strict", `{selector: {}, rules: {requirePlan: true}, `+canaryPlan+`}`)
	const later = ",50%:weight=5:60s"
	for flags, want := range map[string]string{
		"--http-route idle --service web":               "traffic must name HTTPRoute web and Service web",
		"--grpc-route web --service web":                "traffic must name HTTPRoute web and Service web",
		"--http-route web --service web --drain 9s":     "traffic.drainSeconds must be at least 10",
		"--batches 1:weight=100:pause":                  "must include {replicas: 1, weight: 0, pause: true}",
		"--batches 1:pause" + later:                     "must include {replicas: 1, weight: 0, pause: true}",
		"--batches 1:weight=0:header=a=b:pause" + later: "only the plan's matches",
		"--batches 1:weight=0:pause,50%:weight=6:60s":   "must include {replicas: 50%, weight: 5, bakeSeconds: 60}",
	} {
		s.cli(1, want, "rollout restart deployment/web "+flags)
	}
	const group = `{"members": [{"name": "web", "target": {"kind": "Deployment", "name": "web"}, "restart": true}]}`
	wantRefusal(t, s.admin.Do(http.MethodPost, s.at("rolloutgroups"), group), "FORBIDDEN",
		"for member web, the plan shifts traffic, which a group's members cannot")
	rig.WantEqual(t, []string{"RolloutPolicy/strict@1"}, s.stored())
}

func TestAGroupsMemberTakesNoTrafficFromItsPolicy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.putPolicy("canary", `{selector: {}, rules: {approvers: {}}, `+canaryPlan+`}`)
	const group = `{"name": "g", "batches": [{"members": {"web": 1}, "pause": true}],
		"members": [{"name": "web", "target": {"kind": "Deployment", "name": "web"}, "restart": true}]}`
	s.admin.Do(http.MethodPost, s.at("rolloutgroups"), group).Want(t, http.StatusCreated)
	s.cli(0, "Paused", "group watch g --until gate")
	const fields = `jsonpath={.items[0].spec.group}/{.items[0].spec.traffic}/{.items[0].spec.batches[*].weight}`
	member, err := s.Kubectl("get", "rollouts.tidegate.dev", "--namespace", s.namespace, "-o", fields)
	rig.Must(t, err)
	rig.WantEqual(t, "g//", member)
}
