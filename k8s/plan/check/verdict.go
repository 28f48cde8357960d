package check

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const excerptRunes = 200

// Result is what one run of a check found. Message is a clause without a full stop, so that a
// rollout's own message can quote it.
type Result struct {
	Verdict v1alpha1.Verdict
	Message string
}

// Failed is the result of a run that got no answer to judge.
func Failed(cause string) Result { return Result{v1alpha1.VerdictFailed, excerpt(cause)} }

// JudgeReply reads an HTTP check's reply. Only the status decides; the body explains.
func JudgeReply(status int, body []byte) Result {
	summary := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	result := Result{v1alpha1.VerdictFailed, summary}
	switch status {
	case http.StatusOK, http.StatusNoContent:
		result.Verdict = v1alpha1.VerdictPassed
	case http.StatusAccepted, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		result.Verdict = v1alpha1.VerdictInconclusive
	}
	if status/100 == 3 {
		result.Message += "; redirects are not followed"
	} else if text := excerpt(string(body)); text != "" {
		result.Message += ": " + text
	}
	return result
}

// Sample is one value of a query. Series is empty for a scalar or a series without labels.
type Sample struct {
	Series string
	Value  float64
}

// infoPrefix marks a remark on a whole result, such as that a counter's name does not end in _total.
// Prometheus lists those under infos, but before 2.54 it listed them among the warnings.
const infoPrefix = "PromQL info:"

// JudgeQuery is JudgeSamples for a reply that may carry warnings. A warning means that data is missing or
// was left out, as when one of Thanos's stores is down, so the samples prove nothing either way.
func JudgeQuery(check *v1alpha1.PrometheusCheck, samples []Sample, warnings []string) Result {
	warnings = slices.DeleteFunc(slices.Clone(warnings), func(warning string) bool {
		return strings.HasPrefix(warning, infoPrefix)
	})
	result := JudgeSamples(check, samples)
	if len(warnings) == 0 {
		return result
	}
	slices.Sort(warnings) // They come in no fixed order.
	message := result.Message + ", but the result may be partial: " + excerpt(strings.Join(warnings, "; "))
	return Result{v1alpha1.VerdictInconclusive, message}
}

// JudgeSamples passes a query if it has samples and all lie within the bounds, which are inclusive.
// One that is out of range outweighs any NaN, so that an idle pod cannot hide a failing one.
func JudgeSamples(check *v1alpha1.PrometheusCheck, samples []Sample) Result {
	low, high := check.Bounds()
	result := Result{v1alpha1.VerdictPassed, fmt.Sprintf("all %d values are within bounds", len(samples))}
	switch len(samples) {
	case 0:
		return Result{v1alpha1.VerdictInconclusive, "the query returned no data"}
	case 1:
		result.Message = samples[0].is("within bounds")
	}
	for _, sample := range samples {
		switch {
		case sample.Value < low:
			return Result{v1alpha1.VerdictFailed, sample.is(fmt.Sprintf("below min %g", low))}
		case sample.Value > high:
			return Result{v1alpha1.VerdictFailed, sample.is(fmt.Sprintf("above max %g", high))}
		case math.IsNaN(sample.Value):
			result = Result{v1alpha1.VerdictInconclusive, sample.is("not a number")}
		}
	}
	return result
}

func (s Sample) is(finding string) string {
	if s.Series == "" {
		return fmt.Sprintf("%g is %s", s.Value, finding)
	}
	return fmt.Sprintf("%g is %s for %s", s.Value, finding, excerpt(s.Series))
}

// excerpt makes a stranger's text fit for etcd, an Event and a terminal: short, on one line, printable.
func excerpt(text string) string {
	isSeparator := func(r rune) bool { return r == ' ' || r == unicode.ReplacementChar || !unicode.IsPrint(r) }
	words := strings.FieldsFunc(text, isSeparator)
	runes := []rune(strings.TrimRight(strings.Join(words, " "), ". "))
	if len(runes) > excerptRunes {
		return string(runes[:excerptRunes]) + "…"
	}
	return string(runes)
}
