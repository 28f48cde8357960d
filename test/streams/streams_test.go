package streams

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAStreamOpensWithTheStateAndFollowsEachKind(t *testing.T) {
	eachReplica(t, func(t *testing.T, s *site, replica *rig.Client) {
		events := replica.Follow(t, s.path+"events")
		socket := replica.Subscribe(t, `subscription {standbyPoolChanged {name replicas deleted}}`)
		if first := events.Next(); first.Name != "Synced" {
			t.Fatalf("an empty namespace opens with %+v", first)
		}
		socket.Until(`{"standbyPoolChanged":null}`)

		s.api.Do(http.MethodPut, s.path+"standbypools/warm", pool).Want(t, http.StatusCreated)
		events.Until("StandbyPool", `"ready":1`)
		s.api.Do(http.MethodDelete, s.path+"standbypools/warm", nil).Want(t, http.StatusOK)
		events.Until("Deleted", fmt.Sprintf(`{"kind":"StandbyPool","namespace":%q,"name":"warm"}`, s.namespace))
		socket.Until(`{"name":"warm","replicas":1,"deleted":true}`)
		s.api.Do(http.MethodPut, s.path+"sidecarsets/agent",
			`{"selector": {"matchLabels": {"app": "web"}}, "containers": [{"name": "agent", "image": "agent:v1"}]}`)
		events.Until("SidecarSet", `"notInjectedPods":4`)

		r := s.api.Start(t, s.namespace, gated)
		progress := forwards{Stream: events}
		progress.until(t, func(view *store.Rollout) bool { return view.Reason == "AwaitingApproval" })
		replica.Follow(t, s.path+"events?kind=Rollout&name=r").Until("Rollout", "AwaitingApproval")
		if other := replica.Follow(t, s.path+"events?name=r2").Next(); other.Name != "Synced" {
			t.Errorf("a stream of another name opens with %+v", other)
		}
		r.Do("resume")
		progress.until(t, func(view *store.Rollout) bool { return view.Phase == store.PhaseSucceeded })
	})
}

func TestAStreamFollowsPolicies(t *testing.T) {
	eachReplica(t, func(t *testing.T, s *site, replica *rig.Client) {
		events := replica.Follow(t, s.path+"events?kind=RolloutPolicy")
		socket := replica.Subscribe(t, `subscription {rolloutPolicyChanged {name workloads deleted}}`)
		socket.Until(`{"rolloutPolicyChanged":null}`)

		s.api.Do(http.MethodPut, s.path+"rolloutpolicies/p", `{"selector": {}}`).Want(t, http.StatusCreated)
		events.Until("RolloutPolicy", `"workloads":1`)
		socket.Until(`{"name":"p","workloads":1,"deleted":false}`)
		s.api.Do(http.MethodDelete, s.path+"rolloutpolicies/p", nil).Want(t, http.StatusOK)
		events.Until("Deleted", fmt.Sprintf(`{"kind":"RolloutPolicy","namespace":%q,"name":"p"}`, s.namespace))
		socket.Until(`{"name":"p","workloads":1,"deleted":true}`)
	})
}

func TestAClientThatComesBackGetsWhatItMissed(t *testing.T) {
	eachReplica(t, func(t *testing.T, s *site, replica *rig.Client) {
		s.api.Do(http.MethodPut, s.path+"standbypools/warm", pool).Want(t, http.StatusCreated)
		last := s.api.Follow(t, s.path+"events").Until("StandbyPool", `"ready":1`)
		first := replica.Follow(t, s.path+"events", "Last-Event-ID", last.ID).Next()
		if first != (rig.Event{Name: "Synced", ID: last.ID, Data: `{"unchanged":true}`}) {
			t.Errorf("with nothing missed, it opens with %+v", first)
		}
		s.api.Do(http.MethodPut, s.path+"standbypools/warm/scale", `{"replicas": 2}`).Want(t, http.StatusOK)
		rig.WantWords(t, replica.Follow(t, s.path+"events", "Last-Event-ID", last.ID).Next().Data, `"replicas":2`)
	})
}

func TestAScriptCanWaitForAPhase(t *testing.T) {
	eachReplica(t, func(t *testing.T, s *site, replica *rig.Client) {
		r := s.api.Start(t, s.namespace, gated)
		wait := func(query string, want store.Phase) {
			t.Helper()
			if view := replica.Do(http.MethodGet, r.Path+"?"+query, nil).View(t, http.StatusOK); view.Phase != want {
				t.Errorf("%s gives %s: %s", query, view.Phase, view.Message)
			}
		}
		wait("waitFor=Paused,Succeeded&timeout=80s", store.PhasePaused)
		wait("waitFor=Succeeded&timeout=1", store.PhasePaused)
		// Neither the Paused from before the abort counts, nor does it wait on for a phase that cannot come.
		r.Do("abort")
		wait("waitFor=Paused,Succeeded&timeout=80s", store.PhaseRolledBack)
		refusals := map[string]string{
			"waitFor=Done":                "waitFor",
			"waitFor=":                    "waitFor",
			"waitFor=Paused&timeout=soon": "timeout",
			"waitFor=Paused&timeout=2h":   "1 hour",
		}
		for query, want := range refusals {
			rig.WantRefused(t, replica.Do(http.MethodGet, r.Path+"?"+query, nil), http.StatusUnprocessableEntity, want)
		}
		replica.Do(http.MethodGet, r.Path+"x?waitFor=Paused", nil).Want(t, http.StatusNotFound)
	})
}
