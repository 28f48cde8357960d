//go:build traffic && linux

package traffic

import (
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// snapshot has a namespace's routes and Services by kind and name, with their managedFields. It leaves out only their
// status, and the counters of their writes.
type snapshot = map[string]any

func (s *site) snapshot() snapshot {
	s.t.Helper()
	all := snapshot{}
	gateway := schema.GroupVersion(gatewayv1.GroupVersion)
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("ServiceList"),
		gateway.WithKind("HTTPRouteList"),
		gateway.WithKind("GRPCRouteList"),
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		rig.Must(s.t, s.Kube.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
		for _, object := range list.Items {
			delete(object.Object, "status")
			object.SetResourceVersion("")
			object.SetGeneration(0)
			object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), isOfStatus))
			all[object.GetKind()+" "+object.GetName()] = object.Object
		}
	}
	return all
}

func isOfStatus(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" }

// wantAsItWas does not wait: a rollout hands everything back before its phase says that it has ended.
func (s *site) wantAsItWas(before snapshot) {
	s.t.Helper()
	if err := s.checkAsItWas(before); err != nil {
		s.t.Error(err)
	}
}

func (s *site) checkAsItWas(before snapshot) error {
	if diff := cmp.Diff(before, s.snapshot()); diff != "" {
		return fmt.Errorf("the routes and Services differ (-before +now):\n%s", diff)
	}
	var guarded appsv1.ReplicaSetList
	marked := client.HasLabels{v1alpha1.LabelTraffic}
	rig.Must(s.t, s.Kube.List(s.t.Context(), &guarded, client.InNamespace(s.namespace), marked))
	for _, set := range guarded.Items {
		if set.DeletionTimestamp == nil {
			return fmt.Errorf("ReplicaSet %s still has the label %s", set.Name, v1alpha1.LabelTraffic)
		}
	}
	return nil
}

// addedServices returns the Services of the revisions.
func (s *site) addedServices() []corev1.Service {
	s.t.Helper()
	var added corev1.ServiceList
	marked := client.HasLabels{v1alpha1.LabelTraffic}
	rig.Must(s.t, s.Kube.List(s.t.Context(), &added, client.InNamespace(s.namespace), marked))
	return added.Items
}
