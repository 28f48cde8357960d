package optional

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client reads an optional kind in the first of its versions that is served, and patches an object in the version that
// it was read in. Without the CRD a list is empty, and a Get returns a NotInstalledError. Other kinds pass through.
type Client struct{ client.WithWatch }

// NewClient returns a client without a cache.
func NewClient(config *rest.Config, scheme *runtime.Scheme) (Client, error) {
	web, err := rest.HTTPClientFor(config)
	if err != nil {
		return Client{}, err
	}
	mapper, err := Mapper(scheme)(config, web)
	if err != nil {
		return Client{}, err
	}
	kube, err := client.NewWithWatch(config, client.Options{Scheme: scheme, HTTPClient: web, Mapper: mapper})
	return Client{kube}, err
}

// Get implements client.Reader.
func (c Client) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	kind, isOptional := into.(Kind)
	if !isOptional {
		return c.WithWatch.Get(ctx, key, into, options...)
	}
	var raw unstructured.Unstructured
	return c.read(kind, into, &raw, func() error { return c.WithWatch.Get(ctx, key, &raw, options...) })
}

// List implements client.Reader.
func (c Client) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	kind, isOptional := into.(Kind)
	if !isOptional {
		return c.WithWatch.List(ctx, into, options...)
	}
	var raw unstructured.UnstructuredList
	err := c.read(kind, into, &raw, func() error { return c.WithWatch.List(ctx, &raw, options...) })
	if _, isAbsent := errors.AsType[*NotInstalledError](err); isAbsent {
		reflect.ValueOf(into).Elem().SetZero()
		return nil
	}
	return err
}

// read has a request fill raw in each version in turn, and decodes the first that is served.
func (c Client) read(kind Kind, into, raw runtime.Object, request func() error) error {
	name, err := c.WithWatch.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	for _, served := range kind.ServedAs() {
		raw.GetObjectKind().SetGroupVersionKind(served.GroupVersion().WithKind(name.Kind))
		err := request()
		if err == nil {
			return decode(raw, into)
		}
		if !isUnserved(err) {
			return err
		}
	}
	return &NotInstalledError{CRD: crdOf(kind)}
}

// GroupVersionKindFor implements client.Client.
func (c Client) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	name, err := c.WithWatch.GroupVersionKindFor(object)
	if optional, isOptional := object.(Object); isOptional {
		name.Version = optional.ReadAs().Version
	}
	return name, err
}

// Patch implements client.Writer.
func (c Client) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	return c.patch(object, patch, func(object client.Object, patch client.Patch) error {
		return c.WithWatch.Patch(ctx, object, patch, options...)
	})
}

// Status implements client.StatusClient.
func (c Client) Status() client.SubResourceWriter { return statusWriter{c.WithWatch.Status(), c} }

type statusWriter struct {
	client.SubResourceWriter
	client Client
}

func (s statusWriter) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
) error {
	return s.client.patch(object, patch, func(object client.Object, patch client.Patch) error {
		return s.SubResourceWriter.Patch(ctx, object, patch, options...)
	})
}

func (c Client) patch(object client.Object, patch client.Patch, send func(client.Object, client.Patch) error) error {
	if _, isOptional := object.(Object); !isOptional {
		return send(object, patch)
	}
	name, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	body, err := patch.Data(object)
	if err != nil {
		return err
	}
	var raw unstructured.Unstructured
	raw.SetGroupVersionKind(name)
	raw.SetNamespace(object.GetNamespace())
	raw.SetName(object.GetName())
	if err := send(&raw, client.RawPatch(patch.Type(), body)); err != nil {
		return err
	}
	return decode(&raw, object)
}

func decode(raw, into runtime.Object) error {
	text, err := json.Marshal(raw)
	if err != nil {
		return err
	}
	reflect.ValueOf(into).Elem().SetZero()
	return json.Unmarshal(text, into)
}
