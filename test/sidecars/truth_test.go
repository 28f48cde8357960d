package sidecars

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// apply stores the set with kubectl, which takes a spec that the API would refuse. Lines are fields of the spec.
func (s *site) apply(lines ...string) {
	s.t.Helper()
	manifest := "---\n{apiVersion: tidegate.dev/v1alpha1, kind: SidecarSet, metadata: {name: agent}, spec: {%s}}"
	_, err := s.KubectlStdin(fmt.Sprintf(manifest, strings.Join(lines, ", ")),
		"apply", "--server-side", "--force-conflicts", "--namespace", s.namespace, "-f", "-")
	rig.Must(s.t, err)
}

func wantLeftOut(t *testing.T, view *store.Rollout, pods int32, causes ...string) {
	t.Helper()
	if view.LeftOut == nil || view.LeftOut.Replicas != pods || !slices.Equal(view.LeftOut.Causes, causes) {
		t.Errorf("left out are %+v, want %d for %q: %s", view.LeftOut, pods, causes, view.Message)
	}
}

func TestANewSidecarThatDoesNotWorkIsUnhealthy(t *testing.T) {
	t.Parallel()
	for image, cause := range map[string]string{
		"agent:pull-error": "ImagePullBackOff", "agent:crash-loop": "CrashLoopBackOff", "agent:never-ready": "NotReady",
	} {
		t.Run(cause, func(t *testing.T) {
			s := newSite(t)
			s.put(plain("agent:v1"))
			s.Create(t, s.pod("well"))
			s.await("agent:v1", 1)
			s.put(plain(image), "updateStrategy: {paused: true}")
			s.Create(t, s.pod("sick"))
			rig.Eventually(t, "the cause", func() error {
				items := s.list("sidecarsets/agent/pods?healthy=false&state=Normal&injected=true")
				if len(items) != 1 || items[0].Pod != "sick" || items[0].Cause != cause ||
					items[0].Healthy || !items[0].UpToDate {
					return fmt.Errorf("the unhealthy pods are %+v", items)
				}
				return nil
			})
			s.awaitSet("the count", func(set *store.SidecarSet) bool {
				return set.UnhealthyPods == 1 && set.UpdatedPods == 1
			})
			items := s.list("sidecarsets/agent/pods?healthy=true")
			if len(items) != 1 || !items[0].Healthy || items[0].Cause != "" {
				t.Errorf("the healthy pods are %+v", items)
			}

			query := `{sidecarSet(namespace: %q, name: "agent") {
				unhealthyPods pods(healthy: false) {nodes {pod healthy cause}}}}`
			rig.WantWords(t, s.api.GraphQL(fmt.Sprintf(query, s.namespace), nil).String(),
				`"unhealthyPods":1`, `[{"pod":"sick","healthy":false,"cause":"`+cause+`"}]`)
			table := s.cli("pods", "agent", "--unhealthy")
			if !strings.Contains(table, cause) || strings.Contains(table, "well") {
				t.Errorf("the command prints:\n%s", table)
			}
		})
	}
}

func TestARolloutSaysWhichPodsItLeavesOut(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	web := s.deployment(6)
	s.put("containers: [{name: agent, image: 'agent:v1', env: [{name: KEY, value: hunter2}]}]")
	s.Scale(t, web, 8)
	s.await("agent:v1", 8)

	const cause = "containers[agent].env cannot change in a running pod"
	preview := s.api.Do(http.MethodPost, s.path("rollouts?dryRun=true"),
		`{"target": {"kind": "SidecarSet", "name": "agent"}, "images": {"agent": "agent:v2"}}`)
	var view store.Rollout
	preview.Decode(t, &view)
	wantLeftOut(t, &view, 6, cause)

	ended := s.roll("agent:v2", `[]`).Await(store.PhaseSucceeded, "PartlyCompleted")
	wantLeftOut(t, ended, 6, cause)
	rig.WantWords(t, ended.Message, "2 of the 8 pods", cause)
	rig.Must(t, s.has("agent:v2", 2)())
	rig.Eventually(t, "the 6 pods in the command's list", func() error {
		table := s.cli("pods", "agent", "--pod-reason", "NeedsRecreate")
		if strings.Count(table, "agent:v1") != 6 || strings.Contains(table, "agent:v2") {
			return fmt.Errorf("it prints:\n%s", table)
		}
		return nil
	})
}

func TestTheCommandLineTellsAPlatformWideSetFromOneOfTheSameName(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(1)
	platform := fmt.Sprintf(`{apiVersion: tidegate.dev/v1alpha1, kind: SidecarSet, metadata: {name: %[1]s}, spec: {
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
		selector: {matchLabels: {agent: "on"}}, containers: [{name: logs, image: "logs:v1"}]}}`, s.namespace)
	own := fmt.Sprintf(`{apiVersion: tidegate.dev/v1alpha1, kind: SidecarSet, metadata: {name: %s}, spec: {
		selector: {matchLabels: {agent: none}}, containers: [{name: logs, image: "logs:v2"}]}}`, s.namespace)
	s.Apply(t, system, "---\n"+platform)
	t.Cleanup(func() {
		_, err := s.Kubectl("delete", "sidecarsets.tidegate.dev", s.namespace, "--namespace", system)
		rig.Must(t, err)
	})
	s.Apply(t, s.namespace, "---\n"+own)
	for _, api := range []string{"?platformWide=true", ""} {
		rig.Eventually(t, "the set", func() error {
			reply := s.api.Do(http.MethodGet, s.path("sidecarsets/"+s.namespace+api), nil)
			if reply.Status != http.StatusOK {
				return fmt.Errorf("it is %s", reply)
			}
			return nil
		})
	}
	for args, want := range map[string]string{
		"status":                 `"platformWide": false`,
		"status --platform-wide": `"platformWide": true`,
		"pods":                   "[]\n",
		"pods --platform-wide":   `"NotInjected"`,
	} {
		rig.Eventually(t, args, func() error {
			if got := s.cli(append(strings.Fields(args), s.namespace, "-o", "json")...); !strings.Contains(got, want) {
				return fmt.Errorf("it prints:\n%s", got)
			}
			return nil
		})
	}
}

// cli runs one of the commands for sidecar sets, as a viewer.
func (s *site) cli(args ...string) string {
	s.t.Helper()
	access := []string{"--namespace", s.namespace, "--url", s.server.URL, "--token", s.Token("ci", "*=viewer")}
	return rig.Tidegate(s.t, slices.Concat([]string{"sidecars"}, args, access)...)
}

func TestNoPartOfARefusedSpecTakesEffect(t *testing.T) {
	t.Parallel()
	const (
		selector    = "selector: {matchLabels: {agent: 'on'}}"
		unpaused    = "updateStrategy: {paused: false, maxUnavailable: 100%}"
		badTemplate = "containers: [{name: agent, image: 'agent:v3', volumeMounts: [{name: none, mountPath: /x}]}]"
	)
	for name, spec := range map[string][]string{
		"a bad template that unpauses":  {selector, badTemplate, unpaused},
		"a bad image that unpauses":     {selector, plain("Agent V3"), unpaused},
		"a bad template for other pods": {"selector: {matchLabels: {agent: other}}", badTemplate},
		"a bad selector and another image": {
			"selector: {matchExpressions: [{key: agent, operator: Is}]}", plain("agent:v3"), unpaused,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.put(plain("agent:v1"))
			s.deployment(2)
			s.put(plain("agent:v2"), "updateStrategy: {paused: true}")
			s.apply(spec...)
			view := s.awaitSet("the refusal", func(set *store.SidecarSet) bool { return set.Reason == "Invalid" })
			s.holdsAt("agent:v1", 2)
			if !view.UpdateStrategy.Paused || view.Selector != "agent=on" || view.MatchedPods != 2 {
				t.Errorf("the set is %+v", view)
			}
			selected, other := s.pod("selected"), s.pod("other")
			other.Labels["agent"] = "other"
			rig.Must(t, s.Kube.Create(t.Context(), selected, client.DryRunAll))
			rig.Must(t, s.Kube.Create(t.Context(), other, client.DryRunAll))
			if agentOf(selected).image != "agent:v2" || agentOf(other).image != "" {
				t.Errorf("new pods get %q and %q", agentOf(selected).image, agentOf(other).image)
			}

			s.put(plain("agent:v2"))
			s.await("agent:v2", 2)
		})
	}
}
