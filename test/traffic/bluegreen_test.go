//go:build traffic && linux

package traffic

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// These pods stop at once, and cut their connections.
const blue, green = "web:blue", "web:green"

const blueGreen = "maxSurge: 100%, batches: " +
	"[{replicas: 100%, weight: 0, pause: true}, {replicas: 100%, weight: 100, bakeSeconds: 600}]"

func TestBlueGreenLosesNoRequestWithTraefiksDefaultsAndPodsThatStopAtOnce(t *testing.T) {
	s := newSite(t)
	s.startTraefikWithDefaults()
	s.deployWeb(blue, 3)
	s.load(s.caller("/"))
	before := s.snapshot()

	rollout := s.roll(green, blueGreen)
	s.awaitGate(rollout, 0, 0)
	rig.Must(t, s.checkPods(pods{blue: 3, green: 3}))
	s.wantSplit(split{blue: 100})

	rollout.Do("resume")
	rollout.Await(store.PhaseRolling, "Baking")
	s.wantSplit(split{green: 100})
	rig.Must(t, s.checkPods(pods{blue: 3, green: 3}))

	rollout.Do("promote")
	rollout.Await(store.PhaseSucceeded, "Completed")
	s.wantAsItWas(before)
	s.wantOnly(green, 3)
}

func TestAnAbortOfBlueGreenMovesEveryRequestBackInOneChangeOfTheRoute(t *testing.T) {
	s := newSite(t)
	load := s.serveWeb(blue, 3)
	before := s.snapshot()
	rollout := s.bakeGreen()
	s.wantSplit(split{green: 100})

	confirmed := s.nextConfirmation()
	abort(rollout)
	s.wantAsItWas(before)
	s.wantOnly(blue, 3)
	rig.Must(t, checkSplit(load.Stop().Since(confirmed().Add(time.Second)), split{blue: 100}))
}

// bakeGreen returns a blue-green rollout whose new pods have all the requests.
func (s *site) bakeGreen() *rig.Rollout {
	s.t.Helper()
	rollout := s.roll(green, blueGreen)
	s.awaitGate(rollout, 0, 0)
	rollout.Do("resume")
	rollout.Await(store.PhaseRolling, "Baking")
	return rollout
}

// nextConfirmation watches for the gateway to confirm the route's next change. The function waits, and says when.
func (s *site) nextConfirmation() func() time.Time {
	s.t.Helper()
	present := s.route().Generation
	seen := make(chan time.Time, 1)
	rig.Follow(s.t, s.Rig, s.namespace, &gatewayv1.HTTPRouteList{}, func(routes []*gatewayv1.HTTPRoute) error {
		if len(routes) != 1 {
			return fmt.Errorf("there are %d routes", len(routes))
		}
		if confirmedGeneration(routes[0]) > present {
			select {
			case seen <- time.Now():
			default:
			}
		}
		return nil
	})
	return func() time.Time {
		s.t.Helper()
		rig.Eventually(s.t, "the gateway's confirmation", func() error {
			if len(seen) == 0 {
				return errors.New("there is none")
			}
			return nil
		})
		return <-seen
	}
}

func confirmedGeneration(route *gatewayv1.HTTPRoute) int64 {
	for _, parent := range route.Status.Parents {
		if accepted := meta.FindStatusCondition(parent.Conditions, "Accepted"); accepted != nil {
			return accepted.ObservedGeneration
		}
	}
	return 0
}
