package cli

import (
	"encoding/json"
	"io"

	"tidegate.dev/tidegate/store"
)

// releaseKind is rollouts or rollout groups, which have the same commands.
type releaseKind struct {
	collection string
	// kind is that of manifests and of events.
	kind string
	// noun is for messages.
	noun string
	// batchesUsage and parseBatches are those of the flag --batches.
	batchesUsage string
	parseBatches func(text string) (any, error)
}

var (
	ofRollouts = releaseKind{
		collection:   rollouts,
		kind:         "Rollout",
		noun:         "rollout",
		batchesUsage: batchesUsage,
		parseBatches: func(text string) (any, error) { return parseBatches(text) },
	}
	ofGroups = releaseKind{
		collection:   "rolloutgroups",
		kind:         "RolloutGroup",
		noun:         "group",
		batchesUsage: groupBatchesUsage,
		parseBatches: func(text string) (any, error) { return parseGroupBatches(text) },
	}
)

// release is the view of a rollout or of a group.
type release struct {
	// Rollout has, of a group, the fields that the two views share.
	store.Rollout
	// group is nil for a rollout.
	group *store.RolloutGroup
}

// UnmarshalJSON reads either view.
func (r *release) UnmarshalJSON(text []byte) error {
	var group store.RolloutGroup
	if err := json.Unmarshal(text, &group); err != nil {
		return err
	}
	if len(group.Members) > 0 {
		r.group = &group
	}
	return json.Unmarshal(text, &r.Rollout)
}

// MarshalJSON writes the view that was read.
func (r *release) MarshalJSON() ([]byte, error) {
	if r.group != nil {
		return json.Marshal(r.group)
	}
	return json.Marshal(&r.Rollout)
}

func (r *release) kind() releaseKind {
	if r.group != nil {
		return ofGroups
	}
	return ofRollouts
}

func releaseReport(w io.Writer, r *release) {
	if r.group != nil {
		groupReport(w, r)
	} else {
		rolloutReport(w, &r.Rollout)
	}
}
