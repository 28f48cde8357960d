// Package gatewayapi installs Gateway API's CRDs, and simulates a gateway that confirms routes.
package gatewayapi

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"
	"sigs.k8s.io/yaml"
)

var (
	// Routes are the resources that the simulated gateway confirms.
	Routes = []string{"httproutes", "grpcroutes"}
	// Standard are the resources of the standard channel.
	Standard = append([]string{
		"gatewayclasses", "gateways", "listenersets", "referencegrants", "backendtlspolicies", "tlsroutes",
	}, Routes...)

	crds = schema.GroupVersion{Group: "apiextensions.k8s.io", Version: "v1"}.WithResource("customresourcedefinitions")
)

// Install creates those CRDs of the resources that are missing, and returns once they are served.
func Install(ctx context.Context, config *rest.Config, resources []string) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	folder, err := crdFolder(ctx)
	if err != nil {
		return err
	}
	for _, resource := range resources {
		if err := create(ctx, client, filepath.Join(folder, gatewayv1.GroupName+"_"+resource+".yaml")); err != nil {
			return fmt.Errorf("installing the CRD of %s: %w", resource, err)
		}
	}
	if err := awaitServed(ctx, config, resources); err != nil {
		return fmt.Errorf("waiting for the CRDs of Gateway API: %w", err)
	}
	return nil
}

// crdFolder finds the CRDs in the Go module that this program was built with. That needs no network.
func crdFolder(ctx context.Context) (string, error) {
	cache, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output()
	if err != nil {
		return "", fmt.Errorf("the CRDs of Gateway API are read from Go's module cache, which was not found: %w", err)
	}
	module := "sigs.k8s.io/gateway-api@" + consts.BundleVersion
	return filepath.Join(strings.TrimSpace(string(cache)), module, "config", "crd", "standard"), nil
}

func create(ctx context.Context, client dynamic.Interface, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd unstructured.Unstructured
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	_, err = client.Resource(crds).Create(ctx, &crd, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// awaitServed asks discovery, which clients go by, and which lags behind a CRD's own status.
func awaitServed(ctx context.Context, config *rest.Config, resources []string) error {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	allServed := func(context.Context) (bool, error) {
		_, lists, err := server.ServerGroupsAndResources()
		if err != nil {
			return false, err
		}
		served, err := discovery.GroupVersionResources(lists)
		isMissing := func(name string) bool {
			_, found := served[resourceOf(name)]
			return !found
		}
		return !slices.ContainsFunc(resources, isMissing), err
	}
	return wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, time.Minute, true, allServed)
}

func resourceOf(name string) schema.GroupVersionResource {
	return schema.GroupVersion(gatewayv1.GroupVersion).WithResource(name)
}
