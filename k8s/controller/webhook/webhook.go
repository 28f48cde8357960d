// Package webhook injects sidecars into new pods, tries dry runs of rollouts on their targets, and keeps
// its own certificate and registration.
package webhook

import (
	"context"
	"errors"
	"net"
	"net/url"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
)

const (
	// name is that of the Secret, the Service and the registration.
	name           = "tidegate-webhook"
	keyAuthorities = "authorities.pem"
	keyToken       = "token"
)

// Options says where the webhook is.
type Options struct {
	Listener        net.Listener
	SystemNamespace string
	// URL is how kube-apiserver reaches the listener. If it is nil, that is through the Service
	// tidegate-webhook in the system namespace.
	URL *url.URL
}

func (o *Options) host() string {
	if o.URL == nil {
		return name + "." + o.SystemNamespace + ".svc"
	}
	return o.URL.Hostname()
}

func (o *Options) secret() types.NamespacedName {
	return types.NamespacedName{Namespace: o.SystemNamespace, Name: name}
}

// CacheScope keeps a manager's cache to the Secrets of the system namespace, and to the one registration.
func CacheScope(systemNamespace string) map[client.Object]cache.ByObject {
	ours := fields.OneTermEqualSelector("metadata.name", name)
	return map[client.Object]cache.ByObject{
		&corev1.Secret{}: {Namespaces: map[string]cache.Config{systemNamespace: {}}},
		&admissionv1.MutatingWebhookConfiguration{}: {Field: ours},
	}
}

// Add serves the webhook in every replica, and registers it in the leader. The function that it
// returns registers it at once, for all the cached sets. Kube must have no cache.
func Add(
	ctx context.Context,
	mgr manager.Manager,
	kube client.Client,
	o Options,
) (register func(context.Context) error, err error) {
	_, secretErr := mgr.GetCache().GetInformer(ctx, &corev1.Secret{})
	_, registrationErr := mgr.GetCache().GetInformer(ctx, &admissionv1.MutatingWebhookConfiguration{})
	r := &registrar{Options: o, cache: mgr.GetCache(), kube: kube}
	watch := func(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
		changed(types.NamespacedName{}, 0)
		return watch.OnChange(ctx, informers, func(client.Object) { changed(types.NamespacedName{}, 0) },
			&v1alpha1.SidecarSet{}, &corev1.Secret{}, &admissionv1.MutatingWebhookConfiguration{})
	}
	return r.register, errors.Join(
		secretErr,
		registrationErr,
		mgr.Add(&server{Options: o, cache: mgr.GetCache(), kube: kube}),
		loop.Add(mgr, "webhook", 1, watch, r),
	)
}
