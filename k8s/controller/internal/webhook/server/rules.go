package server

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
)

// authorOf returns the Kubernetes user of a request, as rules see them.
func (s *Server) authorOf(ctx context.Context, request *admission.Request) enforce.Author {
	return enforce.Author{
		Name:    request.UserInfo.Username,
		Groups:  request.UserInfo.Groups,
		IsAdmin: func(violation *rules.Violation) bool { return s.mayUpdatePolicy(ctx, request, violation.Policy) },
		Now:     time.Now(),
	}
}

// mayUpdatePolicy asks kube-apiserver whether the user of a request is an admin of a policy, given as namespace/name.
func (s *Server) mayUpdatePolicy(ctx context.Context, request *admission.Request, policy string) bool {
	namespace, name, _ := strings.Cut(policy, "/")
	user := &request.UserInfo
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   user.Username,
		UID:    user.UID,
		Groups: user.Groups,
		Extra:  map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:      "update",
			Group:     v1alpha1.GroupVersion.Group,
			Resource:  endpoint.PoliciesResource,
			Namespace: namespace,
			Name:      name,
		},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := s.kube.Create(ctx, review); err != nil {
		slog.ErrorContext(ctx, "A user's rights could not be checked, so the user is refused", "error", err)
		return false
	}
	return review.Status.Allowed
}

// admitPolicy refuses a policy whose rules are not valid.
func admitPolicy(request *admission.Request) admission.Response {
	var policy v1alpha1.RolloutPolicy
	if err := json.Unmarshal(request.Object.Raw, &policy); err != nil {
		// The schema is checked after this webhook, and has the better words for a malformed policy.
		return admission.Allowed("")
	}
	if faults := policy.Spec.ValidateRules(); len(faults) > 0 {
		return admission.Denied("spec." + faults[0].Error())
	}
	return admission.Allowed("")
}

func policiesUnavailable(cause error) admission.Response {
	return admission.Errored(http.StatusServiceUnavailable, fmt.Errorf("reading RolloutPolicies: %w", cause))
}

// scopeOf returns the policies of a namespace. PlatformPolicy is among them, if it is given: kube-apiserver has matched
// it, and knows the namespace's labels better than the cache does.
func (s *Server) scopeOf(ctx context.Context, namespace, platformPolicy string) (policies.Scope, error) {
	scope, err := policies.Load(ctx, s.cache, namespace, s.endpoint.SystemNamespace)
	if err != nil || platformPolicy == "" {
		return scope, err
	}
	var matched v1alpha1.RolloutPolicy
	err = s.cache.Get(ctx, client.ObjectKey{Namespace: s.endpoint.SystemNamespace, Name: platformPolicy}, &matched)
	if err != nil || !policies.IsInForce(&matched, s.endpoint.SystemNamespace) {
		return scope, client.IgnoreNotFound(err)
	}
	return scope.With(&matched), nil
}
