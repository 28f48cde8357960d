package signals

import (
	"fmt"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// startGroup gives the Deployment web and the StatefulSet db new images, and returns once the group has ended.
func (s *team) startGroup(name, webImage, dbImage, firstBatch string) (phaseAndMessage string) {
	s.t.Helper()
	manifest := fmt.Sprintf(`---
{apiVersion: tidegate.dev/v1alpha1, kind: RolloutGroup, metadata: {name: %s}, spec: {onFailure: Rollback,
  members: [{name: front, target: {kind: Deployment, name: web}, images: {app: %q}},
            {name: back, target: {kind: StatefulSet, name: db}, images: {app: %q}}],
  batches: [%s, {members: {front: 100%%, back: 100%%}}]}}`, name, webImage, dbImage, firstBatch)
	_, err := s.KubectlStdin(manifest, "create", "--namespace", s.namespace, "--filename", "-")
	rig.Must(s.t, err)
	s.kubectl("wait rolloutgroup/" + name + " --for=jsonpath={.status.finishedAt} --timeout=90s")
	return s.kubectl("get rolloutgroup/" + name + " --output jsonpath={.status.phase}:{.status.message}")
}

func TestAGroupsCheckIsRunForEachMemberOnlyIfItAsksAboutOne(t *testing.T) {
	t.Parallel()
	s := newWatchedTeam(t)
	s.create("Deployment", "web", "web:v1", 2)
	s.create("StatefulSet", "db", "web:v1", 2)
	batch := fmt.Sprintf(`{members: {front: 1, back: 1}, checks: [
    {name: canary, intervalSeconds: 1, failureThreshold: 1, timeoutSeconds: 60, prometheus: {max: 0,
      query: 'sum(errors{namespace="{{namespace}}", pod=~"{{target}}-.+", revision="{{newRevision}}"})'}},
    {name: smoke, timeoutSeconds: 60, http: {url: "%s/checks/{{namespace}}/{{rollout}}"}}]}`, hooks.URL)

	rig.WantWords(t, s.startGroup("bad", "web:v2", "web:v2-errors", batch),
		"RolledBack:", "Check canary", "member back: ", "1 is above max 0")
	rig.WantWords(t, s.startGroup("good", "web:v3", "web:v3", batch), "Succeeded:")

	calls := hooks.at("/checks/" + s.namespace + "/good").all()
	if len(calls) == 0 {
		t.Fatal("the HTTP check was not called")
	}
	for _, call := range calls {
		rig.WantWords(
			t,
			call.body,
			`"group":"good"`,
			`"kind":"RolloutGroup"`,
			`{"name":"front","target"`,
			`{"name":"back"`,
		)
	}
}

func TestTheReceiversOfEveryMembersPolicyAreToldOfTheGroupAlone(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	s.create("Deployment", "web", "web:v1", 1)
	s.create("StatefulSet", "db", "web:v1", 1)
	s.kubectl("label statefulset/db tier=data --overwrite")
	in := s.inbox("data")
	s.ApplyPolicy(t, s.namespace, "data",
		"{selector: {matchLabels: {tier: data}}, notify: [{secretRef: {name: data}, events: [Started, Succeeded]}]}")
	s.startGroup("release", "web:v2", "web:v2", "{members: {front: 1}}")

	messages := in.await(s, "release", "Started Succeeded")
	rig.WantWords(t, messages[1].body, `"kind":"RolloutGroup"`, `"back/app":"web:v2"`,
		`"url":"https://tidegate.example.com/groups/`+s.namespace+`/release"`)
	hooks.at("/server").await(s, "release", "Succeeded")
	if all := in.all(); len(all) != 2 {
		t.Errorf("there came %+v", all)
	}
}
