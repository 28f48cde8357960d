package v1alpha1

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/freeze"
)

const (
	maxFreezes     = 32
	maxGroups      = 32
	maxGroupLength = 256
	maxApprovers   = 10
)

var durationPattern = regexp.MustCompile(`^([0-9]+h)?([0-9]+m)?([0-9]+s)?$`)

// ValidateRules checks a policy's rules, and that its own plan keeps them.
func (s *RolloutPolicySpec) ValidateRules() field.ErrorList {
	if s.Rules == nil {
		return nil
	}
	path := field.NewPath("rules")
	errs := s.Rules.Approvers.validate(path.Child("approvers"))
	errs = append(errs, validateFreezes(path.Child("freezes"), s.Rules.Freezes)...)

	batches := field.NewPath("plan", "batches")
	if s.Rules.RequirePlan && len(s.Plan.Batches) == 0 {
		errs = append(errs, field.Required(batches, "rules.requirePlan needs a plan to require"))
	}
	planIsUsed := len(s.Plan.Batches) > 0 || s.OnTemplateChange == TemplateChangeRollout
	if s.Rules.Approvers != nil && planIsUsed && !s.Plan.HasEarlyGate() {
		detail := `rules.approvers needs a batch before "100%" that has pause: true`
		if s.Plan.Traffic != nil {
			detail = "rules.approvers needs a batch that has pause: true before the new revision gets all requests"
		}
		errs = append(errs, field.Required(batches, detail))
	}
	return errs
}

// HasEarlyGate reports whether a batch waits for approval before any that is written to take every request: by its
// weight, or without one by replacing every pod.
func (p *RolloutPlan) HasEarlyGate() bool {
	for _, batch := range p.Batches {
		if (batch.Weight == nil && batch.Replicas == allPods) || (batch.Weight != nil && *batch.Weight == 100) {
			return false
		}
		if batch.Pause {
			return true
		}
	}
	return false
}

func (a *Approvers) validate(path *field.Path) (errs field.ErrorList) {
	if a == nil {
		return nil
	}
	if len(a.Groups) > maxGroups {
		return field.ErrorList{field.TooMany(path.Child("groups"), len(a.Groups), maxGroups)}
	}
	for i, group := range a.Groups {
		if group == "" || utf8.RuneCountInString(group) > maxGroupLength {
			const detail = "must have from 1 to 256 characters"
			errs = append(errs, field.Invalid(path.Child("groups").Index(i), field.OmitValueType{}, detail))
		}
	}
	if a.Count < 0 || a.Count > maxApprovers {
		errs = append(errs, field.Invalid(path.Child("count"), a.Count, "must be from 1 to 10"))
	}
	return errs
}

func validateFreezes(path *field.Path, freezes []Freeze) (errs field.ErrorList) {
	if len(freezes) > maxFreezes {
		return field.ErrorList{field.TooMany(path, len(freezes), maxFreezes)}
	}
	names := map[string]bool{}
	for i := range freezes {
		f := &freezes[i]
		name := path.Index(i).Child("name")
		if len(validation.IsDNS1123Label(f.Name)) > 0 {
			errs = append(errs, field.Invalid(name, f.Name, "must be up to 63 lower-case letters, digits and '-'"))
		} else if names[f.Name] {
			errs = append(errs, field.Duplicate(name, f.Name))
		}
		names[f.Name] = true
		errs = append(errs, f.validateTimes(path.Index(i))...)
	}
	return errs
}

func (f *Freeze) validateTimes(path *field.Path) (errs field.ErrorList) {
	recurs := f.Schedule != "" || f.Duration != "" || f.TimeZone != ""
	isOnce := f.From != "" || f.Until != ""
	switch {
	case recurs == isOnce:
		const detail = "give schedule, duration and perhaps timeZone, or else from and until"
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, detail)}
	case recurs:
		_, errs = f.recurring(path)
	default:
		_, _, errs = f.span(path)
	}
	return errs
}

// End returns when the freeze ends if it is in force now, and otherwise zero. One that is not valid never is.
func (f *Freeze) End(now time.Time) time.Time {
	if f.Schedule != "" {
		recurring, errs := f.recurring(nil)
		if len(errs) > 0 {
			return time.Time{}
		}
		return recurring.Thaw(now)
	}
	from, until, errs := f.span(nil)
	if len(errs) > 0 || now.Before(from) || !now.Before(until) {
		return time.Time{}
	}
	return until
}

// NextStart returns when the freeze next begins, or zero if it never does.
func (f *Freeze) NextStart(now time.Time) time.Time {
	if f.Schedule != "" {
		recurring, errs := f.recurring(nil)
		if len(errs) > 0 {
			return time.Time{}
		}
		return recurring.NextStart(now)
	}
	from, _, errs := f.span(nil)
	if len(errs) > 0 || !from.After(now) {
		return time.Time{}
	}
	return from
}

func (f *Freeze) recurring(path *field.Path) (r freeze.Recurring, errs field.ErrorList) {
	var err error
	r.Schedule, err = freeze.ParseSchedule(f.Schedule)
	if err != nil {
		errs = append(errs, field.Invalid(path.Child("schedule"), f.Schedule, err.Error()))
	}
	r.Duration, err = freeze.ParseDuration(f.Duration)
	if err != nil {
		errs = append(errs, field.Invalid(path.Child("duration"), f.Duration, err.Error()))
	} else if !durationPattern.MatchString(f.Duration) {
		errs = append(errs, field.Invalid(path.Child("duration"), f.Duration, "must be in whole units, like 1h30m"))
	}
	r.Zone, err = freeze.ParseZone(f.TimeZone)
	if err != nil {
		errs = append(errs, field.Invalid(path.Child("timeZone"), f.TimeZone, err.Error()))
	}
	return r, errs
}

func (f *Freeze) span(path *field.Path) (from, until time.Time, errs field.ErrorList) {
	parse := func(name, text string) time.Time {
		at, err := time.Parse(time.RFC3339, text)
		if err != nil {
			errs = append(errs, field.Invalid(path.Child(name), text, "must be a time such as 2027-11-26T00:00:00Z"))
		}
		// A status keeps whole seconds.
		return at.Truncate(time.Second)
	}
	from = parse("from", f.From)
	until = parse("until", f.Until)
	if len(errs) == 0 && !until.After(from) {
		errs = append(errs, field.Invalid(path.Child("until"), f.Until, "must be later than from"))
	}
	return from, until, errs
}

// ValidateReason checks the reason of a create, a command, a resize or a deletion.
func ValidateReason(reason string, override bool) field.ErrorList {
	path := field.NewPath("reason")
	switch {
	case utf8.RuneCountInString(reason) > MaxReasonLength:
		return field.ErrorList{field.TooLongCharacters(path, reason, MaxReasonLength)}
	case override && strings.TrimSpace(reason) == "":
		return field.ErrorList{field.Required(path, "an override needs one")}
	}
	return nil
}

func (s *RolloutSpec) validateLabels() (errs field.ErrorList) {
	path := field.NewPath("labels")
	if len(s.Labels) > MaxLabels {
		return field.ErrorList{field.TooMany(path, len(s.Labels), MaxLabels)}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		value := string(s.Labels[key])
		if len(validation.IsQualifiedName(key)) > 0 {
			const detail = "a key must be like that of a Kubernetes label, such as commit or example.com/ticket"
			errs = append(errs, field.Invalid(path, key[:min(len(key), MaxLabelLength)], detail))
		} else if utf8.RuneCountInString(value) > MaxLabelLength {
			errs = append(errs, field.TooLongCharacters(path.Key(key), value, MaxLabelLength))
		}
	}
	return errs
}
