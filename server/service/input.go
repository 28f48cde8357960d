package service

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// The most batches that a plan may have, and the most checks in one of them, as in the CRD.
const (
	MaxBatches = v1alpha1.MaxBatches
	MaxChecks  = 8
)

// RolloutInput asks for a rollout. Apart from the name, its JSON is that of the CRD's spec.
type RolloutInput struct {
	Target     store.Target      `json:"target" doc:"The workload, sidecar set or placement to change."`
	Images     map[string]string `json:"images,omitempty" doc:"The new images, by container name. For a placement, a key may also be workload/container."`
	Patch      map[string]any    `json:"patch,omitempty" doc:"A strategic merge into the pod template, applied before images. It needs the role admin."`
	Restart    bool              `json:"restart,omitempty" doc:"Replaces every pod of a workload, with the same images. It stands in the place of images and patch."`
	ToRevision *int64            `json:"toRevision,omitempty" doc:"The number of one of a workload's revisions to move to. It stands in the place of images and patch."`
	PlanInput
}

// PlanInput says how a change is rolled out.
type PlanInput struct {
	Name                    string              `json:"name,omitempty" doc:"The rollout's name. Without one, the server picks it."`
	Batches                 []BatchInput        `json:"batches,omitempty" doc:"The cumulative steps. A last one of 100% is added if it is missing. Without any, a create takes the plan of the workload's policy."`
	Traffic                 *TrafficInput       `json:"traffic,omitempty" doc:"The route whose requests the batches shift. It is only for a Deployment. For an undo, it defaults to that of the undone rollout, and {} means none."`
	MaxSurge                *store.IntOrPercent `json:"maxSurge,omitempty" doc:"How many pods may exist above the target's size. It defaults to the target's own."`
	MaxUnavailable          *store.IntOrPercent `json:"maxUnavailable,omitempty" doc:"How far ready pods may fall below the target's size. It defaults to the target's own."`
	ProgressDeadlineSeconds *int32              `json:"progressDeadlineSeconds,omitempty" doc:"How long a batch or a rollback may go without progress. It defaults to 600."`
	OnFailure               store.FailurePolicy `json:"onFailure,omitempty" enum:"Pause,Rollback" doc:"What follows a missed deadline or a failed check. It defaults to Pause."`
	Prewarm                 bool                `json:"prewarm,omitempty" doc:"Whether the next batch's pods start as standby pods while a batch waits."`
	KeepWarm                int32               `json:"keepWarm,omitempty" doc:"How many standby pods of the previous template wait for an abort."`
	Supersede               bool                `json:"supersede,omitempty" doc:"Takes a workload over from its live rollout, which needs admin if that changes more than images."`
	ImagesOnly              bool                `json:"imagesOnly,omitempty" doc:"For an undo or toRevision, takes only the images of the earlier template."`
	Reason                  string              `json:"reason,omitempty" doc:"Why, for the history: up to 500 characters."`
	Labels                  map[string]string   `json:"labels,omitempty" doc:"Up to 16 facts that tie the rollout to things elsewhere, such as a commit or a ticket."`
	Override                bool                `json:"override,omitempty" doc:"Lets an admin of a policy's own namespace past its rules. It needs a reason."`
}

// BatchInput is one step of a plan.
type BatchInput struct {
	Replicas     store.IntOrPercent   `json:"replicas" doc:"How many pods run the new template once this batch is done: a count or a percentage."`
	NodeSelector map[string]string    `json:"nodeSelector,omitempty" doc:"The labels of the nodes that go first. It is only for a DaemonSet."`
	Weight       *int32               `json:"weight,omitempty" doc:"The percentage of requests for the new revision. It needs traffic. Left out, it follows the share of pods."`
	Match        []store.RequestMatch `json:"match,omitempty" doc:"Sends the requests that any of up to 4 items picks to the new revision during this batch, whatever the weight. It needs traffic."`
	Pause        bool                 `json:"pause,omitempty" doc:"Whether to wait for approval after this batch."`
	BakeSeconds  int32                `json:"bakeSeconds,omitempty" doc:"How long the batch must stay healthy."`
	Checks       []CheckInput         `json:"checks,omitempty" doc:"Checks that run while the batch bakes."`
}

// CheckInput is one of a batch's checks.
type CheckInput struct {
	Name             string                 `json:"name" doc:"The check's name within its batch."`
	HTTP             *store.HTTPCheck       `json:"http,omitempty" doc:"Calls a URL. Set this or prometheus."`
	Prometheus       *store.PrometheusCheck `json:"prometheus,omitempty" doc:"Queries Prometheus. Set this or http."`
	IntervalSeconds  int32                  `json:"intervalSeconds,omitempty" doc:"The time between two runs. It defaults to 10."`
	TimeoutSeconds   int32                  `json:"timeoutSeconds,omitempty" doc:"How long one run may take. It defaults to 10."`
	FailureThreshold int32                  `json:"failureThreshold,omitempty" doc:"How many failed runs in one bake fail the batch. It defaults to 3."`
}

// parseSpec validates the input. It returns it without defaults, so that a policy's plan can still fill it in.
func (s *Service) parseSpec(input *RolloutInput, undoOf string) (*v1alpha1.RolloutSpec, error) {
	if err := checkCounts(field.NewPath("batches"), input.Batches); err != nil {
		return nil, err
	}
	if err := invalid(validateNotZero(field.NewPath("toRevision"), input.ToRevision)); err != nil {
		return nil, err
	}
	var spec v1alpha1.RolloutSpec
	if err := convert(input, &spec); err != nil {
		return nil, err
	}
	spec.UndoOf = undoOf
	faults := s.validateSpec(assumingTraffic(withDefaults(&spec)))
	faults = append(faults, validateDeadline(input.ProgressDeadlineSeconds)...)
	faults = append(faults, input.Traffic.validateDrain()...)
	return &spec, invalid(faults)
}

// withDefaults returns a copy of a spec as it would be stored.
func withDefaults(spec *v1alpha1.RolloutSpec) *v1alpha1.RolloutSpec {
	spec = spec.DeepCopy()
	spec.Default()
	return spec
}

// validateSpec checks a spec that has its defaults.
func (s *Service) validateSpec(spec *v1alpha1.RolloutSpec) field.ErrorList {
	return append(spec.Validate(), s.Checks.ValidateFor(spec.Target.Kind, spec.Batches)...)
}

// validateNotZero refuses a 0 in a field where a spec cannot tell that from none.
func validateNotZero[T int32 | int64](path *field.Path, number *T) field.ErrorList {
	if number != nil && *number == 0 {
		return field.ErrorList{field.Invalid(path, 0, "must be at least 1")}
	}
	return nil
}

func validateDeadline(seconds *int32) field.ErrorList {
	return validateNotZero(field.NewPath("progressDeadlineSeconds"), seconds)
}

// parseBatches validates new batches for a spec, and returns them as they would be stored.
func (s *Service) parseBatches(spec *v1alpha1.RolloutSpec, input []BatchInput) (plan []v1alpha1.Batch, err error) {
	if len(input) == 0 {
		return nil, errNoBatches()
	}
	if err := checkCounts(field.NewPath("batches"), input); err != nil {
		return nil, err
	}
	if err := convert(input, &plan); err != nil {
		return nil, err
	}
	plan = v1alpha1.DefaultBatches(plan)
	faults := append(v1alpha1.ValidateBatches(plan), v1alpha1.ValidateNodeSelectorsFor(spec.Target.Kind, plan)...)
	faults = append(faults, v1alpha1.ValidateWeightsFor(spec.Traffic, plan)...)
	return plan, invalid(append(faults, s.Checks.ValidateFor(spec.Target.Kind, plan)...))
}

func errNoBatches() error {
	return invalidField("batches", "send the whole new list, with the batches that have started as they are")
}

// checkCounts refuses a plan for its length, before any of its items is copied or judged.
func checkCounts(path *field.Path, batches []BatchInput) error {
	if err := checkLengths(path, len(batches), func(i int) int { return len(batches[i].Checks) }); err != nil {
		return err
	}
	for i := range batches {
		if err := checkMatchCounts(path.Index(i).Child("match"), batches[i].Match); err != nil {
			return err
		}
	}
	return nil
}

func checkLengths(path *field.Path, batches int, checksOf func(batch int) int) error {
	if batches > MaxBatches {
		return invalid(field.ErrorList{field.TooMany(path, batches, MaxBatches)})
	}
	for i := range batches {
		if checksOf(i) > MaxChecks {
			return invalid(field.ErrorList{field.TooMany(path.Index(i).Child("checks"), checksOf(i), MaxChecks)})
		}
	}
	return nil
}

// convert copies one value into another that has the same JSON.
func convert(from, to any) error {
	const format = "the request holds a value that JSON cannot: %v"
	text, err := json.Marshal(from)
	if err != nil {
		return refuse(Invalid, format, err)
	}
	if err := json.Unmarshal(text, to); err != nil {
		return refuse(Invalid, format, err)
	}
	return nil
}
