package rig

import (
	"context"
	"errors"
	"net/http"
	"os"
	"testing"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// StartMembers starts clusters of the rig's version that stop with the rig. Call it once.
func (r *Rig) StartMembers(n int) ([]*Rig, error) {
	options := r.options
	options.Audit = true
	boxes, err := sandbox.StartMembers(context.Background(), n, options)
	for _, box := range boxes {
		member, rigErr := newRig(box, options)
		if rigErr != nil {
			err = errors.Join(err, rigErr)
			continue
		}
		r.members = append(r.members, member)
	}
	return r.members, err
}

// Register registers a cluster for one namespace. Kubeconfig is a path, or empty to keep the present one.
func (c *Client) Register(t testing.TB, name, kubeconfig, namespace string, labels map[string]string) {
	t.Helper()
	body := map[string]any{"namespaces": []string{namespace}}
	if labels != nil {
		body["labels"] = labels
	}
	if kubeconfig != "" {
		text, err := os.ReadFile(kubeconfig)
		Must(t, err)
		body["kubeconfig"] = string(text)
	}
	c.Do(http.MethodPut, "/api/v1/clusters/"+name, body).WantPut(t)
}
