package web

import (
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// The rollouts have no target and the pods are never scheduled: to the dashboard, only their number matters.
func TestTheDashboardAtScale(t *testing.T) {
	r := rig.New(t)
	rig.Must(t, r.Sandbox.ControllerManager().Kill())
	server, err := r.Serve()
	rig.Must(t, err)
	namespace := r.Namespace(t)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 5000 {
		template := rig.Deployment(namespace, "many", "web:v1", 1).Spec.Template
		template.Namespace, template.Name = namespace, fmt.Sprintf("pod-%04d", i)
		template.Spec.SchedulerName = "none"
		group.Go(func() error {
			return r.Kube.Create(t.Context(), &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
		})
	}
	for i := range 1000 {
		rollout := &v1alpha1.Rollout{
			Spec: v1alpha1.RolloutSpec{
				Target: v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: fmt.Sprint("web-", i)},
				Images: map[string]string{"app": "web:v2"},
			},
		}
		rollout.Namespace, rollout.Name = namespace, fmt.Sprintf("release-%04d", i)
		rollout.Spec.Default()
		group.Go(func() error { return r.Kube.Create(t.Context(), rollout) })
	}
	rig.Must(t, group.Wait())
	token := r.Token("grace", namespace+"=admin")
	set := `{"selector": {"matchLabels": {"app": "many"}}, "containers": [{"name": "agent", "image": "agent:v1"}]}`
	reply := server.As(token).Do(http.MethodPut, "/api/v1/namespaces/"+namespace+"/sidecarsets/agent", set)
	reply.Want(t, http.StatusCreated)
	rig.Playwright(t, "scale.spec", map[string]string{"URL": server.URL, "NAMESPACE": namespace, "TOKEN": token})
}
