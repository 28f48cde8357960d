package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func (q queries) RolloutPolicy(ctx context.Context, namespace, name string) (*store.RolloutPolicy, error) {
	view, err := q.service.Policy(ctx, ref(namespace, name))
	return view, q.explain(ctx, err)
}

func (q queries) RolloutPolicies(
	ctx context.Context, namespace *string, first int32, after *string,
) (*model.RolloutPolicyConnection, error) {
	page, err := q.service.Policies(ctx, orZero(namespace), paging(first, after))
	return (*model.RolloutPolicyConnection)(connection(page, after)), q.explain(ctx, err)
}

func (q queries) RolloutPolicySpec(ctx context.Context, namespace, name string) (map[string]any, error) {
	spec, err := q.service.PolicySpec(ctx, ref(namespace, name))
	return spec, q.explain(ctx, err)
}

func (m mutations) PutRolloutPolicy(
	ctx context.Context, namespace, name string, spec service.RolloutPolicyInput, dryRun bool, version *string,
) (*store.RolloutPolicy, error) {
	view, _, err := m.service.PutPolicy(ctx, ref(namespace, name), &spec, writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}

func (m mutations) DeleteRolloutPolicy(
	ctx context.Context, namespace, name string, dryRun bool, version *string,
) (*store.RolloutPolicy, error) {
	view, err := m.service.DeletePolicy(ctx, ref(namespace, name), writeOptions(dryRun, version))
	return view, m.explain(ctx, err)
}
