// Package webhook adds Tidegate's admission webhook to a manager. The webhook injects sidecars into new pods,
// intercepts changes of pod templates, and tries dry runs of rollouts on their targets.
package webhook

import (
	"context"
	"net"
	"net/url"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/registrar"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/server"
)

// Options says where the webhook is.
type Options struct {
	Listener        net.Listener
	SystemNamespace string
	// URL is how kube-apiserver reaches the listener. If it is nil, that is through the Service
	// tidegate-webhook in the system namespace.
	URL *url.URL
}

// CacheScope keeps a manager's cache to the Secrets of the system namespace, and to the one registration.
func CacheScope(systemNamespace string) map[client.Object]cache.ByObject {
	ours := fields.OneTermEqualSelector("metadata.name", endpoint.Name)
	return map[client.Object]cache.ByObject{
		&corev1.Secret{}: {Namespaces: map[string]cache.Config{systemNamespace: {}}},
		&admissionv1.MutatingWebhookConfiguration{}: {Field: ours},
	}
}

// Add serves the webhook in every replica, and registers it in the leader. The function that it
// returns registers it at once, for all the cached sets and policies. Kube must have no cache.
func Add(
	ctx context.Context, mgr manager.Manager, kube client.Client, o Options,
) (register func(context.Context) error, err error) {
	// Every replica starts these informers with its cache, so that no request has to wait for one.
	for _, object := range []client.Object{&corev1.Secret{}, &admissionv1.MutatingWebhookConfiguration{}} {
		if _, err := mgr.GetCache().GetInformer(ctx, object); err != nil {
			return nil, err
		}
	}
	at := endpoint.Endpoint{SystemNamespace: o.SystemNamespace, URL: o.URL}
	if err := mgr.Add(server.New(at, o.Listener, mgr.GetCache(), kube)); err != nil {
		return nil, err
	}
	r := registrar.New(at, mgr.GetCache(), kube)
	if err := loop.Add(mgr, "webhook", 1, registrar.Watch, r); err != nil {
		return nil, err
	}
	return r.Register, nil
}
