//go:build traffic && linux

package traffic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// helmSite has a release that holds the Deployment, the Service and the route, under a policy that intercepts changes.
func helmSite(t *testing.T) *site {
	s := newSite(t)
	s.startTraefik()
	const policy = `{selector: {}, onTemplateChange: Rollout, plan: {maxUnavailable: 0, %s,
  traffic: {httpRoute: "{{target}}", service: "{{target}}", drainSeconds: %d}}}`
	s.ApplyPolicy(t, s.namespace, "all", fmt.Sprintf(policy, canary, s.drainSeconds))
	s.upgrade(v1, "/a", "--install", "--wait").WantSuccess()
	s.load(s.caller("/a"))
	return s
}

// upgrade runs Helm 4 beside the test. The route gets a rule for each of the paths, which have commas between them.
func (s *site) upgrade(image, paths string, flags ...string) *rig.Wait {
	args := []string{
		"upgrade", "web", "test/traffic/testdata/chart", "--namespace", s.namespace,
		"--set", "image=" + image, "--set", "paths={" + paths + "}",
	}
	return rig.InBackground(s.t, func() error {
		_, err := s.RunHelm(s.t.Context(), "helm4", append(args, flags...)...)
		return err
	})
}

// wantNoDrift compares the release with the cluster by a server-side diff, which also fails on a conflict.
func (s *site) wantNoDrift() {
	s.t.Helper()
	manifest, err := s.RunHelm(s.t.Context(), "helm4", "get", "manifest", "web", "--namespace", s.namespace)
	rig.Must(s.t, err)
	_, err = s.kubectl(manifest, "diff", "--server-side", "--field-manager=helm", "--filename", "-")
	rig.Must(s.t, err)
}

// liveRollout waits until the API shows a rollout that has not ended.
func (s *site) liveRollout() (rollout *rig.Rollout) {
	s.t.Helper()
	rig.Eventually(s.t, "a live rollout", func() error {
		var page struct{ Items []*store.Rollout }
		s.api.Do(http.MethodGet, rig.RolloutsPath(s.namespace), nil).Decode(s.t, &page)
		for _, view := range page.Items {
			if !view.Phase.Ended() {
				rollout = s.api.Rollout(s.t, s.namespace, view.Name)
				return nil
			}
		}
		return errors.New("there is none")
	})
	return rollout
}

func TestHelmWaitsForACanaryAndSeesNoDrift(t *testing.T) {
	s := helmSite(t)
	before := s.snapshot()

	upgrade := s.upgrade(v2, "/a", "--wait")
	rollout := s.liveRollout()
	s.awaitGate(rollout, 0, 20)
	upgrade.WantWaiting()
	s.wantSplitOf(s.caller("/a"), split{v1: 80, v2: 20})
	s.wantNoDrift()

	rollout.Do("resume")
	upgrade.WantSuccess()
	rig.Must(t, s.checkPods(pods{v2: 2}))
	rollout.Await(store.PhaseSucceeded, "Completed")
	s.wantAsItWas(before)
	s.wantNoDrift()
	s.settle(pods{v2: 2})
}

func TestHelmChangesAHeldRouteAndUpgradesThroughARollback(t *testing.T) {
	s := helmSite(t)
	s.upgrade(v2, "/a").WantSuccess()
	rollout := s.liveRollout()
	s.awaitGate(rollout, 0, 20)

	s.upgrade(v2, "/a,/b").WantSuccess()
	s.load(s.caller("/b"))
	s.wantSplitOf(s.caller("/b"), split{v1: 80, v2: 20})
	s.wantNoDrift()

	rollout.Do("abort")
	rollout.Until("the end", func(view *store.Rollout) bool {
		s.upgrade(v2, "/a,/b").WantSuccess()
		return view.Phase.Ended()
	})
	rollout.Await(store.PhaseRolledBack, "Aborted")
	s.wantNoDrift()
	s.wantHandedBack(2)
	s.settle(pods{v1: 2})
	s.wantSplitOf(s.caller("/b"), split{v1: 100})

	s.upgrade(v1, "/a,/b,/c", "--wait").WantSuccess()
	s.wantHandedBack(3)
}

// wantHandedBack checks that nothing of Tidegate's is left in a route that has changed, with so many rules.
func (s *site) wantHandedBack(rules int) {
	s.t.Helper()
	route := s.route()
	if metadata := fmt.Sprint(route.ObjectMeta); strings.Contains(metadata, "tidegate") {
		s.t.Errorf("the route's metadata is %s", metadata)
	}
	var got []string
	for _, rule := range route.Spec.Rules {
		for _, backend := range rule.BackendRefs {
			got = append(got, fmt.Sprint(backend.Name, "=", *backend.Weight))
		}
	}
	rig.WantEqual(s.t, slices.Repeat([]string{"web=1"}, rules), got)
	if added := s.addedServices(); len(added) > 0 {
		s.t.Errorf("%d Services with the label %s are left", len(added), v1alpha1.LabelTraffic)
	}
}

func TestTheRouteIsAppliedAgainAndAgainThroughARolloutAndItsAbort(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"forced apply": {"apply", "--server-side", "--force-conflicts", "--field-manager=sync", "--filename", "-"},
		"replace":      {"replace", "--filename", "-"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.serveWeb(v1, 2)
			write := func() error {
				_, err := s.kubectl(rig.Route("HTTPRoute", "web", toWeb), command...)
				return err
			}
			stop := s.everySecond(func() error { return ignoreOvertaken(write()) })

			rollout := s.roll(v2, canary)
			s.awaitGate(rollout, 0, 20)
			version := s.route().ResourceVersion
			rig.Must(t, write())
			s.wantSplit(split{v1: 80, v2: 20})
			if s.route().ResourceVersion != version {
				t.Error("at the gate, writing the same route again has changed it")
			}

			abort(rollout)
			stop()
			s.wantHandedBack(1)
			s.wantOnly(v1, 2)
		})
	}
}

// ignoreOvertaken is for kubectl replace, which reads the resourceVersion and then sends it. Any write in between fails
// it, the gateway's of the status too.
func ignoreOvertaken(err error) error {
	if err != nil && strings.Contains(err.Error(), "the object has been modified") {
		return nil
	}
	return err
}

// everySecond repeats a write until stop, which fails the test if one has failed.
func (s *site) everySecond(write func() error) (stop func()) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	writes := rig.InBackground(s.t, func() error {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ctx.Done():
				return nil
			case <-ticks:
			}
			if err := write(); err != nil {
				return err
			}
		}
	})
	return func() {
		s.t.Helper()
		cancel()
		writes.WantSuccess()
	}
}
