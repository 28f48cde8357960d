package rig_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, nil) }

// Tests that expect no request from a server would pass for ever if the audit log were misread.
func TestRequestsShowsWhatAUserDid(t *testing.T) {
	r := rig.Shared()
	namespace := r.Namespace(t)
	workloads := []client.Object{
		rig.Deployment(namespace, "web", "web:v1", 2),
		rig.StatefulSet(namespace, "db", "db:v1", 2),
	}
	for _, workload := range workloads {
		r.CreateReady(t, workload)
		r.Scale(t, workload, 3)
		rig.Eventually(t, "a third pod and the request that asked for it", func() error {
			var pods corev1.PodList
			err := r.Kube.List(t.Context(), &pods, client.InNamespace(namespace),
				client.MatchingLabels{"app": workload.GetName()})
			if err != nil {
				return err
			}
			logged := slices.ContainsFunc(r.Requests("admin"), func(e rig.AuditEntry) bool {
				return e.Verb == "patch" && e.Subresource == "scale" && e.Namespace == namespace &&
					e.Name == workload.GetName() && e.Code == 200 && !e.At.IsZero()
			})
			if len(pods.Items) != 3 || !logged {
				return fmt.Errorf("%d pods, logged: %t", len(pods.Items), logged)
			}
			return nil
		})
	}
	if requests := r.Requests("tidegate"); len(requests) > 0 {
		t.Errorf("no server runs, but these are its requests: %v", requests)
	}
}
