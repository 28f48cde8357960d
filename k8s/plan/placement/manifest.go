package placement

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

var (
	apiVersionPattern = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]*/)?[a-z][-a-z0-9]*$`)
	kindPattern       = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,62}$`)
)

// clusterScoped lets the API refuse the usual ones at once. For any other kind, each member's own discovery decides.
var clusterScoped = map[string][]string{
	"":                       {"Namespace", "Node", "PersistentVolume"},
	"apiextensions.k8s.io":   {"CustomResourceDefinition"},
	"apiregistration.k8s.io": {"APIService"},
	"networking.k8s.io":      {"IngressClass"},
	"node.k8s.io":            {"RuntimeClass"},
	"scheduling.k8s.io":      {"PriorityClass"},
	"storage.k8s.io":         {"StorageClass", "CSIDriver"},
	"admissionregistration.k8s.io": {
		"MutatingWebhookConfiguration",
		"ValidatingWebhookConfiguration",
		"ValidatingAdmissionPolicy",
		"ValidatingAdmissionPolicyBinding",
	},
}

// hubKinds are Tidegate's own kinds that reach other clusters.
var hubKinds = []string{"Cluster", "Placement", "Binding"}

var (
	// serverFields are the fields of metadata that kube-apiserver sets.
	serverFields = []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink",
	}
	// The Deployment controller rewrites the first of serverAnnotations, which would look like drift for ever.
	serverAnnotations = []string{
		"deployment.kubernetes.io/revision", "kubectl.kubernetes.io/last-applied-configuration",
	}
)

// Validate checks a placement of the given namespace. Paths are relative to the spec, and no fault quotes
// a manifest's values.
func Validate(spec *v1alpha1.PlacementSpec, namespace string) field.ErrorList {
	errs := spec.Validate()
	if len(errs) > 0 {
		return errs
	}
	var objects []*unstructured.Unstructured
	seen := sets.New[string]()
	for i, manifest := range spec.Manifests {
		path := field.NewPath("manifests").Index(i)
		object := parse(manifest.Raw)
		name := NameOf(object)
		if err := checkManifest(object, namespace); err != nil {
			errs = append(errs, field.Forbidden(path, err.Error()))
		} else if seen.Has(KeyOf(name)) {
			errs = append(errs, field.Duplicate(path, name.String()))
		}
		seen.Insert(KeyOf(name))
		objects = append(objects, object)
	}
	for i, override := range spec.Overrides {
		if _, err := findTarget(objects, override.Target); err != nil {
			path := field.NewPath("overrides").Index(i).Child("target")
			errs = append(errs, field.Invalid(path, field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}

// parse gives an empty object for text that is none, which checkManifest then refuses.
func parse(text []byte) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	err := json.Unmarshal(text, &object.Object)
	if err != nil || object.Object == nil {
		object.Object = map[string]any{}
	}
	return object
}

// checkManifest keeps a tenant in its namespace, and from rights that the cluster's credential could grant.
func checkManifest(object *unstructured.Unstructured, namespace string) error {
	kind := object.GroupVersionKind()
	metadata, _ := object.Object["metadata"].(map[string]any)
	ttl, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "ttlSecondsAfterFinished")
	switch {
	case !apiVersionPattern.MatchString(object.GetAPIVersion()) || !kindPattern.MatchString(kind.Kind):
		return errors.New("it needs an apiVersion and a kind, such as apps/v1 and Deployment")
	case kind.Kind == "List":
		return errors.New("a List cannot be placed; give its items one by one")
	case kind.Group == "rbac.authorization.k8s.io" || kind.Group == "authorization.openshift.io":
		return fmt.Errorf("%s is an RBAC kind, and those cannot be placed", kind.Kind)
	case kind.Group == "" && kind.Kind == "Secret":
		return errors.New("a Secret would be stored here as plain text; deliver it another way")
	case slices.Contains(clusterScoped[kind.Group], kind.Kind):
		return fmt.Errorf("%s is cluster-scoped, and only namespaced kinds can be placed", kind.Kind)
	case kind.Group == v1alpha1.GroupVersion.Group && slices.Contains(hubKinds, kind.Kind):
		return fmt.Errorf("a %s would reach further clusters, so it cannot be placed", kind.Kind)
	case len(validation.IsDNS1123Subdomain(object.GetName())) > 0:
		return errors.New("metadata.name must be up to 253 lower-case letters, digits, '-' and '.'")
	case metadata["namespace"] != nil && metadata["namespace"] != "" && metadata["namespace"] != namespace:
		return fmt.Errorf("metadata.namespace must be %s, or be left out", namespace)
	case isJob(object) && ttl != nil:
		return errors.New("with spec.ttlSecondsAfterFinished the Job would be put back, and run again and again; " +
			"leave it out")
	case len(object.GetOwnerReferences()) > 0:
		return errors.New("metadata.ownerReferences cannot be placed: the owner's UID differs in each cluster")
	}
	for _, name := range []string{"labels", "annotations"} {
		if _, _, err := unstructured.NestedNullCoercingStringMap(metadata, name); err != nil {
			return fmt.Errorf("the values of metadata.%s must be strings; put numbers and booleans in quotes", name)
		}
	}
	return checkRemoval(object)
}

// dropServerFields removes what a server adds, so that the output of `kubectl get -o yaml` can be placed.
func dropServerFields(object *unstructured.Unstructured) {
	delete(object.Object, "status")
	for _, name := range serverFields {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	for _, name := range serverAnnotations {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", name)
	}
}

// findTarget returns the index of the one object that an override's target names.
func findTarget(objects []*unstructured.Unstructured, target v1alpha1.OverrideTarget) (int, error) {
	isTarget := func(object *unstructured.Unstructured) bool {
		versionFits := target.APIVersion == "" || target.APIVersion == object.GetAPIVersion()
		return versionFits && object.GetKind() == target.Kind && object.GetName() == target.Name
	}
	i := slices.IndexFunc(objects, isTarget)
	if i < 0 {
		return 0, fmt.Errorf("there is no %.63s %.253s among the manifests", target.Kind, target.Name)
	}
	if slices.ContainsFunc(objects[i+1:], isTarget) {
		return 0, errors.New("two manifests have that kind and name; add the apiVersion")
	}
	return i, nil
}

// NameOf returns an inventory entry that has only the object's name.
func NameOf(object *unstructured.Unstructured) v1alpha1.PlacedObject {
	return v1alpha1.PlacedObject{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName()}
}

// KeyOf identifies an object within a namespace. It leaves the version out: moving a manifest to a
// newer one must not prune the object.
func KeyOf(object v1alpha1.PlacedObject) string {
	group := schema.FromAPIVersionAndKind(object.APIVersion, object.Kind).Group
	return group + "/" + object.Kind + "/" + object.Name
}
