// Package optional makes a kind whose CRD may be absent look like one that is always served, and then has no objects.
//
// So no controller, watch or list needs to know whether the CRD is there, and none needs a restart when it comes or
// goes. A kind is optional if its Go type implements Kind.
package optional

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Kind is implemented by the Go type of a namespaced custom resource that may be absent, and by its list.
type Kind interface {
	// ServedAs returns the versions that the type can be read from, the preferred one first.
	ServedAs() []schema.GroupVersionResource
}

// Object is one object of such a kind.
type Object interface {
	Kind
	// ReadAs returns the version that its fields are of, and that a patch of it must be sent in.
	ReadAs() schema.GroupVersion
	// ForPatch returns it, and an edited copy of it, in a version in which that change is accepted.
	ForPatch(edited runtime.Object) (before, after runtime.Object)
}

// NotInstalledError is the NotFound for an object whose kind the cluster does not serve.
type NotInstalledError struct {
	// CRD is the name of the missing CustomResourceDefinition.
	CRD string
}

func (e *NotInstalledError) Error() string {
	return fmt.Sprintf("the cluster does not have the CustomResourceDefinition %s", e.CRD)
}

// Status implements apierrors.APIStatus.
func (e *NotInstalledError) Status() metav1.Status {
	return metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotFound,
		Reason:  metav1.StatusReasonNotFound,
		Message: e.Error(),
	}
}

func crdOf(kind Kind) string { return kind.ServedAs()[0].GroupResource().String() }

// isUnserved tells the 404 for a whole resource from that for one object, which names it.
func isUnserved(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return false
	}
	details := status.ErrStatus.Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}

// IgnoreUnknown returns nil for the error of a client or a cache that was built without this package, and does not know
// an optional kind. Programs that import Tidegate's packages have such.
func IgnoreUnknown(err error) error {
	if runtime.IsNotRegisteredError(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

// Mapper returns a provider of mappers that know the scheme's optional kinds without asking kube-apiserver.
func Mapper(scheme *runtime.Scheme) func(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	known := map[schema.GroupKind]schema.GroupResource{}
	for name, goType := range scheme.AllKnownTypes() {
		if object, isOptional := reflect.New(goType).Interface().(Object); isOptional {
			known[name.GroupKind()] = object.ServedAs()[0].GroupResource()
		}
	}
	return func(config *rest.Config, web *http.Client) (meta.RESTMapper, error) {
		discovered, err := apiutil.NewDynamicRESTMapper(config, web)
		return mapper{RESTMapper: discovered, known: known}, err
	}
}

type mapper struct {
	meta.RESTMapper
	known map[schema.GroupKind]schema.GroupResource
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	resource, isOptional := m.known[kind]
	if !isOptional || len(versions) == 0 {
		return m.RESTMapper.RESTMapping(kind, versions...)
	}
	return &meta.RESTMapping{
		Resource:         resource.WithVersion(versions[0]),
		GroupVersionKind: kind.WithVersion(versions[0]),
		Scope:            meta.RESTScopeNamespace,
	}, nil
}
