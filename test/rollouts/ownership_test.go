package rollouts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// tuning is what a chart sets of the fields that a rollout borrows.
var tuning = map[string]string{
	"Deployment": `minReadySeconds: 1, progressDeadlineSeconds: 300, revisionHistoryLimit: 0,
		strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 0}},`,
	"StatefulSet": `updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}},`,
}

// apply writes the workload by server-side apply, as Helm 4 and Flux do. It takes no field by force.
func (s *site) apply(image, settings string) (string, error) {
	manifest := fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: web}, spec: {%s replicas: 3, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [
    {name: app, image: %q, ports: [{containerPort: 80}],
      env: [{name: MODE, value: plain}, {name: OLD, value: x}]}]}}}}`,
		s.kind, strings.ReplaceAll(settings, "\t", " "), image)
	return s.KubectlStdin(manifest, "apply", "--namespace", s.namespace, "--server-side", "--field-manager=chart",
		"-f", "-")
}

func eachApplied(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for kind, settings := range tuning {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t)
			s.kind, s.original = kind, rig.Deployment(s.namespace, "web", "", 0)
			_, err := s.apply("web:v1", settings)
			rig.Must(t, err)
			s.awaitPods(3, 0)
			s.original = s.workload()
			test(t, s)
		})
	}
}

// owners returns the workload's managedFields, without the status.
func (s *site) owners() []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(s.workload().GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status"
	})
}

func (s *site) ownedByTidegate() (fields string) {
	for _, entry := range s.owners() {
		if entry.Manager == "tidegate" {
			fields += entry.FieldsV1.String()
		}
	}
	return fields
}

func (s *site) wantOwners(want []metav1.ManagedFieldsEntry) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.owners()); diff != "" {
		s.t.Errorf("managedFields differ (-want +got):\n%s", diff)
	}
}

const envPatch = `patch: {spec: {containers: [{name: app,
  env: [{name: MODE, value: fast}, {name: OLD, $patch: delete}, {name: NEW, value: z}]}]}}`

func TestARollbackLeavesOwnershipAsItWas(t *testing.T) {
	eachApplied(t, func(t *testing.T, s *site) {
		before := s.owners()
		r := s.start("web:v2", `[{replicas: 1, pause: true}]`, envPatch)
		r.AwaitGate(0)
		s.aborts(r)
		s.wantOwners(before)
		_, err := s.apply("web:v3", "")
		rig.Must(t, err)
	})
}

func TestASuccessOwnsOnlyWhatItChanged(t *testing.T) {
	eachApplied(t, func(t *testing.T, s *site) {
		s.succeeds(s.start("web:v2", `[{replicas: 1}]`), "web:v2")
		const image = `{"f:spec":{"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{"f:image":{}}}}}}}`
		if got := s.ownedByTidegate(); got != image {
			t.Errorf("Tidegate owns %s", got)
		}

		// A later rollout that is aborted takes nothing more, and gives nothing up.
		before := s.owners()
		second := s.api.Start(t, s.namespace,
			fmt.Sprintf("target: {kind: %s, name: web}\nbatches: [{replicas: 1, pause: true}]\n%s", s.kind, envPatch))
		second.AwaitGate(0)
		second.Do("abort")
		second.Await(store.PhaseRolledBack, "Aborted")
		s.wantOwners(before)

		output, err := s.apply("web:v1", tuning[s.kind])
		if err == nil {
			t.Fatalf("the old image was applied: %s", output)
		}
		rig.WantWords(t, output, `1 conflict: conflict with "tidegate"`, `.image`)
		_, err = s.apply("web:v2", "")
		rig.Must(t, err)
		if d, ok := s.workload().(*appsv1.Deployment); ok {
			got := fmt.Sprint(d.Spec.MinReadySeconds, *d.Spec.ProgressDeadlineSeconds, *d.Spec.RevisionHistoryLimit,
				d.Spec.Strategy.RollingUpdate.MaxSurge)
			if got != "0 600 10 25%" {
				t.Errorf("the settings that left the chart are not Kubernetes' defaults: %s", got)
			}
		}
	})
}

func TestReleaseRestoresOwnership(t *testing.T) {
	eachApplied(t, func(_ *testing.T, s *site) {
		before := s.owners()
		r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
		r.AwaitGate(0)
		s.release()
		r.Await(store.PhaseFailed, "TargetChanged")
		s.wantHandedBack("")
		s.wantOwners(before)
	})
}

// The policy stops the hand-back between its two writes, as a crash would.
func TestAnInterruptedHandBackIsFinished(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	before := s.owners()
	r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	t.Run("interrupted", func(t *testing.T) {
		s.Deny(t, s.namespace, "apps", "deployments",
			`object != null && !('tidegate.dev/hold' in object.metadata.labels)`, "the label stays")
		r.Do("abort")
		r.Until("the refusal", func(view *store.Rollout) bool {
			return strings.Contains(view.Blocked, "the label stays")
		})
	})
	r.Await(store.PhaseRolledBack, "Aborted")
	s.wantHandedBack("")
	s.wantOwners(before)
}

func TestEachBorrowedFieldThatIsStillOursIsHandedBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ kind, change, path, want string }{
		"maxSurge": {"Deployment", `{"strategy": {"rollingUpdate": {"maxSurge": 5}}}`,
			"{.spec.paused}{.spec.strategy.rollingUpdate}{.spec.progressDeadlineSeconds}",
			`{"maxSurge":5,"maxUnavailable":0}600`},
		"minReadySeconds": {"Deployment", `{"minReadySeconds": 2}`,
			"{.spec.paused}{.spec.strategy.rollingUpdate}{.spec.minReadySeconds}",
			`{"maxSurge":2,"maxUnavailable":0}2`},
		"partition": {"StatefulSet", `{"updateStrategy": {"rollingUpdate": {"partition": 9}}}`,
			"{.spec.updateStrategy.rollingUpdate.partition}", "9"},
		"OnDelete": {"StatefulSet", `{"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}`,
			"{.spec.updateStrategy.type}", "OnDelete"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if c.kind == "Deployment" {
				s.deployment("web:v1", 3, budgets("2", "0"))
			} else {
				s.statefulSet("web:v1", 3)
			}
			r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
			r.AwaitGate(0)
			_, err := s.kubectl("patch", c.kind+"/web", "--field-manager=tidegate", "--patch", `{"spec": `+c.change+`}`)
			rig.Must(t, err)
			rig.WantWords(t, r.Await(store.PhaseFailed, "TargetChanged").Message,
				"Someone else changed the update strategy")
			if got, err := s.kubectl("get", c.kind+"/web", "-o", "jsonpath="+c.path); got != c.want {
				t.Errorf("got %s (%v), want %s", got, err, c.want)
			}
			s.awaitImage("web:v1")
		})
	}
}

func TestAWorkloadThatLosesAllItsMarksIsHandedBack(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, s *site) {
		s.promises(2, 1)
		r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
		r.AwaitGate(0)
		_, err := s.kubectl("patch", s.kind+"/web", "--field-manager=tidegate", "--patch", `{"metadata": {
			"labels": {"tidegate.dev/hold": null},
			"annotations": {"tidegate.dev/hold": null, "tidegate.dev/held-by": null}}}`)
		rig.Must(t, err)
		r.Await(store.PhaseFailed, "TargetChanged")
		s.wantHandedBack("")
		s.awaitPods(3, 0)
	})
}
