// Package rules tests that a policy's rules hold, whichever way a request comes.
package rules

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// calm is how long something that must not happen is given to happen.
	calm = time.Second
	// gated has a gate after one pod and another after two, of four.
	gated     = `[{"replicas": 1, "pause": true}, {"replicas": 2, "pause": true}, {"replicas": "100%"}]`
	oneGate   = `[{"replicas": 1, "pause": true}, {"replicas": "100%"}]`
	noGate    = `[{"replicas": "100%"}]`
	lateGate  = `[{"replicas": "100%"}, {"replicas": 1, "pause": true}, {"replicas": "100%"}]`
	gatedPlan = `{batches: ` + gated + `}`
	// longFreeze is always in force.
	longFreeze = `freezes: [{name: sale, from: "2020-01-01T00:00:00Z", until: "2200-01-01T00:00:00Z"}]`
)

var (
	shared *rig.Server
	spare  = rig.NewPool(1)
)

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&shared)) }

// site is one test's namespace.
type site struct {
	*rig.Rig
	t         *testing.T
	server    *rig.Server
	namespace string
	// api is a client of the platform's admin, to set things up and to look.
	api *rig.Client
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteOn(t, rig.Shared(), shared)
}

func siteOn(t *testing.T, r *rig.Rig, server *rig.Server) *site {
	s := &site{Rig: r, t: t, server: server, namespace: r.Namespace(t), api: server.As(r.Token("platform", "*=admin"))}
	s.bindRoles()
	return s
}

// in returns the site for a subtest.
func (s site) in(t *testing.T) *site {
	s.t = t
	return &s
}

// deploy makes a Deployment of four pods of NAME:v1, with the label tier=web.
func (s *site) deploy(name string) {
	s.t.Helper()
	deployment := rig.Deployment(s.namespace, name, name+":v1", 4)
	deployment.Labels = map[string]string{"tier": "web"}
	s.CreateReady(s.t, deployment)
}

// govern gives the namespace the policy "strict", and returns once kube-apiserver has loaded its webhooks.
func (s *site) govern(plan, rules string) {
	s.t.Helper()
	const format = "{selector: {matchLabels: {tier: web}}, onTemplateChange: Rollout, plan: %s, rules: {%s}}"
	s.ApplyPolicy(s.t, s.namespace, "strict", fmt.Sprintf(format, plan, rules))
	s.awaitWebhooks()
}

func (s *site) awaitWebhooks() {
	s.t.Helper()
	rig.Eventually(s.t, "the webhooks", func() error {
		err := s.kubectl(dev, "", "annotate", "deployments,statefulsets", "--all", "probe=1", "--dry-run=server",
			"--field-manager=tidegate")
		if !strings.Contains(fmt.Sprint(err), "may use its field manager") {
			return errors.Join(errors.New("a write that poses as Tidegate's is not refused for that"), err)
		}
		return nil
	})
}

func (s *site) policy() string { return s.namespace + "/strict" }

// start creates a rollout of the Deployment web through REST.
func (s *site) start(by person, name, image, batches string) *rig.Rollout {
	s.t.Helper()
	rig.Must(s.t, viaREST(s, by, request{op: "create", name: name, target: "web", image: image, batches: batches}))
	return s.rollout(name)
}

func (s *site) rollout(name string) *rig.Rollout {
	s.t.Helper()
	// A replica's reads show its own writes at once, and others' soon.
	rig.Eventually(s.t, "rollout "+name, func() error {
		return errorOf(s.api.Do("GET", rig.RolloutsPath(s.namespace)+"/"+name, nil))
	})
	return s.api.Rollout(s.t, s.namespace, name)
}

func (s *site) stored(name string) *v1alpha1.Rollout {
	s.t.Helper()
	var r v1alpha1.Rollout
	rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &r))
	return &r
}

// awaitRules waits until the rollout "live" has recorded so many sets of rules.
func (s *site) awaitRules(n int) {
	s.t.Helper()
	rig.Eventually(s.t, "the rules", func() error {
		if got := s.stored("live").Status.Rules; len(got) != n {
			return fmt.Errorf("they are %+v", got)
		}
		return nil
	})
}

// awaitEntry returns the first entry of a history that passes the test.
func awaitEntry(r *rig.Rollout, what string, test func(store.HistoryEntry) bool) (found store.HistoryEntry) {
	r.Until(what, func(view *store.Rollout) bool {
		for _, found = range view.History {
			if test(found) {
				return true
			}
		}
		return false
	})
	return found
}

func (s *site) podsAre(want map[string]int) func() error {
	return func() error {
		got := map[string]int{}
		for _, pod := range s.Pods(s.t, s.namespace) {
			if pod.DeletionTimestamp == nil {
				got[pod.Spec.Containers[0].Image]++
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the pods are %v, want %v", got, want)
		}
		return nil
	}
}

func (s *site) holdsAt(want map[string]int) {
	s.t.Helper()
	rig.Eventually(s.t, "the pods", s.podsAre(want))
	rig.Consistently(s.t, "the pods", calm, s.podsAre(want))
}

// wantRefusal checks that a request was refused as forbidden, by a rule of a policy.
func wantRefusal(t *testing.T, err error, policy, rule string, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("it was allowed, against the rule %s", rule)
	}
	text := err.Error()
	if !strings.Contains(text, "FORBIDDEN") && !strings.Contains(text, "denied the request") {
		t.Errorf("it was not forbidden: %s", text)
	}
	rig.WantWords(t, text, append(words, "RolloutPolicy "+policy+", rule "+rule+":")...)
}
