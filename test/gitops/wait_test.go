package gitops

import (
	"fmt"
	"os/exec"

	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) rolloutStatus() *rig.Wait {
	return rig.InBackground(s.t, func() error {
		_, err := s.Kubectl("rollout", "status", s.kind+"/web", "--namespace", s.namespace, "--timeout=2m")
		return err
	})
}

// watch runs `tidegate rollout watch` on the workload.
func (s *site) watch() *rig.Wait {
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), binary, "rollout", "watch", s.kind+"/web", "--namespace", s.namespace)
	cmd.Env = []string{"TIDEGATE_URL=" + server.URL, "TIDEGATE_TOKEN=" + s.Token("ci", s.namespace+"=viewer")}
	return rig.InBackground(s.t, func() error {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
}
