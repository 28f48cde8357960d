package deployment

import (
	"cmp"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
)

// reasonTimedOut is the reason of the condition Progressing by which every tool knows a failed Deployment.
const reasonTimedOut = "ProgressDeadlineExceeded"

// UpdateOriginal copies each field that differs from the stored one. It also copies a budget that the writer names,
// since that may equal ours by chance.
func (o object) UpdateOriginal(original *workload.Borrowed, stored workload.Object, applied ownership.Applied) {
	sent := o.Borrowed()
	ours := stored.Borrowed()
	if sent.Paused != ours.Paused {
		original.Paused = sent.Paused
	}
	if sent.MinReadySeconds != ours.MinReadySeconds {
		original.MinReadySeconds = sent.MinReadySeconds
	}
	if !ptr.Equal(sent.ProgressDeadlineSeconds, ours.ProgressDeadlineSeconds) {
		original.ProgressDeadlineSeconds = sent.ProgressDeadlineSeconds
	}
	if !ptr.Equal(o.Spec.RevisionHistoryLimit, stored.(object).Spec.RevisionHistoryLimit) {
		original.NoHistory = sent.NoHistory
	}
	if sent.Strategy.Type != ours.Strategy.Type {
		original.Strategy = sent.Strategy
		if driver.Equal(sent.Strategy.RollingUpdate, ours.Strategy.RollingUpdate) {
			original.Strategy.RollingUpdate = nil // The budgets are ours, which an apply does not remove.
		}
		return
	}

	surge, unavailable := budgetsOf(original.Strategy)
	sentSurge, sentUnavailable := budgetsOf(sent.Strategy)
	ourSurge, ourUnavailable := budgetsOf(ours.Strategy)
	named := workload.NamedSpec(o, stored, &o.Spec).Strategy.RollingUpdate
	setsSurge := sentSurge != ourSurge || (named != nil && ptr.Equal(named.MaxSurge, &sentSurge)) ||
		applied.Has("spec", "strategy", "rollingUpdate", "maxSurge")
	setsUnavailable := sentUnavailable != ourUnavailable ||
		(named != nil && ptr.Equal(named.MaxUnavailable, &sentUnavailable)) ||
		applied.Has("spec", "strategy", "rollingUpdate", "maxUnavailable")
	if !setsSurge && !setsUnavailable {
		return
	}
	hadBudgets := original.Strategy != nil && original.Strategy.RollingUpdate != nil
	if setsSurge || !hadBudgets {
		surge = sentSurge
	}
	if setsUnavailable || !hadBudgets {
		unavailable = sentUnavailable
	}
	if workload.AreBothZero(surge, unavailable) {
		// The writer sent a valid pair, or CheckBorrowed refuses it. One half of it equalled ours by chance.
		surge, unavailable = sentSurge, sentUnavailable
	}
	original.Strategy = &appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
	}
}

func (o object) SetBorrowed(values workload.Borrowed) {
	o.Spec.Paused = values.Paused
	o.Spec.MinReadySeconds = values.MinReadySeconds
	o.Spec.ProgressDeadlineSeconds = values.ProgressDeadlineSeconds
	o.Spec.Strategy = ptr.Deref(values.Strategy.DeepCopy(), o.Spec.Strategy)
	if values.NoHistory {
		o.Spec.RevisionHistoryLimit = new(int32(0))
	}
}

func (o object) CheckBorrowed() error {
	spec := &o.Spec
	isRolling := spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType
	surge, unavailable := budgetsOf(&spec.Strategy)
	switch {
	case spec.MinReadySeconds < 0:
		return errors.New("spec.minReadySeconds cannot be negative")
	case ptr.Deref(spec.ProgressDeadlineSeconds, noDeadline) <= spec.MinReadySeconds:
		return errors.New("spec.progressDeadlineSeconds must be greater than minReadySeconds")
	case !isRolling && spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType:
		return errors.New("spec.strategy.type must be RollingUpdate or Recreate")
	case !isRolling && spec.Strategy.RollingUpdate != nil:
		return errors.New("spec.strategy.rollingUpdate may not be set when the type is Recreate")
	case !isRolling:
		return nil
	case !workload.IsBudget(surge):
		return errors.New("spec.strategy.rollingUpdate.maxSurge must be a count or a percentage")
	case !workload.IsBudget(unavailable) || workload.IsAboveAll(unavailable):
		return errors.New("spec.strategy.rollingUpdate.maxUnavailable must be a count, or a percentage up to 100%")
	case workload.AreBothZero(surge, unavailable):
		return errors.New("spec.strategy.rollingUpdate.maxUnavailable may not be 0 when maxSurge is 0")
	}
	return nil
}

func (o object) KeepSteering(stored workload.Object, hold *workload.Hold) {
	o.steer(stored.(object).steering(), hold)
	o.keepHistory()
}

// SteerArrival leaves the Deployment moving where it can, since Helm does not wait for one whose reply is paused.
func (o object) SteerArrival(stored workload.Object, hold *workload.Hold) {
	before := stored.(object)
	_, ownUnavailable := budgetsOf(hold.Original.Strategy)
	last := workload.HoldOf(before)
	steering := oneAtATime(hold)
	steering.Blind = true
	was := before.steering()
	// In a freeze, a Deployment that stays at 0 for now must be ready for a scale-out too.
	isFrozen := hold.Change != nil && hold.Change.Frozen
	if hold.Change != nil {
		hold.Change.AtRest = last == nil && before.isAtRest()
	}
	isRouted := hold.Plan.Traffic != nil || hold.Traffic != nil
	switch {
	case (*o.Spec.Replicas > 0 || isFrozen) && (*before.Spec.Replicas == 0 || before.Status.Replicas == 0):
		// Kubernetes would bring every pod up on the new template. Paused, it would on its youngest ReplicaSet.
		hold.Reverted = true
		hold.Inherited = true // No pod can show that another revision is the stable one.
		hold.Previous.DeepCopyInto(o.Template())
		steering.Blind = false
	case isFrozen:
		steering = plan.Frozen(was.MaxSurge, ownUnavailable)
	case isRouted && hold.LastCall == workload.LastCallMade && before.runsOnlyStablePods():
		// A new pod would get requests until the route is pinned. This starts none, and is not paused.
		hold.Reverted = true
		hold.Inherited = true
		hold.Previous.DeepCopyInto(o.Template())
		steering.Blind = false
	case isRouted:
		// Later webhooks must see the sent template before it is put aside.
		hold.LastCall = cmp.Or(hold.LastCall, workload.LastCallWanted)
		steering = plan.Frozen(was.MaxSurge, ownUnavailable)
	case last == nil || (!was.Paused && before.observedGeneration() < last.Generation):
		// Until Kubernetes has acted on the stored maxSurge, that says nothing of how many pods there are.
	case (last.Pending && last.Inherited) || (last.Reverted && was.Blind):
		// Ready pods may seem unavailable, in a ReplicaSet that is older than one of broken pods. Kubernetes would
		// remove those and keep the broken ones.
		steering = plan.Frozen(was.MaxSurge, ownUnavailable)
	}
	o.steer(steering, hold)
	o.keepHistory()
}

// runsOnlyStablePods goes by the status of a stored Deployment.
func (o object) runsOnlyStablePods() bool {
	hold := workload.HoldOf(o)
	switch {
	case o.observedGeneration() < o.Generation:
		return false
	case hold == nil || hold.HandedBack:
		return o.Status.UpdatedReplicas == o.Status.Replicas
	}
	return hold.Rejected && !hold.StableBroken && o.Status.UpdatedReplicas == 0
}

// SteerReturn is safe for a parked Deployment whose status counts no pod that is on its way out, unless requests
// have to move first.
func (o object) SteerReturn(stored workload.Object, hold *workload.Hold) bool {
	before := stored.(object)
	was := before.steering()
	size := *before.Spec.Replicas
	isAtRest := was.Paused && !was.Blind && before.observedGeneration() == before.Generation &&
		before.Status.Replicas <= size && *o.Spec.Replicas == size
	// A rollout through the API reads its template from the Deployment, until it has recorded its claim. Its first pod
	// comes after that.
	isOnRecord := hold.Change != nil || (!hold.Mixed && before.Status.UpdatedReplicas > 0)
	if !isAtRest || !isOnRecord || hold.Traffic != nil {
		return false
	}
	o.steer(oneAtATime(hold), hold)
	o.keepHistory()
	return true
}

func oneAtATime(hold *workload.Hold) plan.Steering {
	surge, _ := resolveBudgets(hold.Plan.MaxSurge, hold.Plan.MaxUnavailable, hold.Original.Strategy)
	return plan.OneAtATime(surge)
}

// ShowHold marks a rejected template as a failure, and keeps a live rollout from reading as complete: at a gate after
// the last batch, or at the end of a rollback.
func (o object) ShowHold(stored workload.Object, hold *workload.Hold, now time.Time) {
	status := &o.Status
	isFailure := func(condition appsv1.DeploymentCondition) bool { return condition.Reason == reasonTimedOut }
	status.Conditions = slices.DeleteFunc(status.Conditions, isFailure)
	switch {
	case hold.HandedBack:
	case hold.Rejected:
		failure := appsv1.DeploymentCondition{
			Type:               appsv1.DeploymentProgressing,
			Status:             corev1.ConditionFalse,
			Reason:             reasonTimedOut,
			Message:            workload.RejectionMessage(stored),
			LastUpdateTime:     metav1.NewTime(now),
			LastTransitionTime: metav1.NewTime(now),
		}
		earlier := stored.(object).Status.Conditions
		if i := slices.IndexFunc(earlier, isFailure); i >= 0 && earlier[i].Message == failure.Message {
			failure = earlier[i]
		}
		isProgressing := func(condition appsv1.DeploymentCondition) bool { return condition.Type == failure.Type }
		status.Conditions = append(slices.DeleteFunc(status.Conditions, isProgressing), failure)
	case status.UpdatedReplicas >= *stored.(object).Spec.Replicas:
		workload.HoldBackGeneration(o, &status.ObservedGeneration)
	}
}
