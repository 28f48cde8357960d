package resolvers

import (
	"context"
	"testing"

	"tidegate.dev/tidegate/store"
)

func TestAnObstacleIsSharedOnlyWithinOneWorkloadOfOneResponse(t *testing.T) {
	web, db := &store.Workload{Name: "web"}, &store.Workload{Name: "db"}
	obstacleOf := func(ctx context.Context, w *store.Workload) *store.RolloutObstacle {
		obstacle, _ := readOnce(ctx, w, func() (*store.RolloutObstacle, error) { return &store.RolloutObstacle{}, nil })
		return obstacle
	}
	response := ForOneResponse(t.Context())
	first := obstacleOf(response, web)
	if obstacleOf(response, web) != first {
		t.Error("the second field has made a read of its own")
	}
	if obstacleOf(response, db) == first {
		t.Error("another workload has got the same obstacle")
	}
	if obstacleOf(ForOneResponse(response), web) == first || obstacleOf(t.Context(), web) == first {
		t.Error("another response has got the same obstacle")
	}
}
