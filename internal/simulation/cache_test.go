package simulation

import (
	"maps"
	"reflect"
	"slices"
	"time"
)

// cache is one controller's informers. Each kind has a watch of its own, so one may be far behind the others.
type cache struct {
	view
	world *world
	// promptness is the chance, in percent, that a kind is up to date when the controller looks.
	promptness map[reflect.Type]int
	// isBehind is true if the last catchUp has left some kind out, and isMixed if the kinds are of different moments.
	isBehind, isMixed bool
	// idleAt is the last moment at which the controller saw everything, and had nothing to write.
	idleAt moment
}

type moment struct {
	version int
	now     time.Time
}

func (s *store) moment() moment { return moment{s.version, s.now} }

func (w *world) newCache() *cache {
	return &cache{view: maps.Clone(w.store.view), world: w, promptness: map[reflect.Type]int{}}
}

// forAnother returns the same informers, for the steps of another object.
func (c *cache) forAnother() *cache {
	return &cache{view: c.view, world: c.world, promptness: c.promptness}
}

// catchUp brings the cache up to date. With lag it may leave some kinds behind, or all.
func (c *cache) catchUp(withLag bool) {
	w := c.world
	if withLag && w.chance(15) {
		c.isBehind = true
		return
	}
	c.isBehind = false
	for _, kind := range w.store.kinds {
		if c.promptness[kind] == 0 || w.chance(3) {
			c.promptness[kind] = pick(w, 100, 100, 100, 60, 8)
		}
		if !withLag || w.chance(c.promptness[kind]) {
			c.view[kind] = w.store.view[kind]
		} else if !slices.Equal(c.view[kind], w.store.view[kind]) {
			c.isBehind = true
		}
	}
	c.isMixed = c.isBehind
}

// unlessIdle runs a controller's step, unless that has already found nothing to do in just this state.
// Such repeats would be much of a history's cost.
func (c *cache) unlessIdle(step func() error) error {
	before := c.world.store.moment()
	if before == c.idleAt {
		return nil
	}
	err := step()
	if err == nil && !c.isBehind && c.world.store.moment() == before {
		c.idleAt = before
	}
	return err
}
