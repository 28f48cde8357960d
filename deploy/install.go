// Package deploy installs what a cluster needs before Tidegate can run in it.
package deploy

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed guard.yaml crds/*.yaml
var manifests embed.FS

const guard = "guard.yaml"

// listKind finds that name in a CRD's text, which spares each start the parsing of thousands of lines.
var listKind = regexp.MustCompile(`\n +listKind: (\w+)`)

// Install applies the system namespace, the admission policy and the CRDs, and returns once the
// CRDs are served. It is safe to repeat.
func Install(ctx context.Context, kube client.Client, systemNamespace string) error {
	// The policy comes first, so that kube-apiserver has the longest time to load it.
	objects, err := read(append([]string{guard}, crds()...)...)
	if err != nil {
		return err
	}
	namespace := &unstructured.Unstructured{
		Object: map[string]any{
			"apiVersion": "v1",
			"kind":       "Namespace",
			"metadata":   map[string]any{"name": systemNamespace},
		},
	}
	for _, object := range append(objects, namespace) {
		if err := apply(ctx, kube, object); err != nil {
			return fmt.Errorf("installing %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// apply creates or updates one object. For a CRD it returns only once that is served.
func apply(ctx context.Context, kube client.Client, object *unstructured.Unstructured) error {
	if err := keepNamespaceSelector(ctx, kube, object); err != nil {
		return err
	}
	configuration := client.ApplyConfigurationFromUnstructured(object)
	if err := kube.Apply(ctx, configuration, client.FieldOwner("tidegate"), client.ForceOwnership); err != nil {
		return err
	}
	if object.GetKind() != "CustomResourceDefinition" {
		return nil
	}
	return awaitServed(ctx, kube, object)
}

// keepNamespaceSelector copies into a policy the namespaceSelector that the cluster has given it. We set none, but
// kube-apiserver treats matchConstraints as one value, so applying ours would remove it.
func keepNamespaceSelector(ctx context.Context, kube client.Reader, object *unstructured.Unstructured) error {
	if object.GetKind() != "ValidatingAdmissionPolicy" {
		return nil
	}
	var stored unstructured.Unstructured
	stored.SetGroupVersionKind(object.GroupVersionKind())
	err := kube.Get(ctx, client.ObjectKeyFromObject(object), &stored)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	path := []string{"spec", "matchConstraints", "namespaceSelector"}
	selector, _, err := unstructured.NestedMap(stored.Object, path...)
	if err != nil || len(selector) == 0 {
		return err
	}
	return unstructured.SetNestedMap(object.Object, selector, path...)
}

// CheckGuard returns an error unless the admission policy and its binding exist.
func CheckGuard(ctx context.Context, kube client.Reader) error {
	objects, err := read(guard)
	for _, object := range objects {
		err = errors.Join(err, kube.Get(ctx, client.ObjectKeyFromObject(object), object))
	}
	return err
}

func crds() []string {
	paths, _ := fs.Glob(manifests, "crds/*.yaml") // It fails only for a bad pattern.
	return paths
}

func read(paths ...string) (objects []*unstructured.Unstructured, err error) {
	for _, path := range paths {
		text, err := manifests.ReadFile(path)
		if err != nil {
			return nil, err
		}
		ofFile, err := decode(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, ofFile...)
	}
	return objects, nil
}

func decode(text []byte) (objects []*unstructured.Unstructured, _ error) {
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for {
		object := &unstructured.Unstructured{}
		err := documents.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// CheckCRDs returns an error unless every CRD is served.
func CheckCRDs(ctx context.Context, kube client.Reader) error {
	for _, path := range crds() {
		text, err := manifests.ReadFile(path)
		if err != nil {
			return err
		}
		kind := string(listKind.FindSubmatch(text)[1])
		if err := served(ctx, kube, kind); err != nil {
			return err
		}
	}
	return nil
}

func served(ctx context.Context, kube client.Reader, kind string) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: "tidegate.dev", Version: "v1alpha1", Kind: kind})
	return kube.List(ctx, &list, client.Limit(1))
}

// awaitServed polls, because discovery learns of a CRD after it is established, and cannot be watched.
func awaitServed(ctx context.Context, kube client.Client, crd *unstructured.Unstructured) error {
	var last error
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "listKind")
	isServed := func(ctx context.Context) (bool, error) {
		last = served(ctx, kube, kind)
		return last == nil, nil
	}
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, isServed)
	return errors.Join(err, last)
}
