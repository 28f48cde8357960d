package target

import (
	"encoding/json"
	"sync"
	"time"
)

// parsedLife is the least time for which a text that is no longer read is remembered.
const parsedLife = 10 * time.Second

// parsed remembers what JSON texts hold. Each look at a rollout reads the same few templates, and
// parsing them would be a third of its work.
type parsed[T any] struct {
	mu            sync.Mutex
	recent, older map[string]*T
	turnedAt      time.Time
}

// of returns a value that others share, and so must not be changed.
func (p *parsed[T]) of(text []byte) (*T, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.turnedAt) > parsedLife {
		p.recent, p.older, p.turnedAt = map[string]*T{}, p.recent, time.Now()
	}
	if value := p.recent[string(text)]; value != nil {
		return value, nil
	}
	value := p.older[string(text)]
	if value == nil {
		value = new(T)
		if err := json.Unmarshal(text, value); err != nil {
			return value, err
		}
	}
	p.recent[string(text)] = value
	return value, nil
}
