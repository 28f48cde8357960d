package service

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const nounPolicy = "rollout policy"

// RolloutPolicyInput is a policy's spec. Its JSON is that of the CRD.
type RolloutPolicyInput struct {
	Selector          map[string]any             `json:"selector" doc:"A label selector, with matchLabels or matchExpressions, for the workloads' own labels. {} matches all."`
	NamespaceSelector map[string]any             `json:"namespaceSelector,omitzero" required:"false" doc:"A label selector for namespaces. A policy in Tidegate's own namespace needs one, and no other may have one."`
	Plan              *RolloutPlanInput          `json:"plan,omitempty" doc:"What a rollout without batches of its own copies."`
	OnTemplateChange  store.TemplateChangePolicy `json:"onTemplateChange,omitempty" enum:"Allow,Refuse,Rollout" doc:"What happens when anyone but Tidegate changes a selected workload's pod template. It defaults to Allow."`
	Rules             *RulesInput                `json:"rules,omitempty" doc:"The rules for every workload that it selects, also where another policy gives the plan."`
	Notify            []NotificationInput        `json:"notify,omitempty" doc:"Whom to tell about their rollouts."`
}

// RolloutPlanInput is a policy's plan.
type RolloutPlanInput struct {
	Batches                 []BatchInput        `json:"batches,omitempty" doc:"The cumulative steps. A rollout gets a last one of 100% if that is missing."`
	Traffic                 *TrafficInput       `json:"traffic,omitempty" doc:"The route whose requests a Deployment's rollout shifts. Other kinds leave it out, with the weights and matches."`
	MaxSurge                *store.IntOrPercent `json:"maxSurge,omitempty" doc:"How many pods may exist above a workload's size. It defaults to the workload's own."`
	MaxUnavailable          *store.IntOrPercent `json:"maxUnavailable,omitempty" doc:"How far ready pods may fall below a workload's size. It defaults to the workload's own."`
	ProgressDeadlineSeconds *int32              `json:"progressDeadlineSeconds,omitempty" doc:"How long a batch or a rollback may go without progress. It defaults to 600."`
	OnFailure               store.FailurePolicy `json:"onFailure,omitempty" enum:"Pause,Rollback" doc:"What follows a missed deadline or a failed check. It defaults to Pause."`
	Prewarm                 bool                `json:"prewarm,omitempty" doc:"Whether the next batch's pods start as standby pods while a batch waits."`
	KeepWarm                int32               `json:"keepWarm,omitempty" doc:"How many standby pods of the previous template wait for an abort."`
}

// RulesInput is a policy's rules.
type RulesInput struct {
	RequirePlan  bool            `json:"requirePlan,omitempty" doc:"Refuses a rollout or a resize that is looser than the policy's plan."`
	AllowPromote *bool           `json:"allowPromote,omitempty" doc:"Whether the remaining gates may be skipped. It defaults to true, or to false with requirePlan."`
	Approvers    *ApproversInput `json:"approvers,omitempty" doc:"Who opens a gate. Every rollout must then have one."`
	Freezes      []store.Freeze  `json:"freezes,omitempty" doc:"The times in which no batch starts."`
}

// ApproversInput says who must resume a gate for it to open.
type ApproversInput struct {
	Groups     []string `json:"groups,omitempty" doc:"An approver must be in one of these. Without any, whoever may resume counts."`
	Count      *int32   `json:"count,omitempty" doc:"How many different subjects must approve. It defaults to 1."`
	NotCreator bool     `json:"notCreator,omitempty" doc:"Keeps a rollout's creator from approving it."`
}

// NotificationInput says whom to tell about the rollouts of a policy's workloads.
type NotificationInput struct {
	SecretRef store.SecretRef `json:"secretRef" doc:"The Secret, in the policy's namespace, that has the address."`
	Format    string          `json:"format,omitempty" doc:"The form of the message: json, which is the default, or slack."`
	Events    []string        `json:"events,omitempty" doc:"What to tell of, such as AwaitingApproval or Failed. Without any, everything."`
}

// Policy returns one rollout policy.
func (s *Service) Policy(ctx context.Context, ref Ref) (*store.RolloutPolicy, error) {
	return readOne(ctx, s, nounPolicy, ref, (*query.Reader).Policy)
}

// Policies lists a namespace's own rollout policies, or with an empty namespace all that the caller may see.
func (s *Service) Policies(
	ctx context.Context, namespace string, paging Paging,
) (store.Page[*store.RolloutPolicy], error) {
	return readPage(ctx, s, namespace, paging, (*query.Reader).Policies)
}

// PolicySpec returns what a PUT would take to leave the policy as it is.
func (s *Service) PolicySpec(ctx context.Context, ref Ref) (spec map[string]any, err error) {
	var policy v1alpha1.RolloutPolicy
	return s.readSpec(ctx, nounPolicy, ref, &policy, &policy.Spec)
}

// PutPolicy creates or replaces a rollout policy. Live rollouts keep the plan that they have copied.
func (s *Service) PutPolicy(
	ctx context.Context, ref Ref, input *RolloutPolicyInput, w Write,
) (_ *store.RolloutPolicy, created bool, err error) {
	if err := authorizePut(ctx, ref, auth.Admin); err != nil {
		return nil, false, err
	}
	wanted, err := s.parsePolicy(ref.Namespace, input)
	if err != nil {
		return nil, false, err
	}
	policy, created, err := put(ctx, s, ref, w, func(policy *v1alpha1.RolloutPolicy) error {
		policy.Spec = *wanted.DeepCopy()
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return view.Policy(policy), created, nil
}

// DeletePolicy removes a rollout policy. Live rollouts go on.
func (s *Service) DeletePolicy(ctx context.Context, ref Ref, w Write) (*store.RolloutPolicy, error) {
	if err := authorizeOn(ctx, ref, auth.Admin); err != nil {
		return nil, err
	}
	policy, err := remove[v1alpha1.RolloutPolicy](ctx, s, ref, w, nil)
	if err != nil {
		return nil, explainNotFound(err, nounPolicy, ref)
	}
	return view.Policy(policy), nil
}

// parsePolicy validates the input, and returns it as it would be stored.
func (s *Service) parsePolicy(namespace string, input *RolloutPolicyInput) (*v1alpha1.RolloutPolicySpec, error) {
	if input.Selector == nil {
		return nil, invalidField("selector", "give one; {} matches every workload")
	}
	var faults field.ErrorList
	if plan := input.Plan; plan != nil {
		if err := checkCounts(field.NewPath("plan", "batches"), plan.Batches); err != nil {
			return nil, err
		}
		faults = append(validateDeadline(plan.ProgressDeadlineSeconds), plan.Traffic.validateDrain()...)
	}
	// A selector with a misspelt field would match every workload.
	var spec v1alpha1.RolloutPolicySpec
	if err := decodeStrictly(input, &spec); err != nil {
		return nil, err
	}
	faults = append(faults, s.Checks.Validate(spec.Plan.Batches)...)
	for _, fault := range faults {
		fault.Field = "plan." + fault.Field
	}
	faults = append(faults, validateApproverCount(input.Rules)...)
	return &spec, invalid(append(spec.Validate(namespace, s.SystemNamespace), faults...))
}

func validateApproverCount(rules *RulesInput) field.ErrorList {
	if rules == nil || rules.Approvers == nil {
		return nil
	}
	return validateNotZero(field.NewPath("rules", "approvers", "count"), rules.Approvers.Count)
}
