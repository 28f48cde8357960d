package check

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// The names of the variables.
const (
	varNamespace      = "namespace"
	varTarget         = "target"
	varRollout        = "rollout"
	varNewRevision    = "newRevision"
	varStableRevision = "stableRevision"
)

var (
	variables = []string{varNamespace, varTarget, varRollout, varNewRevision, varStableRevision}
	// braces matches a name in double braces, also in the forms that other tools use, such as {{ .Namespace }}.
	braces = regexp.MustCompile(`\{\{ *([.$]?[A-Za-z_][\w.-]*) *\}\}`)
)

// ErrNotKnown is the cause of an error about a revision that a later run may know.
var ErrNotKnown = errors.New("is not known yet")

// Values are what the variables stand for in one run. A revision is empty while it is not known.
type Values struct {
	Namespace, Rollout          string
	Target                      v1alpha1.Target
	NewRevision, StableRevision string
}

func (v Values) of(variable string) string {
	return map[string]string{
		varNamespace:      v.Namespace,
		varTarget:         v.Target.Name,
		varRollout:        v.Rollout,
		varNewRevision:    v.NewRevision,
		varStableRevision: v.StableRevision,
	}[variable]
}

// placeholder is a name in double braces, in a query or a URL. It need not be a variable's.
type placeholder struct {
	name       string
	start, end int
	// escape makes a value mean itself in this place. It is nil where none can stand.
	escape func(string) string
}

func (p placeholder) String() string   { return "{{" + p.name + "}}" }
func (p placeholder) isVariable() bool { return slices.Contains(variables, p.name) }

func (p placeholder) isRevision() bool {
	return p.name == varNewRevision || p.name == varStableRevision
}

// IsAboutTarget reports whether a check has a variable that differs between the members of a group.
func IsAboutTarget(check v1alpha1.Check) bool {
	_, found := templateOf(&check)
	return slices.ContainsFunc(found, func(p placeholder) bool { return p.name == varTarget || p.isRevision() })
}

// Fits is false for a check that asks for a revision of a kind of target that has none.
func Fits(check v1alpha1.Check, targetKind v1alpha1.TargetKind) bool {
	_, found := templateOf(&check)
	facts, _ := kind.Of(targetKind)
	return facts.Workload || !slices.ContainsFunc(found, placeholder.isRevision)
}

func findPlaceholders(text string) (found []placeholder) {
	for _, match := range braces.FindAllStringSubmatchIndex(text, -1) {
		found = append(found, placeholder{name: text[match[2]:match[3]], start: match[0], end: match[1]})
	}
	return found
}

// urlPlaceholders has no case for the host: with braces there a URL does not parse, and so no prefix allows it.
func urlPlaceholders(text string) []placeholder {
	found := findPlaceholders(text)
	for i := range found {
		found[i].escape = url.PathEscape
		if strings.ContainsAny(text[:found[i].start], "?#") {
			found[i].escape = url.QueryEscape
		}
	}
	return found
}

// templateOf returns a check's query or URL, and the placeholders in it.
func templateOf(check *v1alpha1.Check) (text *string, found []placeholder) {
	switch {
	case check.HTTP != nil:
		return &check.HTTP.URL, urlPlaceholders(check.HTTP.URL)
	case check.Prometheus != nil:
		return &check.Prometheus.Query, queryPlaceholders(check.Prometheus.Query)
	}
	return new(""), nil
}

// Expand returns a copy of a check with values in place of its variables. A check that has no variable may be older
// than they are, so any name that it has in braces stays as it is. Kept is the first of those.
func Expand(check v1alpha1.Check, values Values) (expanded v1alpha1.Check, kept string, err error) {
	expanded = *check.DeepCopy()
	text, found := templateOf(&expanded)
	if err := misuse(found, values.Target.Kind); err != nil {
		return check, "", err
	}
	for _, p := range slices.Backward(found) {
		value := values.of(p.name)
		switch {
		case !p.isVariable():
			kept = p.String()
		case value == "":
			// An empty value would match the series that lack the label, or none, and either might pass.
			return check, "", fmt.Errorf("%s %w", p, ErrNotKnown)
		default:
			*text = (*text)[:p.start] + p.escape(value) + (*text)[p.end:]
		}
	}
	return expanded, kept, nil
}

// misuse returns what keeps a check from ever running on a kind of target.
func misuse(found []placeholder, targetKind v1alpha1.TargetKind) error {
	facts, _ := kind.Of(targetKind)
	hasVariables := slices.ContainsFunc(found, placeholder.isVariable)
	for _, p := range found {
		switch {
		case !p.isVariable() && (hasVariables || p.escape == nil):
			return unknownVariable(p)
		case p.escape == nil:
			return fmt.Errorf(`%s must stand inside quotes, as in {label="%[1]s"}`, p)
		case p.isRevision() && !facts.Workload && targetKind != v1alpha1.KindRolloutGroup:
			return fmt.Errorf("a %s has no %s; only a %s does", targetKind, p, kind.Either(kind.IsWorkload))
		}
	}
	return nil
}

func unknownVariable(p placeholder) error {
	return fmt.Errorf("%s is no variable; there are {{%s}}", p, strings.Join(variables, "}}, {{"))
}

// validateVariables is stricter than Expand, since its caller can still mend a slip of the pen.
func validateVariables(path *field.Path, check v1alpha1.Check, targetKind v1alpha1.TargetKind) *field.Error {
	_, found := templateOf(&check)
	err := misuse(found, targetKind)
	if i := slices.IndexFunc(found, placeholder.isMisspelt); i >= 0 {
		err = unknownVariable(found[i])
	}
	switch {
	case err == nil:
		return nil
	case check.HTTP != nil:
		return field.Invalid(path.Child("http", "url"), field.OmitValueType{}, err.Error())
	}
	return field.Invalid(path.Child("prometheus", "query"), field.OmitValueType{}, err.Error())
}

var punctuation = strings.NewReplacer(".", "", "$", "", "_", "", "-", "")

// isMisspelt is true for a name that differs from a variable's only in case, punctuation and two adjacent letters, and
// for any other that speaks of a revision.
func (p placeholder) isMisspelt() bool {
	name := strings.ToLower(punctuation.Replace(p.name))
	isClose := func(variable string) bool { return differingSpan(name, strings.ToLower(variable)) <= 2 }
	return !p.isVariable() && (strings.Contains(name, "revision") || slices.ContainsFunc(variables, isClose))
}

// differingSpan returns how much of the longer text is left without the start and the end that both share. For
// "tagret" and "target" that is "gr", so 2.
func differingSpan(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b))
}
