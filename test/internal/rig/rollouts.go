package rig

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
)

// Rollout is one rollout, as a client of the REST API reaches it.
type Rollout struct {
	Path string

	t      testing.TB
	client *Client
}

// RolloutsPath returns the path of a namespace's rollouts.
func RolloutsPath(namespace string) string { return "/api/v1/namespaces/" + namespace + "/rollouts" }

// Rollout names a rollout that need not exist.
func (c *Client) Rollout(t testing.TB, namespace, name string) *Rollout {
	return &Rollout{Path: RolloutsPath(namespace) + "/" + name, t: t, client: c}
}

// Start creates a rollout from a body in YAML.
func (c *Client) Start(t testing.TB, namespace, body string) *Rollout {
	t.Helper()
	reply := c.Do(http.MethodPost, RolloutsPath(namespace), body, "Content-Type", "application/yaml")
	return c.Rollout(t, namespace, reply.View(t, http.StatusCreated).Name)
}

// View returns the rollout in a reply, which must have the status.
func (r Reply) View(t testing.TB, status int) (view *store.Rollout) {
	t.Helper()
	r.Want(t, status)
	r.Decode(t, &view)
	return view
}

// Get reads the rollout.
func (r *Rollout) Get() *store.Rollout {
	r.t.Helper()
	return r.client.Do(http.MethodGet, r.Path, nil).View(r.t, http.StatusOK)
}

// Try sends a command.
func (r *Rollout) Try(command string) Reply {
	return r.client.Do(http.MethodPost, r.Path+"/"+command, nil)
}

// Do sends a command that must be taken.
func (r *Rollout) Do(command string) *store.Rollout {
	r.t.Helper()
	return r.Try(command).View(r.t, http.StatusOK)
}

// Resize sends a list of batches in YAML.
func (r *Rollout) Resize(batches string) Reply {
	return r.client.Do(http.MethodPut, r.Path+"/batches", "batches: "+batches, "Content-Type", "application/yaml")
}

// Until returns the first view that passes the test.
func (r *Rollout) Until(what string, test func(*store.Rollout) bool) (view *store.Rollout) {
	r.t.Helper()
	Eventually(r.t, what, func() error {
		view = r.Get()
		if !test(view) {
			return fmt.Errorf("%s at batch %d, %d new and %d of them ready, of %d: %s", view.Phase, view.CurrentBatch,
				view.UpdatedReplicas, view.UpdatedReadyReplicas, view.Replicas, view.Message)
		}
		return nil
	})
	return view
}

// Await waits for a phase and a reason. The test fails if the rollout ends in any other way.
func (r *Rollout) Await(phase store.Phase, reason string) *store.Rollout {
	r.t.Helper()
	there := func(view *store.Rollout) bool { return view.Phase == phase && view.Reason == reason }
	view := r.Until(fmt.Sprint(phase, " with ", reason), func(view *store.Rollout) bool {
		return there(view) || view.Phase.Ended()
	})
	if !there(view) {
		r.t.Fatalf("it ended as %s with %s, not %s with %s: %s", view.Phase, view.Reason, phase, reason, view.Message)
	}
	return view
}

// AwaitGate waits until the batch waits for approval. The test fails if the rollout ends first.
func (r *Rollout) AwaitGate(batch int32) *store.Rollout {
	r.t.Helper()
	return r.Until(fmt.Sprint("the gate of batch ", batch), func(view *store.Rollout) bool {
		if view.Phase.Ended() {
			r.t.Fatalf("it ended as %s with %s before the gate of batch %d: %s",
				view.Phase, view.Reason, batch, view.Message)
		}
		return view.Reason == "AwaitingApproval" && view.CurrentBatch == batch
	})
}
