package gitops

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"tidegate.dev/tidegate/test/internal/rig"
)

// wait is a tool's wait for a release, which runs beside the test.
type wait struct {
	t     *testing.T
	ended chan struct{}
	err   error
}

// inBackground takes a function that returns when the test's context ends.
func (s *site) inBackground(run func() error) *wait {
	w := &wait{t: s.t, ended: make(chan struct{})}
	go func() {
		defer close(w.ended)
		w.err = run()
	}()
	s.t.Cleanup(func() { <-w.ended })
	return w
}

func (w *wait) wantWaiting() {
	w.t.Helper()
	rig.Consistently(w.t, "the tool waits", time.Second, func() error {
		select {
		case <-w.ended:
			return fmt.Errorf("it has returned %v", w.err) //nolint:errorlint // The error may be nil.
		default:
			return nil
		}
	})
}

// result fails the test unless the wait ends long before the tool's own timeout would end it.
func (w *wait) result() error {
	w.t.Helper()
	rig.Eventually(w.t, "the tool", func() error {
		select {
		case <-w.ended:
			return nil
		default:
			return errors.New("it still waits")
		}
	})
	return w.err
}

func (w *wait) wantSuccess() {
	w.t.Helper()
	rig.Must(w.t, w.result())
}

func (w *wait) wantFailure(words ...string) {
	w.t.Helper()
	err := w.result()
	if err == nil {
		w.t.Fatal("the tool reports a success")
	}
	rig.WantWords(w.t, err.Error(), words...)
}

func (s *site) rolloutStatus() *wait {
	return s.inBackground(func() error {
		_, err := s.Kubectl("rollout", "status", s.kind+"/web", "--namespace", s.namespace, "--timeout=2m")
		return err
	})
}

// watch runs `tidegate rollout watch` on the workload.
func (s *site) watch() *wait {
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), binary, "rollout", "watch", s.kind+"/web", "--namespace", s.namespace)
	cmd.Env = []string{"TIDEGATE_URL=" + server.URL, "TIDEGATE_TOKEN=" + s.Token("ci", s.namespace+"=viewer")}
	return s.inBackground(func() error {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
}
