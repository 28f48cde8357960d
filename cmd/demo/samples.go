package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

//go:embed samples.yaml
var samples string

// createSamples returns once the workloads are ready, so that the printed rollout can start at once.
func createSamples(ctx context.Context, config *rest.Config) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(samples))
	for {
		object := &unstructured.Unstructured{}
		err := documents.Decode(object)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind()) // right for the samples' kinds
		if err := create(ctx, client.Resource(resource).Namespace(object.GetNamespace()), object); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if object.GetKind() == "SidecarSet" {
			if err := awaitInjection(ctx, client, object); err != nil {
				return fmt.Errorf("waiting for the webhook: %w", err)
			}
		}
	}
}

// awaitInjection tries a pod, because nothing else tells when kube-apiserver has loaded the webhook.
func awaitInjection(ctx context.Context, client dynamic.Interface, set *unstructured.Unstructured) error {
	labels, _, _ := unstructured.NestedMap(set.Object, "spec", "selector", "matchLabels")
	probe := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "probe", "labels": labels},
		"spec": map[string]any{"containers": []any{map[string]any{"name": "app", "image": "probe"}}},
	}}
	pods := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "pods"}).Namespace(set.GetNamespace())
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		pod, err := pods.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil && len(pod.GetAnnotations()) > 0, err
	})
}

func create(ctx context.Context, objects dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	created, err := objects.Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return err
	}
	replicas, isWorkload, _ := unstructured.NestedInt64(created.Object, "spec", "replicas")
	if !isWorkload || created.GroupVersionKind().Group != "apps" {
		return nil
	}
	changes, err := objects.Watch(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector("metadata.name", created.GetName()).String(),
		ResourceVersion: created.GetResourceVersion(),
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if current, ok := change.Object.(*unstructured.Unstructured); ok {
			available, _, _ := unstructured.NestedInt64(current.Object, "status", "availableReplicas")
			if available == replicas {
				return nil
			}
		}
	}
	return errors.Join(errors.New("its pods did not become ready"), ctx.Err())
}
