package v1alpha1

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
)

// Validate checks what the CRD's schema checks, with better messages, and what a schema cannot. Paths are relative to
// the spec. A zero that has a default is valid, but the batches must have their last one.
func (s *RolloutGroupSpec) Validate() field.ErrorList {
	if errs := s.validateMembers(); len(errs) > 0 {
		return errs
	}
	common := RolloutSpec{
		Reason:                  s.Reason,
		Labels:                  s.Labels,
		Override:                s.Override,
		ProgressDeadlineSeconds: s.ProgressDeadlineSeconds,
		OnFailure:               s.OnFailure,
	}
	return append(ValidateGroupBatches(s.Members, s.Batches), common.validateCommon()...)
}

func (s *RolloutGroupSpec) validateMembers() (errs field.ErrorList) {
	path := field.NewPath("members")
	switch {
	case len(s.Members) == 0:
		return field.ErrorList{field.Required(path, "a group needs at least one member")}
	case len(s.Members) > MaxMembers:
		return field.ErrorList{field.TooMany(path, len(s.Members), MaxMembers)}
	}
	for i := range s.Members {
		member := &s.Members[i]
		at := path.Index(i)
		earlier := s.Members[:i]
		switch {
		case len(member.Name) > MaxMemberNameLength || len(validation.IsDNS1123Label(member.Name)) > 0:
			detail := fmt.Sprintf("must be up to %d lower-case letters, digits and '-'", MaxMemberNameLength)
			errs = append(errs, field.Invalid(at.Child("name"), member.Name, detail))
		case slices.ContainsFunc(earlier, func(m GroupMember) bool { return m.Name == member.Name }):
			errs = append(errs, field.Duplicate(at.Child("name"), member.Name))
		case slices.ContainsFunc(earlier, func(m GroupMember) bool { return m.Target == member.Target }):
			errs = append(errs, field.Duplicate(at.Child("target"), member.Target.String()))
		}
		spec, _ := new(RolloutGroupSpec).MemberSpec(member)
		spec.Default()
		for _, err := range spec.Validate() {
			err.Field = at.String() + "." + err.Field
			errs = append(errs, err)
		}
	}
	return errs
}

// ValidateGroupBatches checks the whole plan of a group that has these members.
func ValidateGroupBatches(members []GroupMember, batches []GroupBatch) (errs field.ErrorList) {
	path := field.NewPath("batches")
	if len(batches) > MaxBatches {
		return field.ErrorList{field.TooMany(path, len(batches), MaxBatches)}
	}
	for i := range batches {
		at := path.Index(i)
		errs = append(errs, validateShares(at.Child("members"), members, batches[:i], batches[i].Members)...)
		errs = append(errs, batches[i].validateNodeSelector(at.Child("nodeSelector"), members)...)
		errs = append(errs, validateGates(at, batches[i].BakeSeconds, batches[i].Checks)...)
	}
	for i := range members {
		if len(errs) == 0 && !completes(batches, members[i].Name) {
			errs = append(errs, field.Required(path, fmt.Sprintf(`one must bring %s to "100%%"`, members[i].Name)))
		}
	}
	return errs
}

func validateShares(
	path *field.Path, members []GroupMember, earlier []GroupBatch, shares map[string]intstr.IntOrString,
) (errs field.ErrorList) {
	switch {
	case len(shares) == 0:
		return field.ErrorList{field.Required(path, "a batch must name at least one member")}
	case len(shares) > MaxMembers:
		return field.ErrorList{field.TooMany(path, len(shares), MaxMembers)}
	}
	names := make([]string, len(members))
	for i := range members {
		names[i] = members[i].Name
	}
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		share := shares[name]
		isHigher := func(b GroupBatch) bool {
			before := b.Members[name]
			return (before.Type == share.Type && number(before) > number(share)) ||
				(before == allPods && share != allPods)
		}
		_, err := amount(path.Key(name), share, 1)
		switch {
		case !slices.Contains(names, name):
			errs = append(errs, field.Invalid(path, name, "is no member; the group has "+strings.Join(names, ", ")))
		case err != nil:
			errs = append(errs, err)
		case slices.ContainsFunc(earlier, isHigher):
			const detail = "is lower than in an earlier batch; counts are cumulative and cannot go down"
			errs = append(errs, field.Invalid(path.Key(name), share.String(), detail))
		}
	}
	return errs
}

func (b *GroupBatch) validateNodeSelector(path *field.Path, members []GroupMember) field.ErrorList {
	takesIt := func(m GroupMember) bool {
		_, isNamed := b.Members[m.Name]
		return isNamed && m.Target.facts().PicksNodes
	}
	if len(b.NodeSelector) > 0 && !slices.ContainsFunc(members, takesIt) {
		return field.ErrorList{field.Forbidden(path, "is only for a batch that moves a "+kind.Either(kind.PicksNodes))}
	}
	return validateNodeSelector(path, b.NodeSelector)
}
