package daemonsets

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// manifest is the DaemonSet as it stands in Git. Its parts are YAML with a comma at the end.
type manifest struct{ tag, settings, pod string }

const tuned = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}},"

func (s *site) yaml(m manifest) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {%s selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {%s nodeSelector: {pool: %s},
    containers: [{name: app, image: "agent:%s"}]}}}}`, m.settings, m.pod, s.namespace, m.tag)
}

// serverSide applies as Helm 4 does: it takes no field by force.
var serverSide = []string{"apply", "--server-side", "--field-manager=chart"}

func (s *site) send(m manifest, command []string) (string, error) {
	return s.KubectlStdin(s.yaml(m), append([]string{"--namespace", s.namespace, "-f", "-"}, command...)...)
}

func (s *site) apply(m manifest, command []string) string {
	s.t.Helper()
	output, err := s.send(m, command)
	rig.Must(s.t, err)
	return output
}

// govern gives the namespace a policy for all workloads, and waits until kube-apiserver has loaded its webhook.
func (s *site) govern() {
	s.t.Helper()
	s.ApplyPolicy(s.t, s.namespace, "all", "{selector: {}, onTemplateChange: Rollout, plan: {"+canary+"}}")
	rig.Eventually(s.t, "the webhook", func() error {
		output, _ := s.kubectl("set", "image", ref, "app=agent:probe", "--dry-run=server")
		if !strings.Contains(output, "Tidegate") {
			return fmt.Errorf("it was not called: %s", output)
		}
		return nil
	})
}

func (s *site) holder() *rig.Rollout {
	s.t.Helper()
	return s.api.Rollout(s.t, s.namespace, s.Holder(s.t, s.namespace, ref))
}

func (s *site) wantRollouts(want int) {
	s.t.Helper()
	var list v1alpha1.RolloutList
	rig.Must(s.t, s.Kube.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	if len(list.Items) != want {
		s.t.Errorf("there are %d rollouts, want %d", len(list.Items), want)
	}
}

// wantNoOp applies a manifest, which must change neither the spec nor the hold.
func (s *site) wantNoOp(m manifest, command []string) (output string) {
	s.t.Helper()
	before := s.live()
	output = s.apply(m, command)
	after := s.live()
	const hold = v1alpha1.AnnotationHold
	if after.Generation != before.Generation || after.Annotations[hold] != before.Annotations[hold] {
		s.t.Errorf("the apply has changed\n%s\nto\n%s", before.Annotations[hold], after.Annotations[hold])
	}
	return output
}

// wantNoDrift asks kubectl what an apply would change. kubectl reads and then makes a dry run, so it also finds a
// status that was written between the two.
func (s *site) wantNoDrift(m manifest, command []string) {
	s.t.Helper()
	rig.Eventually(s.t, "an empty diff", func() error {
		_, err := s.send(m, append([]string{"diff"}, command[1:]...))
		return err
	})
}

func TestAnAppliedTemplateIsGatedRejectedRetriedAndWithdrawn(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{"server-side": serverSide, "client-side": {"apply"}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "a1 a2 b1")
			v1, v2 := manifest{tag: "v1", settings: tuned}, manifest{tag: "v2", settings: tuned}
			s.apply(v1, command)
			s.await(nodes{"v1": "a1 a2 b1"})
			s.original = s.live()
			s.keepsReady(2)
			s.onlyOnCanary("v2")

			// A policy that comes to select a DaemonSet leaves it as it is.
			s.govern()
			s.wantNoOp(v1, command)
			s.wantRollouts(0)
			if s.live().Generation != s.original.Generation {
				t.Error("the policy has changed the spec")
			}

			rig.WantWords(t, s.apply(v2, command), "goes out in batches")
			r := s.holder()
			r.AwaitGate(0)
			s.wantNoOp(v2, command)
			s.abort(r)
			s.must("wait", ref, "--for=condition=Stalled")
			rig.WantWords(t, s.wantNoOp(v2, command), "was rejected")
			s.wantNoDrift(v2, command)
			s.join("a3")
			s.holdsAt(nodes{"v1": "a1 a2 a3 b1"})
			var view store.Workload
			path := "/api/v1/namespaces/" + s.namespace + "/workloads/agent?kind=DaemonSet"
			s.api.Do(http.MethodGet, path, nil).Decode(t, &view)
			if view.RejectedRevision == nil || view.RejectedContainers[0].Image != "agent:v2" {
				t.Errorf("the view does not show the rejected template: %+v", view)
			}

			again := s.api.Rollout(t, s.namespace, r.Do("retry").Name)
			again.AwaitGate(0)
			s.await(nodes{"v1": "a1 a2 a3", "v2": "b1"})
			rig.WantWords(t, s.apply(v1, command), "this is the stable template")
			again.Await(store.PhaseRolledBack, "TemplateReverted")
			s.await(nodes{"v1": "a1 a2 a3 b1"})
			s.wantOriginal()
			s.wantRollouts(2)
		})
	}
}

func TestANewerTemplateSupersedesAndOtherSettingsAreInForceAtTheEnd(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.apply(manifest{tag: "v1", settings: tuned}, serverSide)
	s.await(nodes{"v1": "a1 a2 b1"})
	s.govern()
	s.keepsReady(2)
	s.apply(manifest{tag: "v2", settings: tuned}, serverSide)
	first := s.holder()
	first.AwaitGate(0)

	// kubectl cannot wait for a DaemonSet that has OnDelete. It says so, and reports no success.
	_, err := s.kubectl("rollout", "status", ref)
	rig.WantWords(t, fmt.Sprint(err), "only available for RollingUpdate")
	_, err = s.send(manifest{tag: "v2", settings: "updateStrategy: {rollingUpdate: {maxSurge: 1}},"}, serverSide)
	rig.WantWords(t, fmt.Sprint(err), "exactly one of maxSurge and maxUnavailable")

	const surges = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 0}},"
	s.apply(manifest{tag: "v2", settings: surges}, serverSide)
	s.wantRollouts(1)
	v3 := manifest{tag: "v3", settings: surges}
	s.apply(v3, serverSide)
	first.Await(store.PhaseFailed, "Superseded")
	second := s.holder()
	second.AwaitGate(0)
	s.await(nodes{"v1": "a1 a2", "v3": "b1"})
	s.wantNoDrift(v3, serverSide)
	second.Do("resume")
	s.tidegate("rollout", "watch", ref)
	rig.Must(t, s.serves(nodes{"v3": "a1 a2 b1"})())
	s.awaitFree()
	strategy := s.live().Spec.UpdateStrategy
	if strategy.Type != appsv1.RollingUpdateDaemonSetStrategyType || strategy.RollingUpdate.MaxSurge.IntVal != 2 {
		t.Errorf("the strategy is %v", strategy.String())
	}
	s.must("rollout", "status", ref)
}

func TestAnAppliedTemplateThatSelectsOtherNodesWaitsForAPromotion(t *testing.T) {
	s := newSite(t, "a1 b1")
	s.join("c1", corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule})
	s.apply(manifest{tag: "v1"}, serverSide)
	s.await(nodes{"v1": "a1 b1"})
	s.govern()
	ship := func(m manifest, stable nodes) *rig.Rollout {
		s.apply(m, serverSide)
		r := s.holder()
		r.Until("the explanation", func(view *store.Rollout) bool {
			return strings.Contains(view.Blocked, "selects other nodes")
		})
		s.wantNoOp(m, serverSide)
		s.holdsAt(stable)
		r.Do("promote")
		return r
	}
	ship(manifest{tag: "v2", pod: "tolerations: [{key: gpu, operator: Exists}],"}, nodes{"v1": "a1 b1"}).
		Await(store.PhaseSucceeded, "Completed")
	s.await(nodes{"v2": "a1 b1 c1"})
	ship(manifest{tag: "v2", pod: "nodeName: none,"}, nodes{"v2": "a1 b1 c1"}).Await(store.PhaseSucceeded, "Completed")
	s.await(nodes{})
}

func TestHelmWaitsThroughAGateAndFailsWithARollback(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	chart := t.TempDir()
	template := s.yaml(manifest{tag: "{{ .Values.tag }}"})
	rig.Must(t, errors.Join(
		os.WriteFile(
			filepath.Join(chart, "Chart.yaml"),
			[]byte("{apiVersion: v2, name: agent, version: 1.0.0}"),
			0o600,
		),
		os.Mkdir(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "templates", "agent.yaml"), []byte(template), 0o600),
	))
	helm := func(args ...string) <-chan error {
		result := make(chan error, 1)
		go func() {
			_, err := s.RunHelm(
				t.Context(),
				"helm4",
				append(args, "--namespace", s.namespace, "--wait", "--qps=100")...)
			result <- err
		}()
		return result
	}
	upgradeToGate := func(tag string) (*rig.Rollout, <-chan error) {
		result := helm("upgrade", "agent", chart, "--set", "tag="+tag)
		s.must("wait", ref, `--for=jsonpath={.metadata.labels.tidegate\.dev/intercept}=`+v1alpha1.InterceptLive)
		r := s.holder()
		r.AwaitGate(0)
		rig.Consistently(t, "Helm waits", calm, func() error {
			if len(result) > 0 {
				return errors.Join(errors.New("it has ended"), <-result)
			}
			return nil
		})
		return r, result
	}
	rig.Must(t, <-helm("install", "agent", chart, "--set", "tag=v1"))
	s.await(nodes{"v1": "a1 a2 b1"})
	s.govern()
	s.keepsReady(2)

	r, result := upgradeToGate("v2")
	r.Do("abort")
	rig.WantWords(t, fmt.Sprint(<-result), "Tidegate rolled this template back")
	_, err := s.run("rollout", "watch", ref)
	rig.WantWords(t, fmt.Sprint(err), "exit status 2")
	rig.Must(t, <-helm("rollback", "agent"))
	s.awaitFree()

	r, result = upgradeToGate("v3")
	r.Do("resume")
	rig.Must(t, <-result)
	rig.Must(t, s.serves(nodes{"v3": "a1 a2 b1"})())
}
