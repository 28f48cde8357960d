package service

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
)

// authorOf returns the caller, as rules see them.
func authorOf(ctx context.Context) enforce.Author {
	caller, _ := auth.CallerFrom(ctx)
	return enforce.Author{
		Name:    actorOf(ctx),
		Groups:  caller.Groups,
		IsAdmin: func(violation *rules.Violation) bool { return isAdmin(ctx, violation.Namespace()) },
		Now:     time.Now(),
	}
}

// loadTerms reads what policies say about a rollout, and puts the rules in force into its status. A write of the
// rollout does not store those: the controller records them by itself.
func (s *Service) loadTerms(ctx context.Context, r *v1alpha1.Rollout) (drivers.Terms, error) {
	terms, err := drivers.LoadTerms(ctx, s.kube, r, s.SystemNamespace)
	if err != nil {
		return terms, err
	}
	r.Status.Rules = terms.Rules
	return terms, nil
}

// explainViolation makes a refusal of a rule's error. It returns any other error as it is.
func explainViolation(ctx context.Context, err error) error {
	violation, ok := errors.AsType[*rules.Violation](err)
	if !ok {
		return err
	}
	AttemptOf(ctx).refusedBy = &violation.OverriddenRule
	return ruleRefusal(violation.Policy, string(violation.Rule), violation.Error())
}

func (w Write) why() enforce.Why { return enforce.Why{Reason: w.Reason, Override: w.Override} }

// asTidegate tells the webhook that a write of a Rollout has been judged. It counts only with the right to bypass.
const asTidegate = client.FieldOwner(write.FieldManager)
