package query

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Namespaces returns a page of the query's namespaces that exist. Their roles are left empty.
func (r *Reader) Namespaces(ctx context.Context, q Query) (store.Page[store.Namespace], error) {
	wanted, err := q.keyRange(store.Namespaces, "", "")
	if err != nil {
		return store.Page[store.Namespace]{}, err
	}
	return livePage[store.Namespace](wanted, func(add entry.Sink) error {
		var list corev1.NamespaceList
		if err := r.kube.List(ctx, &list); err != nil {
			return err
		}
		for i := range list.Items {
			name := list.Items[i].Name
			add(entry.New(store.Namespaces, entry.Key(name, ""), 0, store.Namespace{Name: name}))
		}
		return nil
	})
}

// Workloads returns a page of the workloads of every kind, ordered by namespace, name and kind.
func (r *Reader) Workloads(ctx context.Context, q Query) (store.Page[store.Workload], error) {
	wanted, err := q.keyRange(store.Workloads, "", "")
	if err != nil {
		return store.Page[store.Workload]{}, err
	}
	return livePage[store.Workload](wanted, func(add entry.Sink) error {
		for _, namespace := range q.NamespacesToList() {
			if err := r.eachWorkload(ctx, namespace, add); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachWorkload lists a namespace's workloads from Kubernetes, and makes the entry of each.
func (r *Reader) eachWorkload(ctx context.Context, namespace string, add entry.Sink) error {
	var pools v1alpha1.StandbyPoolList
	if err := r.kube.List(ctx, &pools, client.InNamespace(namespace)); err != nil {
		return err
	}
	scopes, err := r.policyScopes(ctx, namespace)
	if err != nil {
		return err
	}
	for kindName, driver := range drivers.Workloads() {
		list := driver.Type.NewList()
		err := r.kube.List(ctx, list, client.InNamespace(namespace))
		if optional.IgnoreUnknown(err) != nil {
			return err
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			object := driver.Type.Wrap(item.(client.Object))
			workload := view.Workload(kindName, object, pools.Items, scopes[object.GetNamespace()])
			key := entry.Key(workload.Namespace, workload.Name+" "+string(kindName))
			add(entry.New(store.Workloads, key, 0, workload))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Workload returns one workload.
func (r *Reader) Workload(ctx context.Context, of store.TargetKind, key client.ObjectKey) (*store.Workload, error) {
	kindName := v1alpha1.TargetKind(of)
	driver, isWorkload := drivers.WorkloadOf(kindName)
	if !isWorkload {
		return nil, fmt.Errorf("%q is not a kind of workload; use %s", of, kind.Either(kind.IsWorkload))
	}
	object := driver.Type.New()
	if err := r.kube.Get(ctx, key, object); err != nil {
		return nil, err
	}
	var pools v1alpha1.StandbyPoolList
	if k, _ := kind.Of(of); k.Standby {
		if err := r.kube.List(ctx, &pools, client.InNamespace(key.Namespace)); err != nil {
			return nil, err
		}
	}
	scopes, err := r.policyScopes(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	return new(view.Workload(kindName, driver.Type.Wrap(object), pools.Items, scopes[key.Namespace])), nil
}
