package checks

import (
	"fmt"
	"math"
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/check"
)

func TestTheValueThatStandsForAQuery(t *testing.T) {
	atMostTen := &v1alpha1.PrometheusCheck{Max: new(10.0)}
	oneToTen := &v1alpha1.PrometheusCheck{Min: new(1.0), Max: new(10.0)}
	for name, c := range map[string]struct {
		spec   *v1alpha1.PrometheusCheck
		values []float64
		want   string
	}{
		"no data":                  {atMostTen, nil, "none"},
		"the nearest to max":       {atMostTen, []float64{1, 9, 5}, "9"},
		"the nearest to either":    {oneToTen, []float64{8, 2}, "2"},
		"the furthest beyond":      {oneToTen, []float64{0, 5, 12}, "12"},
		"a NaN beside a number":    {atMostTen, []float64{math.NaN(), 3}, "3"},
		"only a NaN":               {atMostTen, []float64{math.NaN()}, "none"},
		"an infinity that fails":   {atMostTen, []float64{3, math.Inf(1)}, "none"},
		"an infinity that passes":  {atMostTen, []float64{math.Inf(-1), 3}, "3"},
		"only an infinity, passed": {atMostTen, []float64{math.Inf(-1)}, "none"},
	} {
		var samples []check.Sample
		for _, value := range c.values {
			samples = append(samples, check.Sample{Value: value})
		}
		got := "none"
		if worst := worstValue(c.spec, samples); worst != nil {
			got = fmt.Sprint(*worst)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
