package store

import (
	"context"

	"tidegate.dev/tidegate/internal/nodeid"
)

// Node is a view that GraphQL clients can cache and refetch by a global ID.
type Node interface {
	ID(ctx context.Context) string
}

// ID implements Node.
func (r *Rollout) ID(ctx context.Context) string {
	return nodeid.ID{Type: "Rollout", Namespace: r.Namespace, Name: r.Name, UID: r.UID}.Encode(ctx)
}

// ID implements Node.
func (g *RolloutGroup) ID(ctx context.Context) string {
	return nodeid.ID{Type: "RolloutGroup", Namespace: g.Namespace, Name: g.Name, UID: g.UID}.Encode(ctx)
}

// ID implements Node.
func (p *RolloutPolicy) ID(ctx context.Context) string {
	return nodeid.ID{Type: "RolloutPolicy", Namespace: p.Namespace, Name: p.Name, UID: p.UID}.Encode(ctx)
}

// ID implements Node.
func (s *SidecarSet) ID(ctx context.Context) string {
	return nodeid.ID{Type: "SidecarSet", Namespace: s.Namespace, Name: s.Name, Part: s.Scope, UID: s.UID}.Encode(ctx)
}

// ID implements Node.
func (p *StandbyPool) ID(ctx context.Context) string {
	return nodeid.ID{Type: "StandbyPool", Namespace: p.Namespace, Name: p.Name, UID: p.UID}.Encode(ctx)
}

// ID implements Node.
func (c *Cluster) ID(ctx context.Context) string {
	return nodeid.ID{Type: "Cluster", Name: c.Name, UID: c.UID}.Encode(ctx)
}

// ID implements Node.
func (p *Placement) ID(ctx context.Context) string {
	return nodeid.ID{Type: "Placement", Namespace: p.Namespace, Name: p.Name, UID: p.UID}.Encode(ctx)
}

// ID implements Node.
func (b *Binding) ID(ctx context.Context) string {
	return nodeid.ID{Type: "Binding", Namespace: b.Namespace, Name: b.Placement, Part: b.Cluster}.Encode(ctx)
}

// ID implements Node.
func (w *Workload) ID(ctx context.Context) string {
	return nodeid.ID{Type: "Workload", Namespace: w.Namespace, Name: w.Name, Part: string(w.Kind)}.Encode(ctx)
}
