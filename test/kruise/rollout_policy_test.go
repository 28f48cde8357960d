//go:build kruise && linux

package kruise

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (r *rolling) intercept(more string) {
	r.t.Helper()
	r.ApplyPolicy(r.t, r.namespace, "gates",
		"{selector: {}, onTemplateChange: Rollout, plan: {batches: [{replicas: 1, pause: true}]}"+more+"}")
}

func (r *rolling) holder() *rig.Rollout {
	r.t.Helper()
	rollout := r.api.Rollout(r.t, r.namespace, r.Holder(r.t, r.namespace, "cloneset/web"))
	rig.Eventually(r.t, "its view", func() error {
		if reply := r.api.Do(http.MethodGet, rollout.Path, nil); reply.Status != http.StatusOK {
			return errors.New(reply.String())
		}
		return nil
	})
	return rollout
}

// awaitFree waits until nothing of a hold is left, in the status either.
func (r *rolling) awaitFree() {
	r.t.Helper()
	rig.Eventually(r.t, "the hand-back", func() error {
		set := r.web()
		conditions, _, _ := unstructured.NestedSlice(set.Object, "status", "conditions")
		isStalled := strings.Contains(fmt.Sprint(conditions), "Stalled")
		isObserved := number(set, "status", "observedGeneration") == set.GetGeneration()
		if set.GetLabels()[v1alpha1.LabelHold] != "" || isStalled || !isObserved {
			return fmt.Errorf("it has the labels %v and the status %v", set.GetLabels(), set.Object["status"])
		}
		return nil
	})
}

func TestAnAppliedTemplateOfACloneSetGoesOutByThePlan(t *testing.T) {
	t.Parallel()
	const beta = "{rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 2}}"
	for name, c := range map[string]struct {
		version, strategy string
		flags             []string
	}{
		"server-side":             {"v1alpha1", inPlace, []string{"--server-side"}},
		"client-side":             {"v1alpha1", inPlace, nil},
		"server-side, in v1beta1": {"v1beta1", beta, []string{"--server-side"}},
		"with a surge":            {"v1alpha1", surging, []string{"--server-side"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := &rolling{site: newSite(t)}
			apply := func(tag string) string {
				return r.apply(webManifest(c.version, tag, 4, "updateStrategy: "+c.strategy), c.flags...)
			}
			wantNoOp := func(tag string) {
				t.Helper()
				before := r.web()
				apply(tag)
				after := r.web()
				hold := func(set *unstructured.Unstructured) string {
					// Tidegate may note the generation of its last write only afterwards.
					noted := regexp.MustCompile(`"generation":\d+`)
					return noted.ReplaceAllString(set.GetAnnotations()[v1alpha1.AnnotationHold], "")
				}
				if after.GetGeneration() != before.GetGeneration() || hold(after) != hold(before) {
					t.Errorf("applying %s again changed the CloneSet from\n%v\nto\n%v", tag, before, after)
				}
			}
			apply("v1")
			r.begin()
			r.intercept("")
			r.allow(2, 5, 1)

			rig.WantWords(t, apply("v2"), "goes out in batches")
			rollout := r.holder()
			rollout.AwaitGate(0)
			wantNoOp("v2")
			r.staysAt(tags{"v1": 3, "v2": 1})

			r.abort(rollout)
			r.wantPods(tags{"v1": 4})
			wantNoOp("v2")
			r.allow(0, 6, 1)
			r.scale(0)
			r.awaitPods(tags{})
			r.scale(4)
			r.staysAt(tags{"v1": 4})

			r.allow(2, 5, 4)
			var retried store.Rollout
			rollout.Try("retry").Decode(t, &retried)
			retry := r.api.Rollout(t, r.namespace, retried.Name)
			retry.AwaitGate(0)
			r.wantPods(tags{"v1": 3, "v2": 1})

			apply("v3")
			retry.Await(store.PhaseFailed, "Superseded")
			rollout = r.holder()
			rollout.AwaitGate(0)
			r.wantPods(tags{"v1": 3, "v3": 1})
			rollout.Do("resume")
			rollout.Await(store.PhaseSucceeded, "Completed")
			r.wantPods(tags{"v3": 4})
			r.awaitFree()
			r.wantHandedBack("v3")
		})
	}
}

func TestWhatIsAppliedToACloneSetAtAGateIsInForceAfterwards(t *testing.T) {
	r := newRolling(t, 4, inPlace)
	r.intercept("")
	r.allow(2, 4, 1)
	apply := func(tag, strategy string) (string, error) {
		return r.tryApply(webManifest("v1alpha1", tag, 4, "updateStrategy: "+strategy), "--server-side")
	}
	_, err := apply("v2", inPlace)
	rig.Must(t, err)
	rollout := r.holder()
	rollout.AwaitGate(0)

	_, err = apply("v2", "{type: InPlaceIfPossible, maxUnavailable: 0}")
	rig.WantWords(t, fmt.Sprint(err), "maxUnavailable may not be 0")
	_, err = apply("v2", "{type: InPlaceIfPossible, maxUnavailable: 2, inPlaceUpdateStrategy: {gracePeriodSeconds: 1}}")
	rig.Must(t, err)
	const wished = "{type: InPlaceIfPossible, partition: 0, maxUnavailable: 1, " +
		"inPlaceUpdateStrategy: {gracePeriodSeconds: 1}}"
	_, err = apply("v2", wished)
	rig.Must(t, err)
	r.staysAt(tags{"v1": 3, "v2": 1})

	// The stable template is a rollback.
	_, err = apply("v1", wished)
	rig.Must(t, err)
	rollout.Await(store.PhaseRolledBack, "TemplateReverted")
	r.wantPods(tags{"v1": 4})
	r.awaitFree()
	got, _, _ := unstructured.NestedMap(r.web().Object, "spec", "updateStrategy", "rollingUpdate")
	const want = "map[inPlaceUpdateStrategy:map[gracePeriodSeconds:1] maxSurge:0 maxUnavailable:1 partition:0 " +
		"podUpdatePolicy:InPlaceIfPossible]"
	if fmt.Sprint(got) != want {
		t.Errorf("the strategy is %v", got)
	}
}

func TestHelm4WaitsForACloneSetsRolloutAndFailsWithIt(t *testing.T) {
	r := &rolling{site: newSite(t)}
	chart := t.TempDir()
	manifest := webManifest("v1alpha1", "{{ .Values.tag }}", 3, "updateStrategy: "+inPlace)
	rig.Must(t, errors.Join(
		os.Mkdir(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(chart, "templates", "web.yaml"), []byte("# web\n"+manifest[len("---\n"):]), 0o600),
	))
	upgrade := func(tag string) <-chan error {
		result := make(chan error, 1)
		go func() {
			_, err := r.RunHelm(t.Context(), "helm4", "upgrade", "--install", "web", chart, "--namespace", r.namespace,
				"--set", "tag="+tag, "--wait", "--timeout", "2m")
			result <- err
		}()
		return result
	}
	waitsAtTheGate := func(tag string, helm <-chan error, want tags) *rig.Rollout {
		r.awaitPods(want)
		rollout := r.holder()
		rollout.AwaitGate(0)
		rig.Consistently(t, "Helm's wait for "+tag, time.Second, func() error {
			if len(helm) > 0 {
				return fmt.Errorf("it has returned %v", <-helm) //nolint:errorlint // The error may be nil.
			}
			return nil
		})
		return rollout
	}
	outcome := func(helm <-chan error) error {
		rig.Eventually(t, "Helm", func() error {
			if len(helm) == 0 {
				return errors.New("it still waits")
			}
			return nil
		})
		return <-helm
	}
	rig.Must(t, outcome(upgrade("v1")))
	r.begin()
	r.intercept("")

	helm := upgrade("v2")
	r.abort(waitsAtTheGate("v2", helm, tags{"v1": 2, "v2": 1}))
	rig.WantWords(t, fmt.Sprint(outcome(helm)), "UPGRADE FAILED")

	helm = upgrade("v3")
	waitsAtTheGate("v3", helm, tags{"v1": 2, "v3": 1}).Do("resume")
	rig.Must(t, outcome(helm))
	r.wantPods(tags{"v3": 3})
	r.awaitFree()
}

func TestARejectedTemplateOfACloneSetIsFreed(t *testing.T) {
	t.Parallel()
	manifest := func(tag string) string { return webManifest("v1alpha1", tag, 2, "updateStrategy: "+inPlace) }
	for name, free := range map[string]func(*rolling){
		"by the stable one": func(r *rolling) { r.apply(manifest("v1"), "--server-side") },
		"by release":        func(r *rolling) { r.release() },
	} {
		t.Run(name, func(t *testing.T) {
			r := rollingOn(newSite(t), manifest("v1"))
			r.intercept("")
			r.apply(manifest("v2"), "--server-side")
			rollout := r.holder()
			rollout.AwaitGate(0)
			r.abort(rollout)
			_, err := r.Kubectl("wait", "cloneset/web", "--namespace", r.namespace, "--for=condition=Stalled")
			rig.Must(t, err)
			var view store.Workload
			r.api.Do(http.MethodGet, r.path+"workloads/web?kind=CloneSet", nil).Decode(t, &view)
			if view.RejectedRevision == nil {
				t.Errorf("the view has no rejected revision: %+v", view)
			}

			free(r)
			r.awaitFree()
			r.staysAt(tags{"v1": 2})
			r.awaitFree()
			r.wantHandedBack("v1")
		})
	}
}

func TestTheRulesOfAPolicyHoldForACloneSet(t *testing.T) {
	r := newRolling(t, 2, inPlace)
	r.intercept(", rules: {requirePlan: true, approvers: {groups: [sre], count: 1}}")
	const loose = `{target: {kind: CloneSet, name: web}, images: {app: "a:2"}, batches: [{replicas: 100%}]}`
	reply := r.api.Do(http.MethodPost, r.path+"rollouts", loose, "Content-Type", "application/yaml")
	rig.WantRefused(t, reply, http.StatusForbidden, "requirePlan")

	rollout := r.roll("v2", "name: planned")
	rollout.AwaitGate(0)
	rig.WantRefused(t, rollout.Try("resume"), http.StatusForbidden, "sre")
	approver := shared.As(r.TokenIn("approver", []string{"sre"}, r.namespace+"=operator"))
	approver.Rollout(t, r.namespace, "planned").Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	r.wantPods(tags{"v2": 2})
}
