//go:build traffic && linux

package traffic

import (
	"errors"
	"fmt"
	"math"
	"time"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	loadInterval = 20 * time.Millisecond
	sampleSize   = 1000
)

// split has the percentage of requests that each image answers.
type split = map[string]float64

// startTraefik gives the site a gateway that follows at once.
func (s *site) startTraefik() {
	s.drainSeconds = 2
	s.url = s.StartTraefik(s.t, s.namespace, rig.PromptTraefik(s.t)...)
}

// startTraefikWithDefaults gives it one that lags behind its own confirmations.
func (s *site) startTraefikWithDefaults() {
	s.drainSeconds = 4
	s.url = s.StartTraefik(s.t, s.namespace)
}

// serveWeb deploys web behind Traefik, under load.
func (s *site) serveWeb(image string, size int32) *rig.Load {
	s.t.Helper()
	s.startTraefik()
	s.deployWeb(image, size)
	return s.load(s.caller("/"))
}

func (s *site) caller(path string, headers ...string) *rig.Caller {
	return rig.NewCaller(s.t, s.url+path, headers...)
}

// load waits until the gateway answers. From then on it sends requests steadily, and none may fail.
func (s *site) load(caller *rig.Caller) *rig.Load {
	s.t.Helper()
	s.awaitAnswers(caller)
	load := caller.Load(s.t, loadInterval)
	s.t.Cleanup(func() {
		answers := load.Stop()
		s.t.Logf("%d requests: %v", len(answers), answers.ByImage())
		if len(answers) == 0 {
			s.t.Error("the load has sent no request")
		}
		if err := answers.Err(); err != nil {
			s.t.Error(err)
		}
	})
	return load
}

func (s *site) awaitAnswers(caller *rig.Caller) {
	s.t.Helper()
	rig.Eventually(s.t, "the gateway's first answers", func() error { return caller.Sample(20).Err() })
}

// wantSplit measures requests without a header. It does not wait.
func (s *site) wantSplit(want split) {
	s.t.Helper()
	s.wantSplitOf(s.caller("/"), want)
}

func (s *site) wantSplitOf(caller *rig.Caller, want split) {
	s.t.Helper()
	rig.Must(s.t, checkSplit(caller.Sample(sampleSize), want))
}

// checkSplit allows four standard deviations: 5% of 1,000 may be 23 to 77, and 0% or 100% must be exact.
func checkSplit(answers rig.Answers, want split) error {
	if len(answers) == 0 {
		return errors.New("there are no answers")
	}
	if err := answers.Err(); err != nil {
		return err
	}
	got, n, expected := answers.ByImage(), float64(len(answers)), 0
	wrong := fmt.Errorf("%d requests went to %v, want the percentages %v", len(answers), got, want)
	for image, percent := range want {
		share := percent / 100
		if math.Abs(float64(got[image])-n*share) > 4*math.Sqrt(n*share*(1-share)) {
			return wrong
		}
		expected += got[image]
	}
	if expected != len(answers) {
		return wrong
	}
	return nil
}

// settle waits until the pods are these, and every other has stopped. A request that still went to one would fail.
func (s *site) settle(want pods) {
	s.t.Helper()
	rig.Eventually(s.t, "the last pod to stop", func() error {
		for _, pod := range s.Pods(s.t, s.namespace) {
			if pod.DeletionTimestamp != nil {
				return fmt.Errorf("%s is terminating", pod.Name)
			}
		}
		return s.checkPods(want)
	})
}

// wantOnly checks that web has come to rest on one image, which answers every request.
func (s *site) wantOnly(image string, size int) {
	s.t.Helper()
	s.settle(pods{image: size})
	rig.Must(s.t, checkSplit(s.caller("/").Sample(100), split{image: 100}))
}
