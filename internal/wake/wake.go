// Package wake combines the times at which a decision wants another look.
package wake

import "time"

// Earliest takes the zero time for never.
func Earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}
