package service

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/store"
)

// historyActions is what people do, and then what the controller does.
var historyActions = []string{
	"create", view.ActionApprove, "pause", "resume", "promote", "retry", "abort", "resize", "delete",
	"start", "wait", "freeze", "fail", "rollback", "finish",
}

// HistoryFilter selects records of the history. A record must meet every field that is set.
type HistoryFilter struct {
	Actor string
	// Target is a name, or kind/name.
	Target string
	// Actions are those of which a record must have one.
	Actions []string
	// Since and Until are each a time in RFC 3339, a date, or a duration before now. Until itself is left out.
	Since, Until string
	// Label is a key, or key=value.
	Label         string
	OverridesOnly bool
}

// History lists what was done to a namespace's rollouts, or with an empty namespace to all that the caller may see.
// The newest record comes first.
func (s *Service) History(
	ctx context.Context, namespace string, filter HistoryFilter, paging Paging,
) (page store.Page[store.HistoryRecord], err error) {
	q, err := authorizePage(ctx, namespace, paging)
	if err != nil {
		return page, err
	}
	selector, err := parseHistoryFilter(filter, time.Now())
	if err != nil {
		return page, err
	}
	matching := func(ctx context.Context, r *query.Reader) (store.Page[store.HistoryRecord], error) {
		return r.History(ctx, q, selector.matches)
	}
	return query.OrStale(ctx, s.reader, matching)
}

// historySelector is a HistoryFilter with its texts parsed.
type historySelector struct {
	HistoryFilter
	target       store.Target
	since, until *time.Time
}

// parseHistoryFilter refuses what could match nothing because it is misspelt. An empty answer would pass for proof
// that nothing was done.
func parseHistoryFilter(filter HistoryFilter, now time.Time) (*historySelector, error) {
	target, targetFaults := parseTarget(filter.Target)
	since, sinceFaults := parseInstant("since", filter.Since, now)
	until, untilFaults := parseInstant("until", filter.Until, now)
	faults := slices.Concat(targetFaults, sinceFaults, untilFaults)
	if since != nil && until != nil && !until.After(*since) {
		faults = append(faults, field.Invalid(field.NewPath("until"), filter.Until, "must be later than since"))
	}
	for _, action := range filter.Actions {
		if !slices.Contains(historyActions, action) {
			faults = append(faults, field.NotSupported(field.NewPath("action"), action, historyActions))
			break
		}
	}
	if strings.HasPrefix(filter.Label, "=") {
		faults = append(faults, field.Invalid(field.NewPath("label"), filter.Label, "must be a key, or key=value"))
	}
	return &historySelector{HistoryFilter: filter, target: target, since: since, until: until}, invalid(faults)
}

// parseTarget reads a name, or a kind in any case and a name.
func parseTarget(text string) (store.Target, field.ErrorList) {
	if text == "" {
		return store.Target{}, nil
	}
	target := store.Target{Name: text}
	word, name, hasKind := strings.Cut(text, "/")
	if k, known := kind.Parse(word); hasKind && known {
		target = store.Target{Kind: store.TargetKind(k.Name), Name: name}
	}
	if len(validation.IsDNS1123Subdomain(target.Name)) > 0 {
		detail := "must be a name, or KIND/NAME with one of the kinds " + strings.Join(kind.Names(nil), ", ")
		return target, field.ErrorList{field.Invalid(field.NewPath("target"), text, detail)}
	}
	return target, nil
}

// parseInstant returns nil for an empty text.
func parseInstant(name, text string, now time.Time) (*time.Time, field.ErrorList) {
	if text == "" {
		return nil, nil
	}
	// In a URL, the + of a time zone's offset arrives as a space unless it was escaped.
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "+", 1)); err == nil {
			return &at, nil
		}
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return new(now.UTC().AddDate(0, 0, -int(days))), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return new(now.Add(-ago)), nil
	}
	const detail = "must be a time such as 2027-03-01T09:00:00Z, a date, or a duration before now such as 12h or 7d"
	return nil, field.ErrorList{field.Invalid(field.NewPath(name), text, detail)}
}

func (s *historySelector) matches(record *store.HistoryRecord) bool {
	switch {
	case s.Actor != "" && record.Actor != s.Actor,
		s.target.Name != "" && record.Target.Name != s.target.Name,
		s.target.Kind != "" && record.Target.Kind != s.target.Kind,
		len(s.Actions) > 0 && !slices.Contains(s.Actions, record.Action),
		s.since != nil && record.At.Before(*s.since),
		s.until != nil && !record.At.Before(*s.until),
		s.OverridesOnly && record.Override == nil:
		return false
	}
	key, wanted, hasValue := strings.Cut(s.Label, "=")
	value, hasKey := record.Labels[key]
	return s.Label == "" || hasKey && (!hasValue || value == wanted)
}
