package rollout

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// onlyMetadata asks kube-apiserver to answer with an object's metadata, in protobuf.
const onlyMetadata = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// statusWriter stores the statuses of rollouts and groups. Unlike controller-runtime's client it does not have the
// whole object sent back, since decoding that costs more than the rest of the write.
type statusWriter struct{ rest rest.Interface }

func newStatusWriter(mgr manager.Manager) (statusWriter, error) {
	codecs := serializer.NewCodecFactory(mgr.GetScheme())
	kind := v1alpha1.GroupVersion.WithKind("Rollout")
	group, err := apiutil.RESTClientForGVK(kind, false, false, mgr.GetConfig(), codecs, mgr.GetHTTPClient())
	return statusWriter{rest: group}, err
}

// update stores the object's status if the object is unchanged, and gives it its new resourceVersion.
func (w statusWriter) update(ctx context.Context, resource string, object client.Object) error {
	var stored metav1.PartialObjectMetadata
	err := w.rest.Put().
		Namespace(object.GetNamespace()).Resource(resource).Name(object.GetName()).SubResource("status").
		SetHeader("Accept", onlyMetadata).
		Body(object).
		Do(ctx).
		Into(&stored)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	object.SetResourceVersion(stored.ResourceVersion)
	return nil
}
