package traffic

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// follows stands for a weight that is left out.
const follows = -1

func step(replicas string, weight int32) v1alpha1.Batch {
	b := v1alpha1.Batch{Replicas: intstr.Parse(replicas)}
	if weight != follows {
		b.Weight = &weight
	}
	return b
}

func ofTen(surge, unavailable int32) Capacity {
	return NewCapacity(10, batch.Budget{Surge: surge, Unavailable: unavailable}, 0)
}

func TestOneMorePodAlwaysMakesRoomForAnother(t *testing.T) {
	for full := int32(1); full <= 300; full++ {
		c := Capacity{Full: full}
		for pods := range full {
			weight := c.WeightOf(pods)
			if c.PodsFor(weight) > pods || pods+c.PodsFor(all-weight) > full {
				t.Fatalf("%d of %d pods carry %d, which needs %d and %d pods",
					pods, full, weight, c.PodsFor(weight), c.PodsFor(all-weight))
			}
		}
	}
}

func TestGoals(t *testing.T) {
	for name, c := range map[string]struct {
		Capacity
		batch v1alpha1.Batch
		isEnd bool
		want  string
	}{
		"a weight follows the pods":       {ofTen(2, 0), step("30%", follows), false, "3 new, 7 old, 30"},
		"a weight keeps the stable pods":  {ofTen(2, 0), step("1", 0), false, "1 new, 10 old, 0"},
		"as far as the surge allows":      {ofTen(2, 0), step("50%", 30), false, "5 new, 7 old, 30"},
		"blue-green, in its bake":         {ofTen(10, 0), step("100%", 100), false, "10 new, 10 old, 100"},
		"blue-green, after its bake":      {ofTen(10, 0), step("100%", 100), true, "10 new, 0 old, 100"},
		"too few pods lower the weight":   {ofTen(2, 0), step("1", 50), false, "1 new, 10 old, 10"},
		"too little room lowers the pods": {ofTen(1, 0), step("50%", 0), false, "1 new, 10 old, 0"},
	} {
		records := []v1alpha1.BatchStatus{{Replicas: c.batch.Replicas}}
		batch.SetTargets(records, c.Size)
		goal := c.GoalOf([]v1alpha1.Batch{c.batch}, records, c.isEnd)
		if got := fmt.Sprintf("%d new, %d old, %d", goal.New, goal.Old, goal.Weight); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPlansThatCannotKeepEnoughPodsAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		Capacity
		plan []v1alpha1.Batch
	}{
		"<nil>":                        {ofTen(0, 1), []v1alpha1.Batch{step("1", 0), step("50%", 50)}},
		"need 5 of the 10 pods":        {ofTen(2, 0), []v1alpha1.Batch{step("1", 50)}},
		"maxSurge must be at least 10": {ofTen(3, 0), []v1alpha1.Batch{step("100%", 0)}},
		"lower than the 50":            {ofTen(9, 0), []v1alpha1.Batch{step("50%", follows), step("50%", 10)}},
		"the only old one":             {Capacity{Size: 1, Full: 1}, []v1alpha1.Batch{step("100%", follows)}},
	} {
		if got := fmt.Sprint(c.CheckPlan(c.plan, 0)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWeightsFollowTheReadyPods(t *testing.T) {
	back := Goal{Old: 10, Back: true}
	for name, c := range map[string]struct {
		stable, ready, weight int32
		goal                  Goal
		want                  int32
	}{
		"the goal's weight":                       {10, 2, 0, Goal{Old: 10, Weight: 5}, 5},
		"no more than the new pods carry":         {10, 2, 5, Goal{Old: 5, Weight: 50}, 20},
		"less once a new pod has failed":          {9, 1, 20, Goal{Old: 9, Weight: 20}, 10},
		"none once all have":                      {9, 0, 20, Goal{Old: 9, Weight: 20}, 0},
		"no more because stable pods have failed": {3, 1, 0, Goal{Old: 10}, 0},
		"all once no stable pod is left":          {0, 1, 0, Goal{Old: 10}, 100},
		"a pause raises none":                     {8, 4, 20, Goal{Old: 5, Weight: 50, Still: true}, 20},
		"an abort takes all back at once":         {10, 10, 100, back, 0},
		"or as much as the stable pods carry":     {7, 5, 50, back, 30},
	} {
		s := State{Capacity: ofTen(2, 0)}
		s.Revisions = []Revision{
			{Name: "old", Role: Stable, Ready: c.stable, Endpoints: ReadyEndpoints, Guarded: true},
			{Name: "new", Role: New, Ready: c.ready, Endpoints: ReadyEndpoints, Guarded: true},
		}
		s.Split.Backends = []Backend{
			{Revision: "old", Weight: all - c.weight, Known: true},
			{Revision: "new", Weight: c.weight, Known: true},
		}
		s.Split, _ = s.NextSplit(Step{Goal: c.goal})
		stable, _ := s.Split.Backend("old")
		if got := s.NewBackend().Weight; got != c.want || stable.Weight != all-got {
			t.Errorf("%s: got %+v, want %d", name, s.Split.Backends, c.want)
		}
	}
}
