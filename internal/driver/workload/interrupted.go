package workload

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Interrupted is how an applied template stood when a rollout of another took the workload over. If that is rolled
// back, the applied one is rejected in the name of its own rollout.
type Interrupted struct {
	// Rollout and Name are those of the hold that had it.
	Rollout types.UID             `json:"rollout"`
	Name    string                `json:"name"`
	Plan    *v1alpha1.RolloutPlan `json:"plan"`
	// Change is set if it was on its way out. Otherwise it stays rejected.
	Change           *Change `json:"change,omitempty"`
	RejectedRevision int64   `json:"rejectedRevision,omitempty"`
}

// interrupt returns what a rollout must remember of the hold that it takes over, which has an applied template.
func (s *Snapshot) interrupt(last *Hold) *Interrupted {
	if last.Interrupted != nil && !last.Rejected {
		return last.Interrupted
	}
	interrupted := &Interrupted{
		Rollout:          last.Rollout,
		Name:             driver.HolderOf(s.Object),
		Plan:             last.Plan,
		RejectedRevision: last.RejectedRevision,
	}
	if !last.Rejected && !s.predecessorRollsBack {
		interrupted.Change = last.Change
	}
	return interrupted
}

// resumes reports whether a hand-back is that of a restart which has succeeded, and has an applied template to return.
// A restart asks for no other template, so that one must neither be lost nor pass for released.
func (s *Snapshot) resumes(keep bool) bool {
	hold := s.Hold
	return keep && s.Rollout.Spec.Restart && hold.Interrupted != nil && !hold.Reverted && s.hasAppliedTemplateToKeep()
}

// resume returns the one write that makes the restarted template the stable one, and puts the applied one back: for a
// new rollout, or as rejected.
func (s *Snapshot) resume() write.Write {
	last := s.Hold
	interrupted := last.Interrupted
	hold := Hold{Rollout: interrupted.Rollout, Previous: *s.Next, Original: last.Original, Owners: last.Owners}
	hold.Plan = interrupted.Plan
	hold.Superseded = last.Superseded
	// With the same time of restart, a manifest of the stable template still gives the stable template.
	hold.Wanted = last.Wanted.DeepCopy()
	metav1.SetMetaDataAnnotation(
		&hold.Wanted.ObjectMeta,
		annotationRestartedAt,
		s.Next.Annotations[annotationRestartedAt],
	)
	isRestarted := func(revision Revision) bool { return driver.Equal(revision.Template, s.Next) }
	if i := slices.IndexFunc(s.revisions, isRestarted); i >= 0 {
		hold.PreviousRevision = s.revisions[i].Label
	}

	name := interrupted.Name
	if interrupted.Change == nil {
		hold.Rejected = true
		hold.RejectedRevision = interrupted.RejectedRevision
	} else {
		hold.Rollout, name = NameChange(s.Object)
		hold.Change = interrupted.Change
		hold.Pending = true
		hold.Inherited = true
	}
	if driver.Equal(hold.Wanted, s.Next) {
		// The applied template was itself only a restart.
		return s.restoreSpec(true)
	}
	return s.storeFor(name, s.mechanism.Take(&hold), hold, write.SameVersion)
}
