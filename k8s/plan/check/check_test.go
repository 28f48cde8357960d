package check

import (
	"math"
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestOnlyURLsBeneathAPrefixAreAllowed(t *testing.T) {
	policy, err := NewPolicy([]string{"https://a.example/ok"}, false)
	if err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]bool{
		"https://a.example/ok":                  true,
		"https://A.example/ok/web?x=1":          true,
		"https://a.example/okay":                false,
		"http://a.example/ok":                   false,
		"https://a.example.test/ok":             false,
		"https://a.example:444/ok":              false,
		"https://a.example@b.example/ok":        false,
		"https://a.example/ok/../admin":         false,
		"https://a.example/ok/%2e%2e/admin":     false,
		"https://a.example/ok/%252e%252e/admin": false,
		"https://a.example/ok%2Fx":              false,
	} {
		if got := policy.prefixes.Allow(url); got != want {
			t.Errorf("%s: allowed = %t", url, got)
		}
	}
}

func TestSamplesPassOnlyIfAllAreWithinBounds(t *testing.T) {
	nan := math.NaN()
	for want, cases := range map[v1alpha1.Verdict][][]float64{
		v1alpha1.VerdictPassed:       {{0}, {1}, {0, 0.5, 1}},
		v1alpha1.VerdictFailed:       {{-0.1}, {0, 2}, {nan, 2}, {math.Inf(1)}},
		v1alpha1.VerdictInconclusive: {{}, {nan}, {nan, 0.5}},
	} {
		for _, values := range cases {
			var samples []Sample
			for _, value := range values {
				samples = append(samples, Sample{Value: value})
			}
			bounds := &v1alpha1.PrometheusCheck{Min: new(0.0), Max: new(1.0)}
			if got := JudgeSamples(bounds, samples); got.Verdict != want {
				t.Errorf("%v: got %+v, want %s", values, got, want)
			}
		}
	}
}

func TestAWarningMakesAQueryInconclusiveAndAnInfoDoesNot(t *testing.T) {
	const info = `PromQL info: metric might not be a counter: "errors"`
	for _, c := range []struct {
		value    float64
		warnings []string
		want     Result
	}{
		{0, []string{info}, Result{v1alpha1.VerdictPassed, "0 is within bounds"}},
		{2, []string{info}, Result{v1alpha1.VerdictFailed, "2 is above max 1"}},
		{0, []string{"store b\nis down", info, "a too"}, Result{v1alpha1.VerdictInconclusive,
			"0 is within bounds, but the result may be partial: a too; store b is down"}},
		{2, []string{"store down"}, Result{v1alpha1.VerdictInconclusive,
			"2 is above max 1, but the result may be partial: store down"}},
	} {
		got := JudgeQuery(&v1alpha1.PrometheusCheck{Max: new(1.0)}, []Sample{{Value: c.value}}, c.warnings)
		if got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestAReplyIsQuotedOnOnePrintableLine(t *testing.T) {
	got := JudgeReply(500, []byte("too\r\nmany \x1b[31m\xff errors.\n"))
	if want := (Result{v1alpha1.VerdictFailed, "HTTP 500 Internal Server Error: too many [31m errors"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
