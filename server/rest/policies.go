package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	policiesPath = namespaced + "/rolloutpolicies"
	policyPath   = policiesPath + "/{name}"
)

type (
	onePolicy    = reply[*store.RolloutPolicy]
	manyPolicies = reply[store.Page[*store.RolloutPolicy]]

	putPolicyRequest struct {
		Named
		Writing
		Body service.RolloutPolicyInput
	}
)

func (a *api) policies() {
	operation := operationsTagged("Rollout policies")
	routeCreating(a, operation("putRolloutPolicy", http.MethodPut, policyPath, "Create or replace a rollout policy"),
		func(ctx context.Context, r *putPolicyRequest) (onePolicy, error) {
			return createdOrOK(a.service.PutPolicy(ctx, r.ref(), &r.Body, r.write()))
		})
	route(a, operation("listRolloutPolicies", http.MethodGet, policiesPath, "List a namespace's rollout policies"),
		func(ctx context.Context, r *namespacePage) (manyPolicies, error) {
			return ok(a.service.Policies(ctx, r.Namespace, service.Paging(r.Paged)))
		})
	route(a, operation("listAllRolloutPolicies", http.MethodGet, root+"/rolloutpolicies",
		"List the rollout policies of every namespace that you may see"),
		func(ctx context.Context, r *Paged) (manyPolicies, error) {
			return ok(a.service.Policies(ctx, "", service.Paging(*r)))
		})
	route(a, operation("getRolloutPolicy", http.MethodGet, policyPath, "Read a rollout policy"),
		func(ctx context.Context, r *Named) (onePolicy, error) { return ok(a.service.Policy(ctx, r.ref())) })
	route(a, operation("getRolloutPolicySpec", http.MethodGet, policyPath+"/spec", "Read a rollout policy's spec"),
		func(ctx context.Context, r *Named) (reply[map[string]any], error) {
			return ok(a.service.PolicySpec(ctx, r.ref()))
		})
	route(a, operation("deleteRolloutPolicy", http.MethodDelete, policyPath,
		"Delete a rollout policy; live rollouts go on"),
		func(ctx context.Context, r *deleteRequest) (onePolicy, error) {
			return ok(a.service.DeletePolicy(ctx, r.ref(), r.write()))
		})
}
