package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"tidegate.dev/tidegate/k8s/sandbox"
)

//go:embed placement.yaml
var samplePlacement string

// join registers the members and places the sample in them, with the commands that a user would run.
// It returns each member's kubeconfig by name.
func (s *server) join(ctx context.Context, token string, members []*sandbox.Sandbox) (map[string]string, error) {
	run := func(args ...string) error {
		args = append(args, "--url", s.url, "--namespace", "shop", "--token-file", "")
		cmd := exec.CommandContext(ctx, s.binary, args...)
		cmd.Env = append(os.Environ(), "TIDEGATE_TOKEN="+token)
		cmd.Stdin = strings.NewReader(samplePlacement)
		output, err := cmd.CombinedOutput()
		if err != nil {
			return fmt.Errorf("tidegate %s %s: %w: %s", args[0], args[1], err, output)
		}
		return nil
	}
	kubeconfigs := map[string]string{}
	for i, member := range members {
		region := []string{"eu", "us"}[i%2]
		name := fmt.Sprintf("%s-%d", region, 1+i/2)
		kubeconfigs[name] = member.Kubeconfig()
		err := run("cluster", "register", name,
			"--member-kubeconfig", member.Kubeconfig(), "--allow-namespace", "shop", "--label", "region="+region)
		if err != nil {
			return nil, err
		}
	}
	if len(members) == 0 {
		return kubeconfigs, nil
	}
	return kubeconfigs, run("placement", "apply", "--file", "-")
}
