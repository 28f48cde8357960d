package policies

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAnAppliedTemplateGoesOutByThePlanWithNoDrift(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", gated)
		s.keepsServing()
		s.wantNoDrift()

		r := s.ship("web:v2")
		view := r.AwaitGate(0)
		if view.Source != "TemplateChange" || view.History[0].Actor == "kubernetes" || view.Images["app"] != "web:v2" {
			t.Errorf("the rollout does not say where it came from: %+v", view)
		}
		s.holdsAt("web:v1", 3, "web:v2", 1)
		s.wantNoDrift()
		// The time of the manager's entry shows a write even if it has changed nothing else.
		const version = `{.metadata.generation} {.metadata.managedFields[?(@.manager=="chart")].time}`
		before := s.must("get", s.ref(), "-o", "jsonpath="+version)
		s.apply(s.last)
		if after := s.must("get", s.ref(), "-o", "jsonpath="+version); after != before {
			t.Errorf("the same manifest was stored again: %s, then %s", before, after)
		}

		s.finish(r, "web:v2")
		s.awaitFree()
		s.wantNoDrift()
		s.wantRollouts(1)
	})
}

func TestCreatingAndScalingAreLeftAlone(t *testing.T) {
	s := newSite(t, "Deployment")
	s.ApplyPolicy(t, s.namespace, "all", "{selector: {}, onTemplateChange: Rollout, plan: "+gated+"}")
	s.install()
	s.awaitWebhook()
	s.last.replicas = 5
	s.apply(s.last)
	s.must("scale", s.ref(), "--replicas=6")
	s.awaitPods("web:v1", 6)
	s.awaitFree()
	s.wantRollouts(0)
}

func TestKubectlsOwnCommandsStartRollouts(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install("apply")
		s.govern("Rollout", gated)
		for _, change := range []struct {
			image   string
			command []string
		}{
			{"web:v2", []string{"set", "image", s.ref(), "app=web:v2"}},
			{"web:v2", []string{"rollout", "restart", s.ref()}},
			{"web:v1", []string{"rollout", "undo", s.ref(), "--to-revision=1"}},
		} {
			s.must(change.command...)
			r := s.holder()
			if view := r.AwaitGate(0); view.UpdatedReplicas != 1 {
				t.Errorf("%v made %d new pods before the gate", change.command, view.UpdatedReplicas)
			}
			s.finish(r, change.image)
		}
		s.wantRollouts(3)
	})
}

func TestReapplyingAllTheTimeChangesNothing(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"forced":      {"apply", "--server-side", "--field-manager=chart", "--force-conflicts"},
		"client-side": {"apply"},
		"replace":     {"replace"},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *testing.T, s *site) {
				if name == "forced" {
					s.install(command...)
				} else {
					s.install("apply")
				}
				s.govern("Rollout", halves)
				s.keepsServing()
				s.runsAtMost("web:v2-slow-start-500ms", 2)
				// The new template drops a variable, which is in the spec again during the rollback.
				s.last.env = ""
				r := s.ship("web:v2-slow-start-500ms", command...)
				stop := s.keepApplying(command)
				r.AwaitGate(0)
				s.abort(r)
				s.holdsAt("web:v1", 4)
				stop()
				s.wantRollouts(1)
				s.wantField(".spec.template.spec.containers[0].env[*].name", "MODE")
			})
		})
	}
}

// keepApplying writes the last manifest again and again, until the returned function is called.
func (s *site) keepApplying(command []string) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			// A replace reads the resourceVersion first, so it can lose to Kubernetes' own writes.
			_, err := s.try(s.last, command...)
			if err != nil &&
				(command[0] != "replace" || !strings.Contains(err.Error(), "the object has been modified")) {
				s.t.Errorf("a re-apply failed: %v", err)
			}
			time.Sleep(200 * time.Millisecond)
		}
	}()
	stop = func() {
		cancel()
		<-done
	}
	s.t.Cleanup(stop)
	return stop
}

func TestChangesToBorrowedFieldsAreInForceAtTheHandBack(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.govern("Rollout", gated)
	r := s.ship("web:v2")
	r.AwaitGate(0)

	// At the gate our own maxSurge is 0 too.
	s.last.settings = "minReadySeconds: 1, revisionHistoryLimit: 0, " +
		"strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 2}},"
	s.apply(s.last)
	s.wantNoDrift()
	invalid := s.last
	invalid.settings = "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: lots}},"
	_, err := s.try(invalid)
	if err == nil || !strings.Contains(err.Error(), "maxSurge must be a count or a percentage") {
		t.Errorf("an invalid budget was not refused: %v", err)
	}
	rig.WantWords(t, s.must("rollout", "resume", s.ref()), "stays paused")
	s.holdsAt("web:v1", 3, "web:v2", 1)

	s.finish(r, "web:v2")
	s.wantField(".spec.strategy.rollingUpdate", `{"maxSurge":0,"maxUnavailable":2}`)
	s.wantField(".spec['minReadySeconds','progressDeadlineSeconds','revisionHistoryLimit']", "1 600 0")
	s.wantNoDrift()
	s.wantRollouts(1)
}

func TestAChangedUpdateStrategyIsInForceAtTheHandBack(t *testing.T) {
	s := newSite(t, "StatefulSet")
	s.install()
	s.govern("Rollout", gated)
	r := s.ship("web:v2")
	r.AwaitGate(0)
	s.last.settings = "updateStrategy: {type: OnDelete},"
	s.apply(s.last)
	s.wantNoDrift()
	s.finish(r, "web:v2")
	s.wantField(".spec.updateStrategy", `{"type":"OnDelete"}`)
}

func TestTheBatchKeepsItsProportionWhenAnApplyScales(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", halves)
		s.last.replicas = 6
		r := s.ship("web:v2")
		r.AwaitGate(0)
		s.awaitPods("web:v1", 3, "web:v2", 3)
		s.last.replicas = 8
		s.apply(s.last)
		rig.Eventually(t, "half of the pods, give or take one", func() error {
			if byImage, ready := census(
				s.Pods(t, s.namespace),
			); ready != 8 || byImage["web:v2"] < 4 ||
				byImage["web:v2"] > 5 {
				return fmt.Errorf("the pods are %v, with %d ready", byImage, ready)
			}
			return nil
		})
		s.wantRollouts(1)
	})
}

func TestTheStableTemplateComingBackIsARollbackWithoutGates(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", halves)
		s.keepsServing()
		stable := s.last
		s.last.env = "{name: NEW, value: z}"
		r := s.ship("web:v2")
		r.AwaitGate(0)
		rig.WantWords(t, s.apply(stable), "rolls", "back")
		r.Await(store.PhaseRolledBack, "TemplateReverted")
		s.awaitPods("web:v1", 4)
		s.awaitFree()
		s.wantNoDrift()
		s.wantRollouts(1)
	})
}

func TestTheStableTemplateIsRecognisedDuringARollback(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		stable := s.last
		s.govern("Rollout", gated)
		r := s.ship("web:v2")
		r.AwaitGate(0)
		resume := s.stallRollback(r)
		s.apply(stable)
		resume()
		r.Await(store.PhaseRolledBack, "Aborted")
		s.awaitFree()
		s.wantNoDrift()
	})
}

// rolloutStatus starts `kubectl rollout status`, and returns once that says what it waits for.
func (s *site) rolloutStatus() <-chan error {
	s.t.Helper()
	kubectl, err := s.Sandbox.Kubectl(s.t.Context())
	rig.Must(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), kubectl, "rollout", "status", s.ref(), "--timeout=3m",
		"--namespace", s.namespace, "--kubeconfig", s.Sandbox.Kubeconfig(), "--cache-dir", s.t.TempDir())
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	rig.Must(s.t, err)
	rig.Must(s.t, cmd.Start())
	_, _ = stdout.Read(make([]byte, 1)) // If kubectl has ended instead, the channel says so.
	ended := make(chan error, 1)
	go func() {
		_, _ = io.Copy(io.Discard, stdout)
		if err := cmd.Wait(); err != nil {
			ended <- fmt.Errorf("%w: %s", err, stderr.String())
		}
		close(ended)
	}()
	return ended
}

func (s *site) stillWaits(ended <-chan error) {
	s.t.Helper()
	select {
	case err := <-ended:
		s.t.Fatalf("kubectl did not wait at the gate: %v", err)
	case <-time.After(calm):
	}
}

func TestKubectlRolloutStatusWaitsForTheRollout(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", `{batches: [{replicas: 1, pause: true}, {replicas: 100%, pause: true}]}`)
		r := s.ship("web:v2")
		ended := s.rolloutStatus()
		for gate := range int32(2) {
			r.AwaitGate(gate)
			s.stillWaits(ended)
			r.Do("resume")
		}
		rig.Must(t, <-ended)
		r.Await(store.PhaseSucceeded, "Completed")

		r = s.ship("web:v3")
		ended = s.rolloutStatus()
		r.AwaitGate(0)
		s.stillWaits(ended)
		s.abort(r)
		if err := <-ended; err == nil || strings.Contains(err.Error(), "timed out") {
			t.Errorf("kubectl did not fail at the rollback: %v", err)
		}
	})
}

func TestAWebhookThatPinsDigestsAfterOursStartsNoSecondRollout(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.Mutate(t, s.namespace, rig.Webhook{
			Name:       "zz-pin",
			Resources:  []string{"deployments", "statefulsets"},
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Edit:       pinDigest,
		})
		s.apply(manifest{image: "web:v1", replicas: 4, settings: tuning[s.kind]})
		s.awaitPods(rig.Pinned("web:v1"), 4)
		s.govern("Rollout", gated)
		s.apply(s.last)
		s.wantNoDrift()
		s.awaitFree()

		r := s.ship("web:v2")
		r.AwaitGate(0)
		s.apply(s.last)
		s.wantNoDrift()
		s.finish(r, rig.Pinned("web:v2"))
		s.wantNoDrift()
		s.wantRollouts(1)
	})
}

func pinDigest(workload *unstructured.Unstructured) {
	containers, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec", "containers")
	app := containers.([]any)[0].(map[string]any)
	app["image"] = rig.Pinned(app["image"].(string))
}
