package groups

import (
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAGroupIsSteeredOverGraphQL(t *testing.T) {
	s := newAPISite(t, "api", "web")
	const members = `members: [
		{name: "api", target: {kind: Deployment, name: "api"}, images: [{container: "app", image: "api:v2"}]},
		{name: "web", target: {kind: Deployment, name: "web"}, restart: true}]`
	const canary = `{members: [{member: "api", replicas: 1}], pause: true}`
	const twice = `{members: [{member: "api", replicas: 1}, {member: "api", replicas: 2}]}`
	const release = `NS, name: "release"`

	refused := s.admin.GraphQL(s.inNamespace(
		`mutation {createRolloutGroup(input: {NS, `+members+`, batches: [`+canary+`, `+twice+`]}) {name}}`), nil)
	rig.WantWords(t, refused.String(), "INVALID", `"path":"batches[1].members"`, "listed twice")
	s.wantNothingStored()

	created := s.graphQL(`mutation {createRolloutGroup(input: {` + release + `, ` + members + `, batches: [` + canary +
		`], labels: [{key: "ticket", value: "OPS-12"}]}) {labels {value} undoOf members {rollout images {image}}}}`)
	rig.WantWords(t, created, `"value":"OPS-12"`, `"undoOf":null`, `{"rollout":null,"images":[{"image":"api:v2"}]}`)
	s.awaitAudit("transport=graphql", "operation=createRolloutGroup", "name=release", "allowed=true")

	atGate := s.graphQL(`{rolloutGroup(` + release + `, waitFor: [Paused]) {batches {gate members {member replicas}}}}`)
	rig.WantWords(t, atGate, `{"gate":"Approval","members":[{"member":"api","replicas":1}]}`)
	resized := s.graphQL(`mutation {resizeGroupBatches(` + release + `, batches: [` + canary +
		`, {members: [{member: "web", replicas: "50%"}]}]) {history {resize {after {members {member replicas}}}}}}`)
	rig.WantWords(t, resized, `[{"member":"web","replicas":"50%"}]`)
	s.graphQL(`mutation {resumeRolloutGroup(` + release + `, batch: 0, reason: "fine") {phase}}`)
	rig.WantWords(t, s.graphQL(`{rolloutGroup(`+release+`, waitFor: [Succeeded]) {phase}}`), "Succeeded")

	const lists = `{rolloutGroups(NS, phase: Succeeded) {totalCount} rollouts(NS, group: "release") {nodes {group}}
		history(NS, action: ["approve"]) {nodes {group reason}}}`
	s.wantEqual(s.graphQL(lists), `{"rolloutGroups":{"totalCount":1},`+
		`"rollouts":{"nodes":[{"group":"release"},{"group":"release"}]},`+
		`"history":{"nodes":[{"group":"release","reason":"fine"}]}}`)

	undo := s.graphQL(`mutation {undoRolloutGroup(` + release + `, plan: {name: "back", imagesOnly: true, batches: [` +
		canary + `]}) {undoOf members {imagesOnly images {image}}}}`)
	rig.WantWords(t, undo, `"undoOf":"release"`, `{"imagesOnly":true,"images":[{"image":"api:v1"}]}`)
	s.graphQL(`mutation {abortRolloutGroup(NS, name: "back") {phase}}`)
	rig.WantWords(t, s.graphQL(`{rolloutGroup(NS, name: "back", waitFor: [RolledBack]) {phase}}`), "RolledBack")
}
