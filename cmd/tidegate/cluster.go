package main

import (
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/denial"
	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const kubeconfigUsage = "kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, or the pod's own account)"

// connect returns a client without a cache. Wrap may be nil.
func connect(kubeconfig string, wrap transport.WrapperFunc) (*rest.Config, client.WithWatch, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, errors.New("there is no cluster to talk to; set --kubeconfig")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	// kube-apiserver's priority and fairness does the limiting, and knows the load.
	config.QPS = -1
	config.UserAgent = "tidegate/" + version
	config.Wrap(wrap)

	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		corev1.AddToScheme, appsv1.AddToScheme, policyv1.AddToScheme, authorizationv1.AddToScheme,
		networkingv1.AddToScheme, admissionv1.AddToScheme, v1alpha1.AddToScheme, kruise.AddToScheme,
		discoveryv1.AddToScheme, gateway.AddToScheme,
	)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, nil, err
	}
	kube, err := optional.NewClient(config, scheme)
	if err != nil {
		return nil, nil, err
	}
	return config, denial.Wrap(kube), nil
}
