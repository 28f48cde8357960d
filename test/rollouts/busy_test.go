package rollouts

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/target"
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
			err = s.Kube.Patch(
				ctx,
				d,
				client.RawPatch(
					types.MergePatchType,
					fmt.Appendf(nil, `{"metadata": {"annotations": {"noise": "%d"}}}`, n),
				),
			)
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

func TestAWriteOvertakenByAnotherLandsOnlyIfThatWasNoise(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		labels  map[string]string
		between string
		want    error
	}{
		"an annotation":            {map[string]string{"team": "a"}, `{"metadata": {"annotations": {"noise": "1"}}}`, nil},
		"an annotation, no labels": {nil, `{"metadata": {"annotations": {"noise": "1"}}}`, nil},
		"a first label":            {nil, `{"metadata": {"labels": {"team": "a"}}}`, target.ErrStale},
		"another hold":             {map[string]string{"team": "a"}, `{"metadata": {"labels": {"` + v1alpha1.LabelHold + `": "other"}}}`, target.ErrStale},
		"the spec":                 {nil, `{"spec": {"minReadySeconds": 1}}`, target.ErrStale},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			d := rig.Deployment(s.namespace, "web", "web:v1", 1)
			d.Labels = c.labels
			s.CreateReady(t, d)
			r := &v1alpha1.Rollout{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "r", UID: "ours"},
				Spec: v1alpha1.RolloutSpec{
					Target: v1alpha1.Target{
						Kind: v1alpha1.KindDeployment,
						Name: "web",
					},
					Images: map[string]string{"app": "web:v2"},
				},
			}
			snapshot, err := target.Load(t.Context(), target.Live(s.Kube), r, time.Now())
			rig.Must(t, err)
			claim := snapshot.Plan(rollout.Action{Verb: rollout.Claim})

			rig.Must(
				t,
				s.Kube.Patch(
					t.Context(),
					d,
					client.RawPatch(types.MergePatchType, []byte(c.between)),
					client.FieldOwner("tidegate"),
				),
			)
			if err := claim(t.Context(), s.Kube); !errors.Is(err, c.want) {
				t.Fatalf("the claim gave %v, want %v", err, c.want)
			}
			var after appsv1.Deployment
			rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKeyFromObject(d), &after))
			if held := after.Labels[v1alpha1.LabelHold] == "ours"; held != (c.want == nil) ||
				after.Annotations["noise"] != d.Annotations["noise"] {
				t.Errorf("labels %v, annotations %v", after.Labels, after.Annotations)
			}
		})
	}
}
