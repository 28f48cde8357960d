package traffic

import "slices"

// NextSplit returns the split that the route should have now, and whether that differs from the one that it has.
//
// A revision is listed without weight first, once it has ready endpoints. It gets weight only when that has drained,
// since a gateway learns of routes and of endpoints in no fixed order.
func (s *State) NextSplit(step Step) (_ Split, differs bool) {
	if step.Still && s.isSound() {
		return s.Split, false
	}
	weights := s.share(step)
	next := Split{Shift: s.Split.Shift + 1, Diverted: s.Split.Diverted || len(weights) > 0}
	for _, r := range s.Revisions {
		weight := weights[r.Name]
		if !r.serves() || !r.Guarded || (weight == 0 && !s.isWanted(r, step)) {
			continue
		}
		backend := Backend{Revision: r.Name, Weight: weight, Known: s.isKnown(r, step)}
		backend.Matched = r.Role == New && backend.Known && len(weights) > 0 && len(step.Match) > 0 &&
			(!step.Still || s.NewBackend().Matched)
		if backend.Matched {
			next.Match = step.Match
		}
		next.Backends = append(next.Backends, backend)
	}
	return next, !next.routesLike(&s.Split)
}

// isSound reports whether every backend can take requests.
func (s *State) isSound() bool {
	for _, backend := range s.Split.Backends {
		isIt := func(r Revision) bool { return r.Name == backend.Revision && r.serves() }
		if !slices.ContainsFunc(s.Revisions, isIt) {
			return false
		}
	}
	return true
}

// passesThrough is true for the last replacements behind a Service that selects at run time. A leader's label moves
// only when its pod goes, so the requests must be free to follow it.
func (s *State) passesThrough(step Step) bool {
	return s.SelectsAtRunTime && step.Old == 0 && !step.Back
}

// isWanted reports whether the route should name a revision even if that gets no request.
func (s *State) isWanted(r Revision, step Step) bool {
	_, isListed := s.Split.Backend(r.Name)
	switch {
	case s.passesThrough(step), step.Still && !isListed:
		return false
	case !s.Split.IsPinned():
		return !step.Back && s.Fault == ""
	case r.Role == Stable:
		return step.Back || step.Old > 0 || s.listsStrays()
	}
	return r.Role == New && !step.Back
}

func (s *State) listsStrays() bool {
	return slices.ContainsFunc(s.Revisions, func(r Revision) bool {
		_, isListed := s.Split.Backend(r.Name)
		return isListed && r.Role == Stray
	})
}

func (s *State) isKnown(r Revision, step Step) bool {
	backend, isListed := s.Split.Backend(r.Name)
	return isListed && (backend.Known || (s.IsDrained(step) && s.Unresolved == ""))
}

// candidates returns the revisions that may get weight. There are none while the route must stay unpinned.
func (s *State) candidates(step Step) (found []Revision) {
	isPinned := s.Split.IsPinned()
	if s.passesThrough(step) || (!isPinned && (step.Back || step.Still)) {
		return nil
	}
	for _, r := range s.Revisions {
		switch {
		case r.serves() && r.Guarded && s.isKnown(r, step):
			found = append(found, r)
		case !isPinned && r.Ready > 0 && r.Endpoints != NoEndpoints:
			return nil // It gets requests now, and the others may be too few to take those over.
		}
	}
	return found
}

// share returns the weight of each revision that gets any.
//
// The new revision gets the goal's, as far as its pods can carry it. The rest goes to the stable one, again as far as
// it can carry it, then to strays, and then stays with the new one. With 5 ready pods on each side and 10 needed for
// all requests, an abort leaves 50 on the new revision, and takes that away as more stable pods get ready.
func (s *State) share(step Step) map[string]int32 {
	candidates := s.candidates(step)
	if len(candidates) == 0 {
		return nil
	}
	// Where there are too few pods for all requests, as just after a scale-out, each carries its part of them.
	var ready int32
	for _, r := range candidates {
		ready += r.Ready
	}
	capacity := Capacity{Full: min(s.Full, ready)}

	weights := map[string]int32{}
	left := int32(all)
	raise := func(r Revision, most int32) {
		more := min(left, min(most, capacity.WeightOf(r.Ready))-weights[r.Name])
		if more > 0 {
			weights[r.Name] += more
			left -= more
		}
	}
	present := s.NewBackend().Weight
	if last := candidates[len(candidates)-1]; last.Role == New && !step.Still {
		raise(last, step.Weight)
	} else if last.Role == New {
		raise(last, present)
	}
	for _, r := range candidates {
		if r.Role == New {
			raise(r, present)
		} else {
			raise(r, all)
		}
	}
	// To overload a revision is better than to send requests to one that nobody has approved them for.
	weights[candidates[0].Name] += left
	return weights
}
