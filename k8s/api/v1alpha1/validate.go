package v1alpha1

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	// The digest parser knows only the hashes that are linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"

	"github.com/distribution/reference"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
)

const (
	maxCount      = 1_000_000
	maxChecks     = 8
	maxImages     = 64
	maxNodeLabels = 16
)

var percentPattern = regexp.MustCompile(`^(0|[1-9][0-9]{0,2})%$`)

// Validate checks what the CRD's schema checks, with better messages, and what a schema cannot,
// such as image names. Paths are relative to the spec. A zero that has a default is valid.
func (s *RolloutSpec) Validate() field.ErrorList {
	errs := s.Target.validate(field.NewPath("target"))
	errs = append(errs, s.validateChange()...)
	errs = append(errs, s.validateWorkloadChange()...)
	errs = append(errs, ValidateBatches(s.Batches)...)
	errs = append(errs, s.validateBudgets()...)
	errs = append(errs, ValidateNodeSelectorsFor(s.Target.Kind, s.Batches)...)
	errs = append(errs, s.validateTraffic()...)
	errs = append(errs, validateStandby("keepWarm", s.KeepWarm)...)
	if (s.Prewarm || s.KeepWarm > 0) && !s.Target.facts().WarmRollouts {
		detail := "prewarm and keepWarm are only for a " + kind.Either(kind.HasWarmRollouts)
		errs = append(errs, field.Forbidden(field.NewPath("target", "kind"), detail))
	}
	return append(errs, s.validateCommon()...)
}

// validateCommon checks the fields that a group has too.
func (s *RolloutSpec) validateCommon() field.ErrorList {
	errs := append(ValidateReason(s.Reason, s.Override), s.validateLabels()...)
	if s.ProgressDeadlineSeconds < 0 {
		path := field.NewPath("progressDeadlineSeconds")
		errs = append(errs, field.Invalid(path, s.ProgressDeadlineSeconds, "must be at least 1"))
	}
	policies := []FailurePolicy{OnFailurePause, OnFailureRollback}
	if s.OnFailure != "" && !slices.Contains(policies, s.OnFailure) {
		errs = append(errs, field.NotSupported(field.NewPath("onFailure"), s.OnFailure, policies))
	}
	return errs
}

// facts returns the target's row in the table of kinds. It is empty for an unknown kind, which validate refuses.
func (t Target) facts() kind.Kind {
	row, _ := kind.Of(t.Kind)
	return row
}

func (t Target) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if _, known := kind.Of(t.Kind); !known {
		errs = append(errs, field.NotSupported(path.Child("kind"), t.Kind, kind.Names(nil)))
	}
	if len(validation.IsDNS1123Subdomain(t.Name)) > 0 {
		const detail = "must be the name of an object: lower-case letters, digits, '-' and '.'"
		errs = append(errs, field.Invalid(path.Child("name"), t.Name, detail))
	}
	return errs
}

func (s *RolloutSpec) validateChange() field.ErrorList {
	path := field.NewPath("images")
	changes := len(s.Images) > 0 || s.Patch != nil
	whyNoPatch := s.Target.facts().WhyNoPatch
	switch {
	case s.UndoOf != "" && changes:
		return field.ErrorList{field.Forbidden(field.NewPath("undoOf"), "cannot stand beside images or patch")}
	case s.UndoOf == "" && !changes && len(s.workloadChanges()) == 0:
		return field.ErrorList{field.Required(path, "set images, patch or both, or else restart or toRevision")}
	case s.Patch != nil && whyNoPatch != "":
		return field.ErrorList{field.Forbidden(field.NewPath("patch"), whyNoPatch)}
	case len(s.Images) > maxImages:
		return field.ErrorList{field.TooMany(path, len(s.Images), maxImages)}
	}
	var errs field.ErrorList
	for _, container := range slices.Sorted(maps.Keys(s.Images)) {
		if err := ValidateImage(path.Key(container), s.Images[container]); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// workloadChanges names the fields that are set among those that stand in the place of images, patch and undoOf.
func (s *RolloutSpec) workloadChanges() []string {
	given := map[string]bool{
		"restart":        s.Restart,
		"retryOf":        s.RetryOf != "",
		"templateChange": s.TemplateChange != "",
		"toRevision":     s.ToRevision != 0,
	}
	maps.DeleteFunc(given, func(_ string, isGiven bool) bool { return !isGiven })
	return slices.Sorted(maps.Keys(given))
}

// validateWorkloadChange checks the fields that only a workload takes.
func (s *RolloutSpec) validateWorkloadChange() field.ErrorList {
	var errs field.ErrorList
	names := s.workloadChanges()
	hasOtherChange := len(s.Images) > 0 || s.Patch != nil || s.UndoOf != ""
	if len(names) > 1 || (len(names) == 1 && hasOtherChange) {
		const detail = "cannot stand beside another change, such as images, patch, restart or toRevision"
		errs = append(errs, field.Forbidden(field.NewPath(names[0]), detail))
	}
	if s.Supersede {
		names = append(names, "supersede")
	}
	if row := s.Target.facts(); len(names) > 0 && row.Name != "" && !row.Workload {
		errs = append(errs, field.Forbidden(field.NewPath(names[0]), "is only for a "+kind.Either(kind.IsWorkload)))
	}
	if s.ToRevision < 0 {
		errs = append(errs, field.Invalid(field.NewPath("toRevision"), s.ToRevision, "must be at least 1"))
	}
	if s.ImagesOnly && s.UndoOf == "" && s.ToRevision == 0 {
		errs = append(errs, field.Forbidden(field.NewPath("imagesOnly"), "is only for an undo or toRevision"))
	}
	return errs
}

// ValidateImage refuses a name that kube-apiserver would store but no kubelet could pull.
func ValidateImage(path *field.Path, image string) *field.Error {
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return field.Invalid(path, image, fmt.Sprintf("must be an image name such as shop/web:v2 (%v)", err))
	}
	return nil
}

func (s *RolloutSpec) validateBudgets() field.ErrorList {
	// unknown stands for a budget that is left out or malformed.
	const unknown = -1
	var errs field.ErrorList
	read := func(path *field.Path, budget *intstr.IntOrString) int {
		if budget == nil {
			return unknown
		}
		n, err := amount(path, *budget, 0)
		if err != nil {
			errs = append(errs, err)
			return unknown
		}
		return n
	}
	surgePath := field.NewPath("maxSurge")
	unavailablePath := field.NewPath("maxUnavailable")
	surge := read(surgePath, s.MaxSurge)
	unavailable := read(unavailablePath, s.MaxUnavailable)
	if surge == 0 && unavailable == 0 {
		const detail = "cannot be 0 when maxSurge is 0: no pod could be replaced"
		errs = append(errs, field.Invalid(unavailablePath, s.MaxUnavailable.String(), detail))
	}

	limits := s.Target.facts().Budgets
	if limits.NoSurge && surge > 0 {
		errs = append(errs, field.Forbidden(surgePath, limits.Why))
	}
	isNotOne := unavailable != unknown && *s.MaxUnavailable != intstr.FromInt32(1)
	if (limits.NeedsUnavailable && unavailable == 0) || (limits.OneAtATime && isNotOne) {
		errs = append(errs, field.Forbidden(unavailablePath, limits.Why))
	}
	return errs
}

// amount returns the number in a count or a percentage.
func amount(path *field.Path, value intstr.IntOrString, least int) (int, *field.Error) {
	detail := fmt.Sprintf("must be a count from %d to %d, or a percentage from %d%% to 100%%", least, maxCount, least)
	if value.Type == intstr.Int {
		if n := int(value.IntVal); n >= least && n <= maxCount {
			return n, nil
		}
		return 0, field.Invalid(path, value.IntVal, detail)
	}
	n, err := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
	if err != nil || !percentPattern.MatchString(value.StrVal) || n < least || n > 100 {
		return 0, field.Invalid(path, value.StrVal, detail)
	}
	return n, nil
}

// ValidateBatches checks a whole plan.
func ValidateBatches(batches []Batch) field.ErrorList {
	path := field.NewPath("batches")
	if len(batches) > MaxBatches {
		return field.ErrorList{field.TooMany(path, len(batches), MaxBatches)}
	}
	var errs field.ErrorList
	highest := map[intstr.Type]int{}
	for i, batch := range batches {
		at := path.Index(i)
		n, err := amount(at.Child("replicas"), batch.Replicas, 1)
		switch unit := batch.Replicas.Type; {
		case err != nil:
			errs = append(errs, err)
		case n < highest[unit]:
			const detail = "is lower than an earlier batch; replicas is cumulative and cannot go down"
			errs = append(errs, field.Invalid(at.Child("replicas"), batch.Replicas.String(), detail))
		default:
			highest[unit] = n
		}
		errs = append(errs, validateNodeSelector(at.Child("nodeSelector"), batch.NodeSelector)...)
		errs = append(errs, validateGates(at, batch.BakeSeconds, batch.Checks)...)
	}
	errs = append(errs, validateWeights(path, batches)...)
	if len(errs) == 0 && (len(batches) == 0 || batches[len(batches)-1].Replicas != intstr.FromString("100%")) {
		errs = append(errs, field.Required(path, `the last batch must be "100%"`))
	}
	return errs
}

// ValidateNodeSelectorsFor refuses a nodeSelector for a kind of target that takes none.
func ValidateNodeSelectorsFor(of TargetKind, batches []Batch) field.ErrorList {
	i := slices.IndexFunc(batches, func(b Batch) bool { return len(b.NodeSelector) > 0 })
	if row, known := kind.Of(of); i < 0 || !known || row.PicksNodes {
		return nil
	}
	path := field.NewPath("batches").Index(i).Child("nodeSelector")
	return field.ErrorList{field.Forbidden(path, "is only for a "+kind.Either(kind.PicksNodes))}
}

func validateNodeSelector(path *field.Path, selector map[string]string) field.ErrorList {
	if len(selector) > maxNodeLabels {
		return field.ErrorList{field.TooMany(path, len(selector), maxNodeLabels)}
	}
	return metavalidation.ValidateLabels(selector, path)
}

func validateGates(batch *field.Path, bakeSeconds int32, checks []Check) (errs field.ErrorList) {
	if bakeSeconds < 0 {
		errs = append(errs, field.Invalid(batch.Child("bakeSeconds"), bakeSeconds, "cannot be negative"))
	}
	return append(errs, validateChecks(batch.Child("checks"), checks)...)
}

func validateChecks(path *field.Path, checks []Check) field.ErrorList {
	if len(checks) > maxChecks {
		return field.ErrorList{field.TooMany(path, len(checks), maxChecks)}
	}
	var errs field.ErrorList
	for i, check := range checks {
		if slices.ContainsFunc(checks[:i], func(c Check) bool { return c.Name == check.Name }) {
			errs = append(errs, field.Duplicate(path.Index(i).Child("name"), check.Name))
		}
		errs = append(errs, check.validate(path.Index(i))...)
	}
	return errs
}

func (c *Check) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(validation.IsDNS1123Label(c.Name)) > 0 {
		const detail = "must be up to 63 lower-case letters, digits and '-'"
		errs = append(errs, field.Invalid(path.Child("name"), c.Name, detail))
	}
	within := func(name string, value, most int32) {
		if value < 0 || value > most {
			errs = append(errs, field.Invalid(path.Child(name), value, fmt.Sprintf("must be from 1 to %d", most)))
		}
	}
	within("intervalSeconds", c.IntervalSeconds, 3600)
	within("timeoutSeconds", c.TimeoutSeconds, 300)
	within("failureThreshold", c.FailureThreshold, 1000)
	switch {
	case (c.HTTP == nil) == (c.Prometheus == nil):
		return append(errs, field.Required(path, "set exactly one of http and prometheus"))
	case c.HTTP != nil:
		return append(errs, c.HTTP.validate(path.Child("http"))...)
	default:
		return append(errs, c.Prometheus.validate(path.Child("prometheus"))...)
	}
}

func (c *HTTPCheck) validate(path *field.Path) field.ErrorList {
	u, err := url.Parse(c.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || len(c.URL) > 2048 {
		const detail = "must be an http or https URL of up to 2048 characters, with no user or password"
		// The value is left out because it may hold a password.
		return field.ErrorList{field.Invalid(path.Child("url"), field.OmitValueType{}, detail)}
	}
	return nil
}

func (c *PrometheusCheck) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if strings.TrimSpace(c.Query) == "" || len(c.Query) > 4096 {
		errs = append(errs, field.Required(path.Child("query"), "must be a PromQL query of up to 4096 characters"))
	}
	low, high := c.Bounds()
	switch {
	case c.Min == nil && c.Max == nil:
		errs = append(errs, field.Required(path, "set min, max or both"))
	case low > high:
		errs = append(errs, field.Invalid(path.Child("min"), low, "cannot be above max"))
	}
	return errs
}

// Bounds returns min and max, with infinity for one that is not set.
func (c *PrometheusCheck) Bounds() (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if c.Min != nil {
		low = *c.Min
	}
	if c.Max != nil {
		high = *c.Max
	}
	return low, high
}
