package store

import "time"

// Staleness is part of every view and page that the cache can serve.
type Staleness struct {
	StaleSince *time.Time `json:"staleSince,omitempty" doc:"Absent unless Kubernetes is down. Then this comes from the cache, and may have been out of date since that time."`
}

// MarkStale sets StaleSince.
func (s *Staleness) MarkStale(since time.Time) { s.StaleSince = &since }
