package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// audience is the rollouts that one viewer sees: those with the numbers from first on.
type audience struct{ first, count int }

// One viewer sees 1,000 live rollouts, and another 10 more in the same cluster. The rollouts on the screen change at
// the same rate for both, so the servers take as much of the cores from the browser.
func BenchmarkDashboard(b *testing.B) {
	thousand, ten := audience{0, 1000}, audience{1000, 10}
	d := &deployments{Rig: rig.New(b), pods: 2, surge: 1}
	d.growTo(b, thousand.count+ten.count)
	server := serve(b, d.Rig)
	d.roll(b, admin(d.Rig, server), `{"replicas": 1, "bakeSeconds": 86400}`, v1alpha1.PhaseRolling)
	watchUntil(b, d.Rig, &v1alpha1.RolloutList{}, d.count, func(r *v1alpha1.Rollout) bool {
		return r.Status.Reason == v1alpha1.ReasonBaking
	})

	rig.Medians(b, func(int) figures {
		baseline := browse(b, d.Rig, server, ten)
		measured := figures{}
		for unit, value := range browse(b, d.Rig, server, thousand) {
			measured[unit] = value
			measured["ten-"+unit] = baseline[unit]
			measured[unit+"-x-ten"] = value / baseline[unit]
		}
		return measured
	})
}

// browse has Chromium use the dashboard while the rollouts change, and returns what web/test/bench.spec.ts took.
func browse(b *testing.B, r *rig.Rig, server *rig.Server, seen audience) (measured figures) {
	settle(b, r)
	var grants []string
	for i := seen.first; i < seen.first+seen.count; i += perNamespace {
		grants = append(grants, namespaceOf(i)+"=operator")
	}
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var changing errgroup.Group
	changing.Go(func() error { return keepChanging(ctx, admin(r, server), seen) })

	path := filepath.Join(b.TempDir(), "figures.json")
	settings := map[string]string{
		"URL":      server.URL,
		"TOKEN":    r.Token("viewer", grants...),
		"ROLLOUTS": fmt.Sprint(seen.count),
		"FIGURES":  path,
	}
	rig.Playwright(b, "test/bench.spec", settings)
	stop()
	rig.Must(b, changing.Wait())

	text, err := os.ReadFile(path)
	rig.Must(b, err)
	rig.Must(b, json.Unmarshal(text, &measured))
	return measured
}

// keepChanging sends 20 commands a second. It pauses the rollouts in turn, and resumes each a few seconds later at
// most, so that rows move between the page's sections. It leaves none paused.
func keepChanging(ctx context.Context, api *rig.Client, seen audience) error {
	ticker := time.NewTicker(time.Second / 20)
	defer ticker.Stop()
	send := func(turn int, command string) error {
		<-ticker.C
		i := seen.first + turn%seen.count
		reply := api.Do(http.MethodPost, fmt.Sprintf("%s/web-%d/%s", rig.RolloutsPath(namespaceOf(i)), i, command), nil)
		if reply.Status != http.StatusOK {
			return fmt.Errorf("%s of web-%d: %s", command, i, reply)
		}
		return nil
	}
	maxPaused := min(seen.count/2, 50)
	for paused, resumed := 0, 0; ctx.Err() == nil || resumed < paused; {
		turn, command := &resumed, "resume"
		if ctx.Err() == nil && paused-resumed < maxPaused {
			turn, command = &paused, "pause"
		}
		if err := send(*turn, command); err != nil {
			return err
		}
		*turn++
	}
	return nil
}
