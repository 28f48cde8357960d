package rollouts

import (
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAnUndoIsARepeatOnlyWhileItStands(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	first := s.start("web:v2", `[]`)
	s.succeeds(first, "web:v2")
	undo := func(query string, status int) *store.Rollout {
		t.Helper()
		view := first.Try("undo"+query).View(t, status)
		if repeat := status == http.StatusOK; view.Repeated != repeat {
			t.Errorf("status %d came with repeated: %t", status, view.Repeated)
		}
		return view
	}
	finish := func(view *store.Rollout) {
		s.api.Rollout(t, s.namespace, view.Name).Await(store.PhaseSucceeded, "Completed")
	}

	finish(undo("", http.StatusCreated))
	s.awaitPods(2, 0)
	again := s.post("", "images: {app: web:v2}\nbatches: [{replicas: 1, pause: true}]").View(t, http.StatusCreated)
	rig.WantRefused(t, first.Try("undo"), http.StatusConflict, again.Name)
	s.api.Rollout(t, s.namespace, again.Name).Do("promote")
	finish(again)

	undo(dryRun, http.StatusCreated)
	second := undo("", http.StatusCreated)
	finish(second)
	s.awaitPods(2, 0)
	for _, query := range []string{"", dryRun} {
		if repeat := undo(query, http.StatusOK); repeat.UID != second.UID {
			t.Errorf("the repeat returned %s, not %s", repeat.Name, second.Name)
		}
	}
	reply := s.api.GraphQL(`mutation($in: String!) { undoRollout(namespace: $in, name: "r") { repeated } }`,
		map[string]any{"in": s.namespace})
	rig.WantWords(t, string(reply.Body), `"repeated":true`)
	if s.api.Rollout(t, s.namespace, second.Name).Get().Repeated {
		t.Error("a read is marked as a repeat")
	}
}

func TestAnUndoIsNoRepeatOnceAnotherRolloutIsStored(t *testing.T) {
	s := ownSite(t)
	s.deployment("web:v1", 1)
	first := s.start("web:v2", `[]`)
	s.succeeds(first, "web:v2")
	undo := first.Try("undo").View(t, http.StatusCreated)
	s.api.Rollout(t, s.namespace, undo.Name).Await(store.PhaseSucceeded, "Completed")

	// Without a controller the next rollout never takes its target, which keeps the undo's template.
	s.server.Kill()
	api, err := s.Run("api")
	rig.Must(t, err)
	s.api = api.As(s.Token("ci", "*=admin"))
	again := s.post("", "images: {app: web:v2}").View(t, http.StatusCreated)
	rig.WantRefused(t, s.api.Rollout(t, s.namespace, "r").Try("undo"), http.StatusConflict, again.Name)
}
