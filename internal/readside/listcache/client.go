package listcache

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// continuePrefix begins the continue token of a page of a cached list. A position in that list follows.
const continuePrefix = "cached:"

// Client reads through the context's cache if it has one, and otherwise from Kubernetes.
type Client struct{ Kube client.Client }

// Get implements client.Reader.
func (c Client) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	lists := cacheOf(ctx)
	if lists == nil {
		return c.Kube.Get(ctx, key, into, options...)
	}
	items, err := lists.items(ctx, c.Kube, into, key.Namespace)
	if errors.Is(err, errNotCached) {
		return c.Kube.Get(ctx, key, into, options...)
	}
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.(client.Object).GetName() == key.Name {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(item.DeepCopyObject()).Elem())
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

// List implements client.Reader.
func (c Client) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	lists := cacheOf(ctx)
	if lists == nil {
		return c.Kube.List(ctx, into, options...)
	}
	wanted := (&client.ListOptions{}).ApplyOptions(options)
	beganAtKubernetes := wanted.Continue != "" && !strings.HasPrefix(wanted.Continue, continuePrefix)
	if wanted.FieldSelector != nil || beganAtKubernetes {
		return c.listDirectly(ctx, lists.pods, into, options)
	}
	items, err := lists.items(ctx, c.Kube, into, wanted.Namespace)
	if errors.Is(err, errNotCached) {
		return c.listDirectly(ctx, lists.pods, into, options)
	}
	if err != nil {
		return err
	}
	return copyPage(into, items, wanted)
}

// listDirectly asks Kubernetes. The fields of a GraphQL query all run at once, so its lists of pods take turns.
func (c Client) listDirectly(
	ctx context.Context, pods *PodLimit, into client.ObjectList, options []client.ListOption,
) error {
	if _, isPods := into.(*corev1.PodList); isPods {
		if err := pods.listing.Acquire(ctx, 1); err != nil {
			return err
		}
		defer pods.listing.Release(1)
	}
	return c.Kube.List(ctx, into, options...)
}

// copyPage fills a list as kube-apiserver would. It keeps to the limit, or each field of a GraphQL query would hold a
// copy of the whole namespace.
func copyPage(into client.ObjectList, items []runtime.Object, wanted *client.ListOptions) error {
	start, _ := strconv.Atoi(strings.TrimPrefix(wanted.Continue, continuePrefix)) // It is 0 without a token.
	var page []runtime.Object
	var next int
	var remaining int64
	for i := start; i < len(items); i++ {
		itemLabels := labels.Set(items[i].(client.Object).GetLabels())
		if wanted.LabelSelector != nil && !wanted.LabelSelector.Matches(itemLabels) {
			continue
		}
		if wanted.Limit != 0 && int64(len(page)) >= wanted.Limit {
			remaining++
			continue
		}
		page = append(page, items[i].DeepCopyObject())
		next = i + 1
	}
	if remaining > 0 {
		into.SetContinue(continuePrefix + strconv.Itoa(next))
		into.SetRemainingItemCount(&remaining)
	}
	return meta.SetList(into, page)
}
