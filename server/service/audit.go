package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
)

// Attempt is one write, as the audit log shows it. A transport fills in what it learns.
type Attempt struct {
	Transport, Operation string
	Ref
	DryRun bool
	// Subject and TokenID are needed only where the context that Audit gets has no caller.
	Subject, TokenID string
	// Refusal is empty if the write was allowed.
	Refusal Code

	// newRollout is the rollout or the group that a create, an undo or a retry asked for.
	newRollout string
	// group is the one that an abort of its member goes to.
	group  string
	reason string
	// override is the rules that the write goes past, and refusedBy the one that has refused it.
	override  *v1alpha1.RuleOverride
	refusedBy *v1alpha1.OverriddenRule
}

type attemptKey struct{}

// WithAttempt returns a context in which the attempt learns what only the service knows.
func WithAttempt(ctx context.Context, attempt *Attempt) context.Context {
	return context.WithValue(ctx, attemptKey{}, attempt)
}

// AttemptOf returns the context's attempt, or for a read one that goes nowhere.
func AttemptOf(ctx context.Context) *Attempt {
	attempt, _ := ctx.Value(attemptKey{}).(*Attempt)
	return cmp.Or(attempt, &Attempt{})
}

// auditRolloutName tells the audit log which rollout a create, an undo or a retry asks for.
func auditRolloutName(ctx context.Context, name string) { AttemptOf(ctx).newRollout = name }

// Audit logs an attempt. It leaves out bodies and messages, which may quote an env value.
func (s *Service) Audit(ctx context.Context, a *Attempt) {
	caller, _ := auth.CallerFrom(ctx)
	short := func(text string) string { return fmt.Sprintf("%.256s", text) }
	fields := []any{
		"subject", short(cmp.Or(caller.Subject, a.Subject)),
		"transport", a.Transport,
		"operation", a.Operation,
		"namespace", short(a.Namespace),
		"name", short(cmp.Or(a.Name, a.newRollout)),
		"dryRun", a.DryRun,
		"allowed", a.Refusal == "",
	}
	if a.Name != "" && a.newRollout != "" {
		// The operation is undoRollout, undoRolloutGroup or retryRollout.
		verb, _, _ := strings.Cut(a.Operation, "Rollout")
		fields = append(fields, verb, short(a.newRollout))
	}
	if a.group != "" {
		fields = append(fields, "group", a.group)
	}
	if a.reason != "" {
		fields = append(fields, "reason", fmt.Sprintf("%.*s", v1alpha1.MaxReasonLength, a.reason))
	}
	if a.override != nil && (a.Refusal == "" || a.Refusal == Unavailable) {
		fields = append(fields, "override", rules.Describe(a.override))
	}
	if a.Refusal != "" {
		fields = append(fields, "code", a.Refusal)
	}
	if a.Refusal == Forbidden && a.refusedBy != nil {
		fields = append(fields, "policy", a.refusedBy.Policy, "rule", a.refusedBy.Rule)
	}
	if id := cmp.Or(caller.TokenID, a.TokenID); id != "" {
		fields = append(fields, "tokenId", short(id))
	}
	s.Log.InfoContext(ctx, "Audit", fields...)
}
