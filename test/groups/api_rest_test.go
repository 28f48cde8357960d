package groups

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAGroupIsStartedResizedApprovedAndUndoneOverREST(t *testing.T) {
	s := newAPISite(t, "api", "web", "same")
	members := "members: [" + strings.Join([]string{
		member("Deployment", "api", "v2"), member("Deployment", "web", "v2"), member("Deployment", "same", "v1"),
	}, ", ") + "]"
	request := []string{members, apiFirst, "reason: for the sale", "labels: {ticket: OPS-12}", "name: release"}

	preview := s.viewIn(s.post(s.admin, "rolloutgroups?dryRun=true", request...), http.StatusCreated)
	s.wantEqual(preview.Members[1].PreviousImages["app"], "web:v1")
	s.wantEqual(*preview.Members[1].Changes[0].To, "web:v2")
	s.wantEqual(preview.Batches[0].TargetReplicas, int32(1))
	s.wantNothingStored()

	created := s.viewIn(s.post(s.operator, "rolloutgroups", request...), http.StatusCreated)
	s.wantEqual(created.CreationReason+" "+created.Labels["ticket"], "for the sale OPS-12")
	atGate := s.waitFor("release", store.PhasePaused)
	s.wantEqual(atGate.Batches[0].ApprovalsNeeded, int32(1))
	s.wantEqual(s.viewIn(s.post(s.operator, "rolloutgroups", request...), http.StatusOK).Repeated, true)
	rig.WantRefused(t, s.post(s.operator, "rolloutgroups", members, "name: release"), http.StatusConflict, "name:")

	const longer = `batches: [{members: {api: 1}, pause: true}, {members: {api: 100%, web: "2"}, pause: true}]`
	const batches = "rolloutgroups/release/batches"
	rig.WantRefused(t, s.send(s.operator, http.MethodPut, batches, `batches: [{members: {api: 2}}]`),
		http.StatusConflict, "batches[0] has started")
	outdated := s.operator.Do(http.MethodPut, s.root+batches, longer,
		"Content-Type", "application/yaml", "If-Match", created.ResourceVersion)
	rig.WantRefused(t, outdated, http.StatusConflict, "has changed since")
	resized := s.viewIn(s.send(s.operator, http.MethodPut, batches, longer), http.StatusOK)
	rig.WantWords(t, planOf(resized), "[api:1] 1, [api:100% web:2] 6, [api:100% same:100% web:100%]")
	s.wantEqual(fmt.Sprint(resized.History[len(resized.History)-1].Resize.After[1].Members), "map[api:100% web:2]")

	s.post(s.operator, "rolloutgroups/release/resume", "batch: 0").Want(t, http.StatusOK)
	s.wantEqual(s.waitFor("release", store.PhasePaused).CurrentBatch, int32(1))
	s.awaitImages(images{"api:v2": 4, "web:v2": 2, "web:v1": 2, "same:v1": 4})
	rig.WantRefused(t, s.post(s.operator, "rolloutgroups/release/undo"), http.StatusConflict, "abort it instead")
	s.post(s.operator, "rolloutgroups/release/promote").Want(t, http.StatusOK)
	s.waitFor("release", store.PhaseSucceeded)

	undo := s.viewIn(s.post(s.operator, "rolloutgroups/release/undo"), http.StatusCreated)
	s.wantEqual(undo.UndoOf+" "+planOf(undo), "release [web:100%] 4, [api:100%] 8")
	s.waitFor(undo.Name, store.PhaseSucceeded)
	s.awaitImages(images{"api:v1": 4, "web:v1": 4, "same:v1": 4})
	s.wantEqual(s.viewIn(s.post(s.operator, "rolloutgroups/release/undo"), http.StatusOK).Name, undo.Name)
	s.awaitAudit("operation=undoRolloutGroup", "name=release", "undo="+undo.Name, "allowed=true")

	s.send(s.operator, http.MethodDelete, "rolloutgroups/release").Want(t, http.StatusOK)
	awaitRead(s, s.admin, "rolloutgroups", "1", func(p store.Page[store.RolloutGroup]) string {
		return fmt.Sprint(p.Total)
	})
}

func TestAKeyMakesOneGroupOfAllMembersAtOnce(t *testing.T) {
	s := newAPISite(t, "api", "web")
	create := func(members string) rig.Reply {
		return s.operator.Do(http.MethodPost, s.root+"rolloutgroups", members,
			"Content-Type", "application/yaml", "Idempotency-Key", "build 7")
	}
	first := s.viewIn(create(toV2("api", "web")), http.StatusCreated)
	s.wantEqual(planOf(first), "[api:100% web:100%] 8")
	s.wantEqual(s.viewIn(create(toV2("api", "web")), http.StatusOK).UID, first.UID)
	rig.WantRefused(t, create(toV2("api")), http.StatusConflict, "Idempotency-Key", first.Name)
}

func TestGroupsReadTheSameWithAndWithoutRedis(t *testing.T) {
	s := newAPISite(t, "api", "web", "alone")
	s.admin.Start(t, s.namespace, `{name: alone, target: {kind: Deployment, name: alone}, restart: true}`)
	s.create(s.operator, toV2("api", "web"), apiFirst)
	s.waitFor("release", store.PhasePaused)
	s.post(s.operator, "rolloutgroups/release/pause").Want(t, http.StatusOK)

	total := func(p store.Page[struct{}]) string { return fmt.Sprint(p.Total) }
	records := func(p store.Page[store.HistoryRecord]) (text string) {
		for _, r := range p.Items {
			text += fmt.Sprintf("%s of %s by %s: %s %s; ", r.Action, r.Group, r.Actor, r.Target.Name, r.Images["app"])
		}
		return text
	}
	for _, c := range s.readers() {
		awaitRead(s, c, "rolloutgroups/release",
			"AwaitingApproval 1/8, api AwaitingApproval 1/4, web WaitingForGroup 0/4", standing)
		awaitRead(s, c, "rolloutgroups?phase=Paused", "1", total)
		awaitRead(s, c, "rolloutgroups?phase=Rolling", "0", total)
		awaitRead(s, c, "rollouts", "3", total)
		awaitRead(s, c, "rollouts?group=release", "2", total)
		awaitRead(s, c, "rollouts?group=release&phase=Paused", "1", total)
		awaitRead(s, c, "rollouts?group=other", "0", total)
		awaitRead(s, c, "history?actor=otto",
			"pause of release by otto: api api:v2; create of release by otto: api api:v2; ", records)
		awaitRead(s, c, "history?action=create&target=web", "create of release by otto: web web:v2; ", records)
		s.wantFields(c.Do(http.MethodGet, s.root+"rollouts?group=A%20b", nil), "group")
	}
}

func TestStreamsFollowAGroupToItsDeletion(t *testing.T) {
	s := newAPISite(t, "api", "web")
	var streams []*rig.Stream
	for _, c := range s.readers() {
		events := c.Follow(t, s.root+"events?kind=RolloutGroup")
		events.Until("Synced")
		socket := c.Subscribe(t, s.inNamespace(`subscription {rolloutGroupChanged(NS) {
			deleted phase members {name atFault failingReplicas}}}`))
		socket.Until("null")
		streams = append(streams, events, socket)
	}
	members := "members: [" + member("Deployment", "api", "v2") + ", " + member("Deployment", "web", "crash-loop") + "]"
	s.create(s.operator, members, `batches: [{members: {api: 1}, pause: true}, {members: {web: 1}}]`)
	s.waitFor("release", store.PhasePaused)
	s.post(s.operator, "rolloutgroups/release/resume").Want(t, http.StatusOK)
	// No write of the group tells of a pod that crashes.
	for _, stream := range streams {
		stream.Until(`"failingReplicas":1`)
	}
	s.send(s.operator, http.MethodDelete, "rolloutgroups/release").Want(t, http.StatusOK)
	for i := 0; i < len(streams); i += 2 {
		streams[i].Until("Deleted", `"kind":"RolloutGroup"`, `"name":"release"`)
		streams[i+1].Until(`"deleted":true`)
	}
	s.awaitImages(images{"api:v1": 4, "web:v1": 4})
}

func TestTheAPIKeepsOthersOffAGroupsMembers(t *testing.T) {
	s := newAPISite(t, "api", "web", "free")
	s.create(s.operator, toV2("api", "web"), apiFirst)
	// This comes before the members' Rollouts may exist.
	rig.WantRefused(t, s.post(s.admin, "rollouts", "target: {kind: Deployment, name: web}", "restart: true"),
		http.StatusConflict, "rollout group release")
	rig.WantRefused(t, s.post(s.admin, "rolloutgroups", toV2("free", "web")),
		http.StatusConflict, "members[1] (web)", "rollout group release")

	s.waitFor("release", store.PhasePaused)
	web := "rollouts/" + s.member("web").Name
	awaitRead(s, s.admin, web, "release", func(r store.Rollout) string { return r.Group })
	for _, reply := range []rig.Reply{
		s.post(s.admin, web+"/pause"),
		s.post(s.admin, web+"/resume"),
		s.post(s.admin, web+"/promote"),
		s.post(s.admin, web+"/retry"),
		s.send(s.admin, http.MethodPut, web+"/batches", "batches: [{replicas: 2}]"),
		s.send(s.admin, http.MethodDelete, web),
	} {
		rig.WantRefused(t, reply, http.StatusConflict, "member of rollout group release")
	}
	s.post(s.operator, web+"/abort", "reason: errors").Want(t, http.StatusOK)
	rig.WantWords(t, s.waitFor("release", store.PhaseRolledBack).Message, "otto")
	s.awaitAudit("operation=abortRollout", "group=release", "reason=errors")
	s.awaitImages(images{"api:v1": 4, "web:v1": 4, "free:v1": 4})
}

func TestAHotfixOfAMemberEndsItsGroupAndOutlastsTheUndo(t *testing.T) {
	s := newAPISite(t, "api", "web")
	s.create(s.operator, toV2("api", "web"), apiFirst)
	s.waitFor("release", store.PhasePaused)
	s.operator.Start(
		t,
		s.namespace,
		`{target: {kind: Deployment, name: web}, images: {app: "web:v3"}, supersede: true}`,
	)
	s.awaitImages(images{"api:v1": 4, "web:v3": 4})
	awaitRead(s, s.admin, "rolloutgroups/release", "true false true", func(g store.RolloutGroup) string {
		return fmt.Sprint(g.Phase.Ended(), g.Members[0].AtFault, g.Members[1].AtFault)
	})
	undo := s.viewIn(s.post(s.operator, "rolloutgroups/release/undo"), http.StatusCreated)
	s.wantEqual(len(undo.Members), 1)
	s.waitFor(undo.Name, store.PhaseSucceeded)
	s.awaitImages(images{"api:v1": 4, "web:v3": 4})
}

func TestTheExamplesOfTheOpenAPIDocumentAreAccepted(t *testing.T) {
	s := newAPISite(t, "search", "indexer")
	type operation struct {
		RequestBody struct {
			Content map[string]struct {
				Examples map[string]struct{ Value json.RawMessage }
			}
		}
	}
	var document struct {
		Paths map[string]map[string]operation
	}
	s.admin.Do(http.MethodGet, "/openapi.json", nil).Decode(t, &document)
	sendExample := func(method, route string) rig.Reply {
		described := document.Paths["/api/v1/namespaces/{namespace}/"+route][strings.ToLower(method)]
		examples := described.RequestBody.Content["application/json"].Examples
		first := examples[slices.Min(slices.Collect(maps.Keys(examples)))].Value
		return s.operator.Do(method, s.root+strings.Replace(route, "{name}", "search-v2", 1), string(first))
	}
	sendExample(http.MethodPost, "rolloutgroups").Want(t, http.StatusCreated)
	sendExample(http.MethodPut, "rolloutgroups/{name}/batches").Want(t, http.StatusOK)
	s.post(s.operator, "rolloutgroups/search-v2/promote").Want(t, http.StatusOK)
	s.waitFor("search-v2", store.PhaseSucceeded)
	undo := s.viewIn(sendExample(http.MethodPost, "rolloutgroups/{name}/undo"), http.StatusCreated)
	s.wantEqual(undo.CreationReason, "Searches fail")
}
