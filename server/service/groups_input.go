package service

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// MaxMembers is the most members that a group may have, as in the CRD.
const MaxMembers = v1alpha1.MaxMembers

// RolloutGroupInput asks for a rollout group. Apart from the name, its JSON is that of the CRD's spec.
type RolloutGroupInput struct {
	Members []GroupMemberInput `json:"members" doc:"Up to 50 targets of the namespace, each with its change."`
	GroupPlanInput
}

// GroupMemberInput is one target of a group, and its change.
type GroupMemberInput struct {
	Name           string              `json:"name" doc:"What the batches call it: up to 40 lower-case letters, digits and '-'."`
	Target         store.Target        `json:"target" doc:"The workload, sidecar set or placement to change."`
	Images         map[string]string   `json:"images,omitempty" doc:"The new images, by container name. For a placement, a key may also be workload/container."`
	Patch          map[string]any      `json:"patch,omitempty" doc:"A strategic merge into the pod template, applied before images. It needs the role admin."`
	Restart        bool                `json:"restart,omitempty" doc:"Replaces every pod of a workload, with the same images. It stands in the place of images and patch."`
	ToRevision     *int64              `json:"toRevision,omitempty" doc:"The number of one of a workload's revisions to move to. It stands in the place of images and patch."`
	ImagesOnly     bool                `json:"imagesOnly,omitempty" doc:"With toRevision, takes only the images of the earlier template."`
	MaxSurge       *store.IntOrPercent `json:"maxSurge,omitempty" doc:"How many pods may exist above the target's size. It defaults to the target's own."`
	MaxUnavailable *store.IntOrPercent `json:"maxUnavailable,omitempty" doc:"How far ready pods may fall below the target's size. It defaults to the target's own."`
}

// GroupPlanInput says how a group's changes are rolled out.
type GroupPlanInput struct {
	Name                    string              `json:"name,omitempty" doc:"The group's name. Without one, the server picks it."`
	Batches                 []GroupBatchInput   `json:"batches,omitempty" doc:"The cumulative steps. A last one that brings every member to 100% is added if it is missing."`
	ProgressDeadlineSeconds *int32              `json:"progressDeadlineSeconds,omitempty" doc:"How long a batch, or a member's rollback, may go without progress. It defaults to 600."`
	OnFailure               store.FailurePolicy `json:"onFailure,omitempty" enum:"Pause,Rollback" doc:"What follows a missed deadline or a failed check. It defaults to Pause."`
	Reason                  string              `json:"reason,omitempty" doc:"Why, for the history: up to 500 characters."`
	Labels                  map[string]string   `json:"labels,omitempty" doc:"Up to 16 facts that tie the group to things elsewhere, such as a commit or a ticket."`
	Override                bool                `json:"override,omitempty" doc:"Lets an admin of a policy's own namespace past its rules. It needs a reason."`
}

// GroupUndoInput says how a finished group is taken back.
type GroupUndoInput struct {
	GroupPlanInput
	ImagesOnly bool `json:"imagesOnly,omitempty" doc:"Takes only the images of the members' earlier templates."`
}

// GroupBatchInput is one step of a group's plan.
type GroupBatchInput struct {
	Members      map[string]store.IntOrPercent `json:"members" doc:"By member, how many pods run the new template once this batch is done: a count or a percentage. One that is left out stays where it is."`
	NodeSelector map[string]string             `json:"nodeSelector,omitempty" doc:"The labels of the nodes that go first, for each DaemonSet that this batch moves."`
	Pause        bool                          `json:"pause,omitempty" doc:"Whether to wait for approval after this batch."`
	BakeSeconds  int32                         `json:"bakeSeconds,omitempty" doc:"How long the batch must stay healthy."`
	Checks       []CheckInput                  `json:"checks,omitempty" doc:"Checks that run while the batch bakes."`
}

// parseMembers returns the members as they would be stored. The spec's validation judges them.
func parseMembers(input []GroupMemberInput) (members []v1alpha1.GroupMember, err error) {
	path := field.NewPath("members")
	if len(input) > MaxMembers {
		return nil, invalid(field.ErrorList{field.TooMany(path, len(input), MaxMembers)})
	}
	for i := range input {
		if err := invalid(validateNotZero(path.Index(i).Child("toRevision"), input[i].ToRevision)); err != nil {
			return nil, err
		}
	}
	err = convert(input, &members)
	return members, err
}

// parseGroupSpec validates the input. It returns it without defaults, so that a required plan can still fill it in.
func (s *Service) parseGroupSpec(
	members []v1alpha1.GroupMember, input *GroupPlanInput,
) (*v1alpha1.RolloutGroupSpec, error) {
	if err := checkGroupCounts(input.Batches); err != nil {
		return nil, err
	}
	spec := &v1alpha1.RolloutGroupSpec{Members: members}
	if err := convert(input, spec); err != nil {
		return nil, err
	}
	faults := append(s.validateGroupSpec(withGroupDefaults(spec)), validateDeadline(input.ProgressDeadlineSeconds)...)
	return spec, invalid(faults)
}

// withGroupDefaults returns a copy of a spec as it would be stored.
func withGroupDefaults(spec *v1alpha1.RolloutGroupSpec) *v1alpha1.RolloutGroupSpec {
	spec = spec.DeepCopy()
	spec.Default()
	return spec
}

// validateGroupSpec checks a spec that has its defaults.
func (s *Service) validateGroupSpec(spec *v1alpha1.RolloutGroupSpec) field.ErrorList {
	return append(spec.Validate(), s.validateGroupChecks(spec.Batches)...)
}

func (s *Service) validateGroupChecks(plan []v1alpha1.GroupBatch) field.ErrorList {
	return s.Checks.ValidateFor(v1alpha1.KindRolloutGroup, group.Batches(plan))
}

// parseGroupBatches validates the batches, and returns them as they would be stored.
func (s *Service) parseGroupBatches(
	members []v1alpha1.GroupMember, input []GroupBatchInput,
) (plan []v1alpha1.GroupBatch, err error) {
	if len(input) == 0 {
		return nil, errNoBatches()
	}
	if err := checkGroupCounts(input); err != nil {
		return nil, err
	}
	if err := convert(input, &plan); err != nil {
		return nil, err
	}
	plan = v1alpha1.DefaultGroupBatches(members, plan)
	return plan, invalid(append(v1alpha1.ValidateGroupBatches(members, plan), s.validateGroupChecks(plan)...))
}

func checkGroupCounts(batches []GroupBatchInput) error {
	return checkLengths(field.NewPath("batches"), len(batches), func(i int) int { return len(batches[i].Checks) })
}
