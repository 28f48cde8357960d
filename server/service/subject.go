package service

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// subject is what a command, a resize or a deletion is judged on: a rollout, or the stand-in of a group.
type subject struct {
	*v1alpha1.Rollout
	// group is nil for a rollout.
	group *v1alpha1.RolloutGroup
}

// subjectGetter returns the stored subject, if the caller may make the write.
type subjectGetter func(context.Context, Ref, Write) (subject, error)

func standInOf(g *v1alpha1.RolloutGroup) subject {
	return subject{Rollout: group.AsRollout(g), group: g}
}

// object returns what Kubernetes stores.
func (x subject) object() client.Object {
	if x.group != nil {
		return x.group
	}
	return x.Rollout
}

// nounOf returns what messages call a rollout or a group.
func nounOf(object client.Object) string {
	if _, isGroup := object.(*v1alpha1.RolloutGroup); isGroup {
		return nounGroup
	}
	return nounRollout
}

// store writes what has been asked of the subject. The rules in force are not stored, but stay in memory, so that the
// reply shows the change as the controller will judge it.
func (x subject) store(write func(client.Object) error) error {
	inForce := x.Status.Rules
	status := &x.Status
	if x.group != nil {
		group.CopyRequests(x.Rollout, x.group)
		status = &x.group.Status.RolloutStatus
	}
	status.Rules = nil
	err := write(x.object())
	status.Rules = inForce
	return err
}

// loadRules is loadTerms for any subject. It returns the judge of the subject's plans.
func (s *Service) loadRules(ctx context.Context, x subject) (rules.PlanJudge, error) {
	if x.group == nil {
		terms, err := s.loadTerms(ctx, x.Rollout)
		return terms.JudgePlan, err
	}
	terms, err := drivers.LoadGroupTerms(ctx, s.kube, x.group, s.SystemNamespace)
	if err != nil {
		return nil, err
	}
	x.Status.Rules = terms.Rules
	return terms.JudgePlan, nil
}

// edit judges a change against the very version that it replaces. When the controller or another caller writes in
// between, the change is judged afresh. The result has no Rollout if the request was refused before that.
func (s *Service) edit(
	ctx context.Context, ref Ref, w Write, get subjectGetter, change func(subject) (changed bool, _ error),
) (x subject, err error) {
	attempt := AttemptOf(ctx)
	attempt.reason = w.Reason
	err = retryOn(apierrors.IsConflict, func() (err error) {
		attempt.override = nil
		x, err = get(ctx, ref, w)
		if err == nil {
			err = invalid(v1alpha1.ValidateReason(w.Reason, w.Override))
		}
		if err != nil {
			x = subject{}
			return err
		}
		changed, err := change(x)
		if err != nil || !changed {
			return err
		}
		err = x.store(func(object client.Object) error { return s.writer(w).Update(ctx, object, asTidegate) })
		return explainNotFound(err, nounOf(x.object()), ref)
	})
	return x, err
}
