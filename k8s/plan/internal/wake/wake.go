// Package wake combines the times at which a decision wants another look.
package wake

import "time"

// Earliest takes the zero time for never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
