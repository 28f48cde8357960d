package target

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/k8s/plan/batch"
)

func (d *deploymentTarget) borrowedFields() []string {
	return []string{"paused", "minReadySeconds", "progressDeadlineSeconds", "strategy", "revisionHistoryLimit"}
}

func (d *deploymentTarget) borrowed() borrowed {
	spec := &d.object.Spec
	return borrowed{
		Paused:                  spec.Paused,
		MinReadySeconds:         spec.MinReadySeconds,
		ProgressDeadlineSeconds: spec.ProgressDeadlineSeconds,
		Strategy:                spec.Strategy.DeepCopy(),
		NoHistory:               same(spec.RevisionHistoryLimit, new(int32(0))),
	}
}

func (d *deploymentTarget) isSteeredBy(h *hold) bool {
	spec, ours := &d.object.Spec, h.Applied
	return spec.Paused == ours.Paused &&
		spec.MinReadySeconds == cmp.Or(ours.MinReadySeconds, h.Original.MinReadySeconds) &&
		same(spec.ProgressDeadlineSeconds, ours.ProgressDeadlineSeconds) &&
		same(&spec.Strategy, ours.Strategy)
}

func (d *deploymentTarget) looksSteered(_ *heldWorkload, original *borrowed) bool {
	spec, off := &d.object.Spec, new(int32(noDeadline))
	// After a hand-back the deadline stays off only if someone else has raised minReadySeconds.
	return same(spec.ProgressDeadlineSeconds, off) && !same(original.ProgressDeadlineSeconds, off) &&
		(spec.MinReadySeconds == blindSeconds || spec.MinReadySeconds == original.MinReadySeconds)
}

func (d *deploymentTarget) handBack(h *hold) {
	spec, own := &d.object.Spec, &h.Original
	ours := cmp.Or(h.Applied, new(d.borrowed()))
	if ours.Paused {
		spec.Paused = false
	}
	handBackBudgets(&spec.Strategy, ours.Strategy, own.Strategy)
	if spec.MinReadySeconds == ours.MinReadySeconds {
		spec.MinReadySeconds = own.MinReadySeconds
	}
	// kube-apiserver refuses a deadline within minReadySeconds, which someone else may have raised.
	fits := own.ProgressDeadlineSeconds != nil && *own.ProgressDeadlineSeconds > spec.MinReadySeconds
	if fits && same(spec.ProgressDeadlineSeconds, ours.ProgressDeadlineSeconds) {
		spec.ProgressDeadlineSeconds = new(*own.ProgressDeadlineSeconds)
	}
	if own.NoHistory && same(spec.RevisionHistoryLimit, new(int32(leastHistory))) {
		spec.RevisionHistoryLimit = new(int32(0))
	}
}

// handBackBudgets restores maxSurge and maxUnavailable, each unless someone else has changed it.
func handBackBudgets(live, ours, own *appsv1.DeploymentStrategy) {
	if live.RollingUpdate == nil || own == nil || own.RollingUpdate == nil {
		return
	}
	surge, unavailable := budgetsOf(live)
	ourSurge, ourUnavailable := budgetsOf(ours)
	ownSurge, ownUnavailable := budgetsOf(own)
	if surge == ourSurge {
		surge = ownSurge
	}
	if unavailable == ourUnavailable {
		unavailable = ownUnavailable
	}
	// kube-apiserver refuses two zeros, which one of ours and one of theirs can come to.
	if batch.RoundUp(surge, 100) > 0 || batch.RoundUp(unavailable, 100) > 0 {
		live.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable}
	}
}
