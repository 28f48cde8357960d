package resolvers

import (
	"context"

	"tidegate.dev/tidegate/internal/nodeid"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (q queries) Node(ctx context.Context, encoded string) (store.Node, error) {
	id, err := nodeid.Parse(encoded)
	if err != nil {
		return nil, errBadID
	}
	if id.DryRun {
		return nil, nil
	}
	node, err := q.readNode(ctx, id)
	if err != nil {
		return nil, q.explain(ctx, ignore(service.NotFound, err))
	}
	// Another object may have taken the name.
	if node.ID(ctx) != encoded {
		return nil, nil
	}
	return node, nil
}

var errBadID = service.InvalidFields(service.FieldError{Path: "id", Message: nodeid.ErrMalformed.Error()})

// readNode reads the object of that name as its own query would, with the same rights.
func (q queries) readNode(ctx context.Context, id nodeid.ID) (store.Node, error) {
	named := ref(id.Namespace, id.Name)
	switch id.Type {
	case "Rollout":
		return q.service.Rollout(ctx, named)
	case "RolloutGroup":
		return q.service.Group(ctx, named)
	case "RolloutPolicy":
		return q.service.Policy(ctx, named)
	case "SidecarSet":
		if id.Part != "" {
			return q.service.PlatformSidecarSet(ctx, ref(id.Part, id.Name))
		}
		return q.service.SidecarSet(ctx, named)
	case "StandbyPool":
		return q.service.Pool(ctx, named)
	case "Cluster":
		return q.service.Cluster(ctx, id.Name)
	case "Placement":
		return q.service.Placement(ctx, named)
	case "Binding":
		if id.Namespace == "" || id.Name == "" {
			return nil, errBadID
		}
		return q.service.Binding(ctx, named, id.Part)
	case "Workload":
		return q.service.Workload(ctx, store.TargetKind(id.Part), named)
	}
	return nil, errBadID
}
