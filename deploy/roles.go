package deploy

import (
	"context"
	_ "embed"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed manifests/tidegate.yaml
var plainManifests []byte

// InstallRoles applies the chart's ClusterRoles for people: tidegate-view, tidegate-edit and tidegate-admin. Install
// leaves them out, since they add to Kubernetes' own roles.
func InstallRoles(ctx context.Context, kube client.Client) error {
	objects, err := decode(plainManifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.GetLabels()["app.kubernetes.io/component"] != "people" {
			continue
		}
		if err := apply(ctx, kube, object); err != nil {
			return fmt.Errorf("installing %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}
