package read

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Nodes returns every node, as Trim leaves it. They must not be changed.
func (s Source) Nodes(ctx context.Context) (nodes []*corev1.Node, _ error) {
	options := []client.ListOption{client.UnsafeDisableDeepCopy}
	if !s.Indexed {
		options = []client.ListOption{client.Limit(PageSize)}
	}
	for {
		var page corev1.NodeList
		if err := s.Dependents.List(ctx, &page, options...); err != nil {
			return nil, err
		}
		for i := range page.Items {
			node := &page.Items[i]
			if !s.Indexed {
				node.ManagedFields = nil
				trimNode(node)
			}
			nodes = append(nodes, node)
		}
		if s.Indexed || page.Continue == "" {
			return nodes, nil
		}
		options = []client.ListOption{client.Limit(PageSize), client.Continue(page.Continue)}
	}
}
