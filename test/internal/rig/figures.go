package rig

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Figures are what a benchmark has measured, by unit.
type Figures = map[string]float64

// Percentile returns the value that a share of the values, from 0 to 1, do not exceed.
func Percentile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1))]
}

// Medians runs a measurement three times, or as often as the variable ROUNDS says. It reports and returns the median of
// each of its figures.
func Medians(b *testing.B, measure func(round int) Figures) Figures {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("ROUNDS"), "3"))
	Must(b, err)
	rounds, middle := map[string][]float64{}, Figures{}
	for round := range count {
		measured := measure(round)
		b.Log(describe(measured))
		for unit, value := range measured {
			rounds[unit] = append(rounds[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range rounds {
		middle[unit] = Percentile(values, 0.5)
		b.ReportMetric(middle[unit], unit)
	}
	return middle
}

func describe(figures Figures) string {
	var parts []string
	for _, unit := range slices.Sorted(maps.Keys(figures)) {
		parts = append(parts, fmt.Sprintf("%.4g %s", figures[unit], unit))
	}
	return strings.Join(parts, ", ")
}
