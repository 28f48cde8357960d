package placements

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// awaitReachable is for member 0.
func (s *site) awaitReachable(want store.ConditionStatus) (view store.Cluster) {
	s.t.Helper()
	rig.Eventually(s.t, "the cluster's reachability", func() error {
		s.api.Do(http.MethodGet, "/api/v1/clusters/"+s.cluster(0), nil).Decode(s.t, &view)
		if view.Reachable != want {
			return fmt.Errorf("it is %+v", view)
		}
		return nil
	})
	return view
}

// behindRelay registers member 0 through a relay, and the others as they are.
func behindRelay(t *testing.T) (*site, *rig.Relay) {
	s, relay := newSite(t, 1, 2), members[0].Relay(t)
	s.registerAt(0, relay.Kubeconfig)
	s.land(spec(v1))
	return s, relay
}

func TestAMemberHangsAndReturns(t *testing.T) {
	s, relay := behindRelay(t)
	s.always(0, never(""))
	thaw := relay.Freeze()
	defer thaw()
	// It is first in order, and nobody knows yet that it hangs.
	s.put(spec(v2))
	s.stays(v1, v2, v2)
	s.awaitReachable(store.ConditionFalse)
	b, view := s.awaitBinding(0, "Unreachable"), s.await("Unreachable")
	if !b.Retriable || b.Failed || view.UpdatedClusters != 2 || view.UnreachableClusters != 1 {
		t.Errorf("the binding is %+v, and the placement %+v", b, view)
	}
	thaw()
	s.await("Available")
	s.want(v2, v2, v2)
	s.awaitReachable(store.ConditionTrue)
}

func TestAMemberThatReturnsWaitsForItsTurn(t *testing.T) {
	s, relay := behindRelay(t)
	s.always(0, never(broken))
	thaw := relay.Freeze()
	defer thaw()
	s.put(spec(broken))
	s.stays(v1, broken, v1)
	thaw()
	s.awaitBinding(0, "Available")
	s.stays(v1, broken, v1)
}

func TestARolloutIsNotDoneWithoutItsUnreachableCluster(t *testing.T) {
	s, relay := behindRelay(t)
	relay.Close()
	s.awaitBinding(0, "Unreachable")
	r := s.roll(v2, gated)
	r.AwaitGate(0)
	s.want(v1, v2, v1)
	r.Do("resume")
	s.stays(v1, v2, v2)
	if view := r.Get(); view.Phase != store.PhaseRolling {
		t.Fatalf("it is %s: %s", view.Phase, view.Message)
	}
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
	s.want(v1, v1, v1)
}

func TestUnregisteringListsWhatStays(t *testing.T) {
	s, relay := behindRelay(t)
	relay.Close()
	s.awaitReachable(store.ConditionFalse)
	for _, i := range []int{0, 1} {
		var view store.UnregisteredCluster
		s.unregister(i).Decode(t, &view)
		want := (store.PlacedObject{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"})
		if len(view.LeftBehind) != 1 || view.LeftBehind[0].PlacedObject != want {
			t.Errorf("cluster %d leaves %+v", i, view.LeftBehind)
		}
	}
	s.land(spec(v2))
	s.stays(v1, v1, v2)
	rig.Eventually(t, "the bindings and the kubeconfig to go", func() error {
		var secrets corev1.SecretList
		rig.Must(t, s.Kube.List(t.Context(), &secrets, client.MatchingLabels{v1alpha1.LabelCluster: s.cluster(0)}))
		if b := s.binding(0); b.Cluster != "" || len(secrets.Items) > 0 {
			return fmt.Errorf("there are %+v and %d Secrets", b, len(secrets.Items))
		}
		return nil
	})
	// A cluster that comes back knows its objects again.
	s.register(1)
	s.stays(v1, v2, v2)
}

func TestNoAvailabilityIsReadFromAnOldStatus(t *testing.T) {
	s, controllers := aloneSite(t, 0, 1, 2), members[0].Sandbox.ControllerManager()
	s.land(spec(v1))
	rig.Must(t, controllers.Suspend())
	defer func() { _ = controllers.Resume() }()
	s.put(spec(v2))
	s.stays(v2, v1, v1)
	s.awaitBinding(0, "Starting")
	rig.Must(t, controllers.Resume())
	s.await("Available")
	s.want(v2, v2, v2)
}

func TestOnlyDeletingAPlacementDeletesItsWorkloads(t *testing.T) {
	s := newSite(t, 0)
	s.land(spec(v1))
	s.always(0, never(""))
	deletions := [][]string{
		{"bindings.tidegate.dev", "--all"},
		{"controllerrevisions", "--all"},
		{"placement/web", "--cascade=orphan"},
	}
	for _, args := range deletions {
		_, err := s.Kubectl(append([]string{"delete", "--wait=false", "--namespace", s.namespace}, args...)...)
		rig.Must(t, err)
		s.stays(v1, "", "")
	}
	s.awaitGone()
}

func TestRemovingTheCRDsLeavesTheWorkloads(t *testing.T) {
	hub := rig.New(t)
	own, err := hub.Serve()
	rig.Must(t, err)
	s := &site{Rig: hub, t: t, api: own.As(hub.Token("ci", "*=admin")), namespace: hub.Namespace(t)}
	s.path = "/api/v1/namespaces/" + s.namespace + "/placements/web"
	s.register(0)
	s.land(spec(v1))
	_, err = hub.Kubectl("delete", "crd", "placements.tidegate.dev", "--timeout=80s")
	rig.Must(t, err)
	s.stays(v1, "", "")
}
