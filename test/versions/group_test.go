package versions

import (
	"net/http"

	"tidegate.dev/tidegate/test/internal/rig"
)

// groupAcrossClusters releases a Deployment of this cluster together with a placement, and aborts the next release.
func groupAcrossClusters(s *site) {
	member := s.onMember()
	s.CreateReady(s.t, s.deployment(2))
	s.placeWeb()
	release := func(name, image, command, phase string) {
		target := func(kind string) map[string]string { return map[string]string{"kind": kind, "name": "web"} }
		images := map[string]string{"app": image}
		s.api.Do(http.MethodPost, s.path("rolloutgroups"), map[string]any{
			"name": name,
			"members": []any{
				map[string]any{"name": "here", "target": target("Deployment"), "images": images},
				map[string]any{"name": "there", "target": target("Placement"), "images": images},
			},
			"batches": []any{
				map[string]any{"members": map[string]any{"here": 1}},
				map[string]any{"members": map[string]any{"there": "100%"}, "pause": true},
			},
		}).Want(s.t, http.StatusCreated)
		path := s.path("rolloutgroups/" + name)
		rig.WantWords(s.t, s.api.Do(http.MethodGet, path+"?waitFor=Paused", nil).String(), `"AwaitingApproval"`)
		member.awaitServing("app", map[string]int{admitted(image): 2})
		s.api.Do(http.MethodPost, path+"/"+command, nil).Want(s.t, http.StatusOK)
		kubectl(s.t, s.Rig, "wait", "rolloutgroup/"+name, "-n", s.namespace, "--timeout=90s",
			"--for=jsonpath={.status.phase}="+phase)
		s.awaitServing("app", map[string]int{v2: 2})
		member.awaitServing("app", map[string]int{v2: 2})
	}
	release("kept", "web:v2", "resume", "Succeeded")
	release("aborted", "web:v3", "abort", "RolledBack")
}
