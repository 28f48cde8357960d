package binding

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const (
	firstRetry   = time.Second
	longestRetry = time.Minute
)

// state is what the controller remembers of a binding between reconciles, so that it does not send its member
// the same request again. A restart loses it, which costs one more try.
type state struct {
	// replacedVersion is the resourceVersion that our last write replaced. A cache that still has it is behind.
	replacedVersion string

	// The other fields hold for one spec of the binding and one connection to its member.
	uid        types.UID
	generation int64
	connection *member.Connection

	lastApplyAt time.Time
	// followsPods is true while a workload is not ready, since only its pods say why.
	followsPods bool

	// failure is how the last try ended. One that is retriable lasts until retryAt. Any other lasts while the
	// member has the objects that the try met, whose identities are in failedOn.
	failure  *plan.Obstacle
	retryAt  time.Time
	backoff  time.Duration
	failedOn map[member.Ref]string
}

// cachedLookup reads an object from a member's watch, as member.Connection.Cached does.
type cachedLookup func(member.Ref) (object *unstructured.Unstructured, known bool, err error)

// resetIfChanged forgets what was learned with another spec or another connection.
func (s *state) resetIfChanged(b *v1alpha1.Binding, connection *member.Connection) {
	if s.uid != b.UID || s.generation != b.Generation || s.connection != connection {
		*s = state{replacedVersion: s.replacedVersion, uid: b.UID, generation: b.Generation, connection: connection}
	}
}

// lastingFailure returns the last failure, unless there is reason to try again.
func (s *state) lastingFailure(now time.Time, cached cachedLookup) *plan.Obstacle {
	if !s.retryAt.IsZero() && !now.Before(s.retryAt) {
		return nil
	}
	for ref, identity := range s.failedOn {
		object, known, _ := cached(ref)
		if known && identityOf(object) != identity {
			return nil
		}
	}
	return s.failure
}

// recordResult remembers how a try ended. It returns when to try again, or the zero time if no timer is needed.
func (s *state) recordResult(result error, objects []*managedObject, now time.Time) (retryAt time.Time) {
	var reason string
	obstacle, isObstacle := errors.AsType[*plan.Obstacle](result)
	if isObstacle {
		reason = obstacle.Reason
	} else if result != nil {
		return time.Time{} // The try was cut short, and says nothing about the member.
	}

	s.failure = nil
	s.retryAt = time.Time{}
	s.failedOn = map[member.Ref]string{}
	switch reason {
	case plan.ReasonApplyFailed, plan.ReasonUnreachable:
		s.failure = obstacle
		s.backoff = min(max(firstRetry, 2*s.backoff), longestRetry)
		s.retryAt = now.Add(s.backoff)
		return s.retryAt
	case plan.ReasonConflict, plan.ReasonInvalid:
		s.failure = obstacle
		for _, object := range objects {
			s.failedOn[object.ref] = identityOf(object.live)
		}
	}
	s.backoff = 0
	return time.Time{}
}

// identityOf changes when an object is created, deleted, replaced or given to another placement.
func identityOf(object *unstructured.Unstructured) string {
	if object == nil {
		return ""
	}
	return string(object.GetUID()) + object.GetLabels()[v1alpha1.LabelPlacement]
}
