package cli

import (
	"testing"

	"tidegate.dev/tidegate/store"
)

func TestTargetsAreSpeltAsForKubectl(t *testing.T) {
	const workloads = "/api/v1/namespaces/shop/workloads/web?kind="
	s := &session{namespace: "shop"}
	for text, want := range map[string]string{
		"deployment/web":   workloads + "Deployment",
		"Deployments/web":  workloads + "Deployment",
		"deploy/web":       workloads + "Deployment",
		"deploys/web":      workloads + "Deployment",
		"sts/web":          workloads + "StatefulSet",
		"statefulsets/web": workloads + "StatefulSet",
		"SidecarSet/web":   "/api/v1/namespaces/shop/sidecarsets/web",
		"placement/web":    "/api/v1/namespaces/shop/placements/web",
	} {
		target, err := parseTarget(text)
		if got := s.targetPath(target); err != nil || got != want {
			t.Errorf("%s leads to %s and %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"web", "deployment", "deployment/", "/web", "s/web", "pod/web"} {
		if target, err := parseTarget(text); err == nil || target != (store.Target{}) {
			t.Errorf("%s is taken for %+v", text, target)
		}
	}
}
