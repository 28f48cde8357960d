//go:build traffic && linux

package traffic

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

// The other tests rest on this: requests reach the pods, a split can be measured, and a lost request is seen.
func TestTraefikWorksInTheSandbox(t *testing.T) {
	s := newSite(t)
	s.startTraefik()
	s.deploy("web", v1, 2)
	s.deploy("other", "other:v1", 1)
	s.apply(rig.Route("HTTPRoute", "web",
		"[{backendRefs: [{name: web, port: 80, weight: 70}, {name: other, port: 80, weight: 30}]}]"))
	s.awaitAnswers(s.caller("/"))
	s.wantSplit(split{v1: 70, "other:v1": 30})
	if checkSplit(s.caller("/").Sample(sampleSize), split{v1: 80, "other:v1": 20}) == nil {
		t.Error("30% passes for 20%")
	}

	load := s.caller("/").Load(t, loadInterval)
	s.Scale(t, rig.Deployment(s.namespace, "other", "", 0), 0)
	rig.Eventually(t, "a failure", func() error { return failed(load.Answers()) })
}

func TestAPodAnswersUntilItHasStopped(t *testing.T) {
	s := newSite(t)
	const image = "web:v1-slow-stop-1h"
	s.deploy("web", image, 1)
	pod := s.Pods(t, s.namespace)[0]
	caller := rig.NewCaller(t, "http://"+pod.Status.PodIP+":8080")
	rig.Must(t, s.Kube.Delete(t.Context(), pod))
	rig.Consistently(t, "a terminating pod answers", time.Second, func() error {
		return checkSplit(caller.Sample(1), split{image: 100})
	})

	rig.Must(t, s.Kube.Delete(t.Context(), pod, client.GracePeriodSeconds(1)))
	rig.Eventually(t, "a refused connection", func() error {
		if answer := caller.Call(); !errors.Is(answer.Err, syscall.ECONNREFUSED) {
			return fmt.Errorf("the answer is %+v", answer)
		}
		return nil
	})
}

func failed(answers rig.Answers) error {
	if answers.Err() == nil {
		return fmt.Errorf("all %d requests were answered", len(answers))
	}
	return nil
}
