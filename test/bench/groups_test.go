package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// rollTogether starts one group of all the Deployments through the API, and returns once it has succeeded. Each
// batch gives every member the same share, and has the further fields.
func (d *deployments) rollTogether(b *testing.B, api *rig.Client, shares []string, fields string) {
	d.version++
	var members, batches []string
	for i := range d.count {
		const format = `{"name": "web-%d", "target": {"kind": "Deployment", "name": "web-%[1]d"},
"images": {"app": %q}}`
		members = append(members, fmt.Sprintf(format, i, d.image()))
	}
	for _, share := range shares {
		var named []string
		for i := range d.count {
			named = append(named, fmt.Sprintf(`"web-%d": %q`, i, share))
		}
		batches = append(batches, fmt.Sprintf(`{"members": {%s}%s}`, strings.Join(named, ", "), fields))
	}
	body := fmt.Sprintf(`{"name": "all", "members": [%s], "batches": [%s]}`,
		strings.Join(members, ", "), strings.Join(batches, ", "))
	api.Do(http.MethodPost, "/api/v1/namespaces/"+namespaceOf(0)+"/rolloutgroups", body).Want(b, http.StatusCreated)
	watchUntil(b, d.Rig, &v1alpha1.RolloutGroupList{}, 1, func(g *v1alpha1.RolloutGroup) bool {
		succeeded := g.Status.Phase == v1alpha1.PhaseSucceeded
		if !succeeded && (g.Status.Phase.Ended() || g.Status.Failure != nil) {
			b.Fatalf("the group is %s: %s", g.Status.Phase, g.Status.Message)
		}
		return succeeded
	})
}

// cost is that of one way to release all the Deployments, with a new process.
func (d *deployments) cost(b *testing.B, roll func(*rig.Client)) figures {
	server := serve(b, d.Rig)
	defer func() {
		server.Kill()
		rig.Must(b, d.Kube.DeleteAllOf(b.Context(), &v1alpha1.RolloutGroup{}, client.InNamespace(namespaceOf(0))))
		d.forget(b)
	}()
	return d.turnOf(server).measure(b, func() {
		roll(admin(d.Rig, server))
		d.awaitImage(b)
	})
}

// BenchmarkGroupOfFifty takes turns with 50 rollouts that have the same batches.
func BenchmarkGroupOfFifty(b *testing.B) {
	d := &deployments{Rig: installed(b), pods: 10, surge: 2}
	d.growTo(b, v1alpha1.MaxMembers)
	run := func(b *testing.B, shares []string, fields string) {
		var batches []string
		for _, share := range shares {
			batches = append(batches, fmt.Sprintf(`{"replicas": %q%s}`, share, fields))
		}
		rig.Medians(b, func(int) figures {
			separate := d.cost(b, func(api *rig.Client) {
				d.roll(b, api, strings.Join(batches, ", "), v1alpha1.PhaseSucceeded)
			})
			measured := d.cost(b, func(api *rig.Client) { d.rollTogether(b, api, shares, fields) })
			compare(measured, "rollouts", separate)
			return measured
		})
	}
	b.Run("ungated", func(b *testing.B) { run(b, []string{"20%", "40%", "60%", "80%", "100%"}, "") })
	b.Run("baking", func(b *testing.B) { run(b, []string{"10%", "50%", "100%"}, `, "bakeSeconds": 2`) })
}
