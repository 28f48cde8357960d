package rollouts

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

// annotate changes an annotation 20 times a second. Kubernetes' own controller writes a status only
// to the version that it has read, and on a loaded machine would never get one in. So whenever that
// is a second behind, the annotations wait for it.
func (s *site) annotate(ctx context.Context) error {
	d := rig.Deployment(s.namespace, "web", "", 0)
	ticks := time.NewTicker(50 * time.Millisecond)
	defer ticks.Stop()
	for n := 1; ; n++ {
		<-ticks.C
		var err error
		if d.Generation-d.Status.ObservedGeneration >= 20 {
			err = s.Kube.Get(ctx, client.ObjectKeyFromObject(d), d)
		} else {
			noise := fmt.Appendf(nil, `{"metadata": {"annotations": {"noise": "%d"}}}`, n)
			err = s.Kube.Patch(ctx, d, client.RawPatch(types.MergePatchType, noise))
		}
		if err != nil {
			return err
		}
	}
}

func TestABusyWorkloadAndBrokenWatches(t *testing.T) {
	t.Parallel()
	own := spare.Borrow(t)
	relay := own.Relay(t)
	s := siteOn(t, own, serve(t, own, "--kubeconfig", relay.Kubeconfig))
	const image = "web:v2-slow-start-300ms"
	s.deployment("web:v1", 10, budgets("2", "0"))
	s.promises(10, 10)
	s.asksAtMost(12)
	s.inOrder()
	r := s.start(image, `[{replicas: 2, bakeSeconds: 1}, {replicas: 4}, {replicas: 6, bakeSeconds: 1}, {replicas: 8}]`)

	ctx, stop := context.WithCancel(t.Context())
	var noise sync.WaitGroup
	defer noise.Wait()
	defer stop()
	noise.Go(func() {
		// client-go backs off for longer after each cut, so endless cuts would only test that.
		for _, wait := range []time.Duration{500, 2000, 3500} {
			time.Sleep(wait * time.Millisecond)
			relay.Cut()
		}
	})
	noise.Go(func() {
		if err := s.annotate(ctx); ctx.Err() == nil {
			t.Error(err)
		}
	})
	rig.Eventually(t, "the end", func() error {
		if status := s.stored().Status; !status.Phase.Ended() {
			return fmt.Errorf("it is %s: %s", status.Phase, status.Message)
		}
		return nil
	})
	stop()
	noise.Wait()
	s.succeeds(r, image)
}
