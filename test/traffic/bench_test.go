//go:build traffic && linux

package traffic

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// benchInterval is the resolution of the figures.
const benchInterval = time.Millisecond

// An abort of blue-green during its bake, beside a patch by hand of the weights of a route to two Deployments.
func BenchmarkTrafficAbort(b *testing.B) {
	for _, traefik := range []struct {
		name  string
		start func(*site)
	}{{"defaults", (*site).startTraefikWithDefaults}, {"prompt", (*site).startTraefik}} {
		b.Run(traefik.name, func(b *testing.B) {
			fresh := func() *site {
				s := siteOn(b, rig.Shared(), shared)
				traefik.start(s)
				return s
			}
			rig.Medians(b, func(int) rig.Figures {
				ours, byHand := fresh().timeAnAbort(), fresh().timeAPatch()
				return rig.Figures{
					"abort-ms": ours.sinceRequest, "abort-confirmed-ms": ours.sinceConfirmation,
					"patch-ms": byHand.sinceRequest, "patch-confirmed-ms": byHand.sinceConfirmation,
					"ratio": ours.sinceRequest / byHand.sinceRequest,
				}
			})
		})
	}
}

// lastGreen is when the last request was sent that green answered, in milliseconds.
type lastGreen struct{ sinceRequest, sinceConfirmation float64 }

func (s *site) timeAnAbort() lastGreen {
	s.deployWeb(blue, 3)
	rollout := s.bakeGreen()
	last := s.timeTheWayBack(func() { rollout.Do("abort") })
	rollout.Await(store.PhaseRolledBack, "Aborted")
	return last
}

func (s *site) timeAPatch() lastGreen {
	const rules = `[{"backendRefs": [{"name": "blue", "port": 80, "weight": %d},
		{"name": "green", "port": 80, "weight": %d}]}]`
	s.deploy("blue", blue, 3)
	s.deploy("green", green, 3)
	s.apply(rig.Route("HTTPRoute", "web", fmt.Sprintf(rules, 0, 100)))
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"rules": `+rules+`}}`, 100, 0))
	route := s.route()
	return s.timeTheWayBack(func() { rig.Must(s.t, s.Kube.Patch(s.t.Context(), route, patch)) })
}

func (s *site) timeTheWayBack(request func()) lastGreen {
	caller := s.caller("/")
	s.awaitAnswers(caller)
	load := caller.Load(s.t, benchInterval)
	// A drain outlasts Traefik's throttle, so the change finds the gateway at rest, as it does during a long bake.
	drain := time.Duration(s.drainSeconds) * time.Second
	time.Sleep(drain)
	rig.Must(s.t, checkSplit(load.Answers(), split{green: 100}))

	confirmation := s.nextConfirmation()
	requested := time.Now()
	request()
	confirmed := confirmation()
	time.Sleep(drain)
	answers := load.Stop()
	rig.Must(s.t, answers.Err())
	last := answers.LastTo(green)
	rig.Must(s.t, checkSplit(answers.Since(last), split{blue: 100}))
	return lastGreen{
		sinceRequest:      1000 * last.Sub(requested).Seconds(),
		sinceConfirmation: 1000 * last.Sub(confirmed).Seconds(),
	}
}
