package standby

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestKillsAndDelayedWatches(t *testing.T) {
	t.Parallel()
	own := spare.Borrow(t)
	lag := own.Lag(t)
	server, err := own.Serve("--kubeconfig", lag.Kubeconfig)
	rig.Must(t, err)
	s, broken := siteOn(t, own, server), siteOn(t, own, server)
	rig.Follow(t, own, broken.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		if _, standby := split(all); len(standby) > 5 {
			return fmt.Errorf("a pool of 5 had %d pods", len(standby))
		}
		return nil
	})
	s.withPool(2, 2)

	kept := append(s.serving(), s.standby()...)
	s.scale(3)
	rig.Eventually(t, "a promotion", func() error {
		if n := len(s.serving().among(kept)); n != 3 {
			return fmt.Errorf("%d of the pods serve", n)
		}
		return nil
	})
	server.Kill()
	s.awaitServing(3, 3, kept)
	rig.Must(t, server.Start())
	s.awaitFull(2)
	s.awaitServing(3, 3, kept)
	s.awaitPool("the count", func(pool *store.StandbyPool) bool { return pool.Promoted == 1 })

	kept = append(s.serving(), s.standby()...)
	broken.Create(t, broken.web("web:never-ready", 0))
	release := lag.Hold()
	defer release()
	broken.put(5)
	// Each of these wakes a controller whose cache shows none of the pods that it has made.
	for i := 0; i < 5; i++ {
		broken.patch(broken.web("", 0), fmt.Sprintf(`{"metadata": {"annotations": {"nudge": "%d"}}}`, i))
		time.Sleep(100 * time.Millisecond)
	}
	s.scale(4)
	s.scale(6)
	s.awaitServing(6, 5, kept)
	release()
	s.awaitPool("the counts", func(pool *store.StandbyPool) bool { return pool.Promoted == 3 && pool.Ready == 2 })

	server.Kill()
	rig.Must(t, server.Start())
	broken.awaitStandby("five pods", func(standby pods) bool { return len(standby) == 5 })
	broken.awaitCondition("Ready", "NotReady in web-standby-")
}

func TestAPodOfTheOldTemplateIsNeverPromoted(t *testing.T) {
	s := newSite(t)
	s.withPool(2, 2)
	warm := s.standby()
	rig.Follow(t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		serving, _ := split(all)
		for _, pod := range serving.among(warm) {
			status := pod.Status.ContainerStatuses[0]
			if pod.Spec.Containers[0].Image != v2 || status.RestartCount == 0 ||
				!status.Ready {
				return fmt.Errorf("%s was promoted with %+v", pod.Name, status)
			}
		}
		return nil
	})
	patch := fmt.Sprintf(`{"spec": {"replicas": 4, `+
		`"template": {"spec": {"containers": [{"name": "app", "image": %q}]}}}}`, v2)
	s.patch(s.web("", 0), patch)
	rig.Eventually(t, "four new pods", func() error {
		if serving := s.serving(); len(serving) != 4 || len(serving.on(v2).where(rig.IsReady)) != 4 {
			return fmt.Errorf("%d of %d are new", len(serving.on(v2)), len(serving))
		}
		return nil
	})
}

func TestOnlyReadyPodsArePromoted(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web(v1+"-slow-stop-30s", 1))
	s.put(3)
	s.awaitFull(3)
	warm := s.standby()
	s.patch(warm[1], `{"metadata": {"annotations": {"sandbox.tidegate.dev/unready": "true"}}}`)
	s.awaitPool("the unready pod", func(pool *store.StandbyPool) bool { return pool.Ready == 2 })
	// The pool shrinks, so that no replacement joins the terminating pod.
	s.patch(warm[2], `{"metadata": {"annotations": {"sandbox.tidegate.dev/unready": "true"}}}`)
	s.awaitPool("the unready pods", func(pool *store.StandbyPool) bool { return pool.Ready == 1 })
	s.put(2)
	s.awaitStandby("a terminating pod", func(standby pods) bool { return len(standby) == 2 })

	s.scale(4)
	s.awaitServing(4, 1, warm)
	s.awaitPool("the counts", func(pool *store.StandbyPool) bool { return pool.Promoted == 1 && pool.ColdStarts == 2 })
}
