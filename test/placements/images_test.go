package placements

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

type images = map[string]string

// frontAndWorker returns a placement of two Deployments, each with a container app.
func frontAndWorker(front, worker string, more ...string) string {
	return fmt.Sprintf("{manifests: [%s, %s], %s}",
		rig.Manifest("front", front, 1), rig.Manifest("worker", worker, 1), strings.Join(more, ", "))
}

// wantWorkloads checks the image of each Deployment in member 0.
func (s *site) wantWorkloads(want images) {
	s.t.Helper()
	got := images{}
	for name := range want {
		var d appsv1.Deployment
		rig.Must(s.t, members[0].Kube.Get(s.t.Context(), s.key(name), &d))
		got[name] = d.Spec.Template.Spec.Containers[0].Image
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatal(diff)
	}
}

func (s *site) preview(change images) rig.Reply {
	body := map[string]any{"target": store.Target{Kind: store.KindPlacement, Name: "web"}, "images": change}
	return s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace)+"?dryRun=true", body)
}

func wantChange(t *testing.T, view *store.Rollout, previous, next images) {
	t.Helper()
	if diff := cmp.Diff([]images{previous, next}, []images{view.PreviousImages, view.Images}); diff != "" {
		t.Error(diff)
	}
}

func wantPreview(t *testing.T, reply rig.Reply, previous, next images) {
	t.Helper()
	var view store.Rollout
	if err := json.Unmarshal(reply.Body, &view); err != nil || reply.Status/100 != 2 {
		t.Fatalf("the preview is %s", reply)
	}
	wantChange(t, &view, previous, next)
}

// command runs the command line, and returns what it prints.
func (s *site) command(line string) string {
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	cmd := exec.Command(binary, strings.Fields(line)...)
	cmd.Env = []string{
		"TIDEGATE_URL=" + server.URL, "TIDEGATE_TOKEN=" + s.Token("ci", "*=admin"), "TIDEGATE_NAMESPACE=" + s.namespace,
	}
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func TestAnAmbiguousContainerNameIsRefused(t *testing.T) {
	s := newSite(t, 0)
	s.land(frontAndWorker("front:v1", "worker:v1"))
	const refused = http.StatusUnprocessableEntity
	rig.WantRefused(t, s.preview(images{"app": "worker:v2"}), refused, "ambiguous", "front/app", "worker/app")

	_, err := s.apply("Rollout", "by-hand",
		`{target: {kind: Placement, name: web}, images: {app: "worker:v2"}, batches: [{replicas: "100%"}]}`)
	rig.Must(t, err)
	failed := s.api.Rollout(t, s.namespace, "by-hand").Await(store.PhaseFailed, "InvalidChange")
	rig.WantWords(t, failed.Message, "ambiguous", "worker/app")
	s.wantWorkloads(images{"front": "front:v1", "worker": "worker:v1"})

	// An override of one workload's image stands in the way of that workload only.
	s.land(frontAndWorker("front:v1", "worker:v1", `overrides: [{target: {kind: Deployment, name: front}, `+
		`patch: [{op: replace, path: /spec/template/spec/containers/0/image, value: "eu/front:v1"}]}]`))
	rig.WantRefused(t, s.preview(images{"front/app": "front:v2"}), refused, "images[front/app]: an override sets")
	wantPreview(t, s.preview(images{"worker/app": "worker:v2"}),
		images{"worker/app": "worker:v1"}, images{"worker/app": "worker:v2"})
}

func TestOneWorkloadOfAPlacementIsRolledOutAndUndone(t *testing.T) {
	s := newSite(t, 0)
	s.land(frontAndWorker("front:v1", "worker:v1"))
	query := `{placement(namespace: "` + s.namespace + `", name: "web") {workloadImages {key image}}}`
	rig.WantWords(t, s.api.GraphQL(query, nil).String(),
		`[{"key":"front/app","image":"front:v1"},{"key":"worker/app","image":"worker:v1"}]`)
	before, after := images{"worker/app": "worker:v1"}, images{"worker/app": "worker:v2"}

	const start = "rollout start placement/web --name v2 --image worker/app=worker:v2"
	rig.WantWords(t, s.command(start+" --dry-run"), "worker/app: worker:v1 -> worker:v2")
	rig.WantWords(t, s.command(start), "v2")
	r := s.api.Rollout(t, s.namespace, "v2")
	wantChange(t, r.Await(store.PhaseSucceeded, "Completed"), before, after)
	s.wantWorkloads(images{"front": "front:v1", "worker": "worker:v2"})

	s.await("Available")
	undo := s.api.Rollout(t, s.namespace, r.Try("undo").View(t, http.StatusCreated).Name)
	wantChange(t, undo.Await(store.PhaseSucceeded, "Completed"), after, before)
	s.wantWorkloads(images{"front": "front:v1", "worker": "worker:v1"})
	s.await("Available")
	rig.WantWords(t, s.command(start), "has run before", "worker:v1")
}

func TestABareNameShowsEachTagThatItReplaces(t *testing.T) {
	s := newSite(t, 0)
	s.land(frontAndWorker(v1, v2))
	wantPreview(t, s.preview(images{"app": v3}),
		images{"front/app": v1, "worker/app": v2}, images{"front/app": v3, "worker/app": v3})
	s.land(frontAndWorker(v1, v1))
	wantPreview(t, s.preview(images{"app": v3}), images{"app": v1}, images{"app": v3})
}
