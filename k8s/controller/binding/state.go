package binding

import (
	"errors"
	"fmt"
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

// memory keeps a binding from asking its member the same again. After a restart it asks once more.
type memory struct {
	// replaced is the resourceVersion that our last write replaced. A cache that still has it is behind.
	replaced string

	// What follows holds for one spec and one connection.
	spec       string
	connection *member.Connection
	appliedAt  time.Time
	// followsPods is true while a workload is not ready, since only its pods say why.
	followsPods bool

	failure *plan.Obstacle
	// A failure that is retriable stands until retryAt. Any other stands while the member has the objects that it met.
	retryAt time.Time
	backoff time.Duration
	met     map[member.Ref]string
}

func (m *memory) renew(b *v1alpha1.Binding, connection *member.Connection) {
	if spec := fmt.Sprint(b.UID, b.Generation); spec != m.spec || connection != m.connection {
		*m = memory{replaced: m.replaced, spec: spec, connection: connection}
	}
}

func (m *memory) unfollow(key types.NamespacedName) {
	if m.connection != nil {
		m.connection.Follow(key, nil)
	}
}

func (m *memory) standingFailure(now time.Time) *plan.Obstacle {
	if !m.retryAt.IsZero() && !now.Before(m.retryAt) {
		return nil
	}
	for ref, was := range m.met {
		if object, known, _ := m.connection.Cached(ref); known && identity(object) != was {
			return nil
		}
	}
	return m.failure
}

// remember takes note of how a look ended, and returns when the next is due.
func (m *memory) remember(result error, items []*item, now, wakeAt time.Time) time.Time {
	obstacle, ok := errors.AsType[*plan.Obstacle](result)
	if !ok && result != nil {
		return wakeAt
	}
	m.failure, m.retryAt, m.met = nil, time.Time{}, map[member.Ref]string{}
	switch {
	case ok && (obstacle.Reason == plan.ReasonApplyFailed || obstacle.Reason == plan.ReasonUnreachable):
		m.backoff = min(max(firstRetry, 2*m.backoff), longestRetry)
		m.failure, m.retryAt = obstacle, now.Add(m.backoff)
		return m.retryAt
	case ok && (obstacle.Reason == plan.ReasonConflict || obstacle.Reason == plan.ReasonInvalid):
		m.failure = obstacle
		for _, it := range items {
			m.met[it.ref] = identity(it.live)
		}
	}
	m.backoff = 0
	return wakeAt
}

func identity(object *unstructured.Unstructured) string {
	if object == nil {
		return ""
	}
	return string(object.GetUID()) + object.GetLabels()[v1alpha1.LabelPlacement]
}
