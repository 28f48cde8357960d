package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	rolloutsPath = namespaced + "/rollouts"
	rolloutPath  = rolloutsPath + "/{name}"
)

type (
	oneRollout   = reply[*store.Rollout]
	manyRollouts = reply[store.Page[*store.Rollout]]

	// RolloutFilter selects a page of rollouts.
	RolloutFilter struct {
		Paged
		Phase store.Phase `query:"phase" enum:"Pending,Rolling,Paused,Succeeded,RollingBack,RolledBack,Failed" doc:"Only rollouts in this phase."`
		Group string      `query:"group" doc:"Only the members of the rollout group of this name."`
	}
	// Creating is part of every write that makes a rollout.
	Creating struct {
		Writing
		IdempotencyKey string `header:"Idempotency-Key" doc:"Any text. A repeat with the same key and body returns what the first made."`
	}
	// Explained is part of the body of every command, resize and delete.
	Explained struct {
		Reason   string `json:"reason,omitempty" doc:"Why, for the history: up to 500 characters."`
		Override bool   `json:"override,omitempty" doc:"Lets an admin of a policy's own namespace past its rules. It needs a reason."`
	}

	createRequest struct {
		InNamespace
		Creating
		Body service.RolloutInput
	}
	undoRequest struct {
		Named
		Creating
		Body *service.PlanInput
	}
	listRequest struct {
		InNamespace
		RolloutFilter
	}
	commandRequest struct {
		Named
		Writing
		Body *Explained
	}
	resumeRequest struct {
		Named
		Writing
		Body *struct {
			Batch *int32 `json:"batch,omitempty" doc:"Approve only this batch's gate, so that a repeat cannot open the next."`
			Explained
		}
	}
	resizeRequest struct {
		Named
		Writing
		Body struct {
			Batches []service.BatchInput `json:"batches" doc:"The whole new list. Batches that have started must be as they are."`
			Explained
		}
	}
	// Some clients and proxies drop the body of a DELETE, so its fields may be in the query instead.
	deleteRolloutRequest struct {
		Named
		Writing
		Reason   string `query:"reason" doc:"Why, for the history. It may be in the body instead."`
		Override bool   `query:"override" doc:"Lets an admin of a policy's own namespace past its rules. It may be in the body instead."`
		Body     *Explained
	}
)

var rolloutOperation = operationsTagged("Rollouts")

func (a *api) rollouts() {
	operation := rolloutOperation
	routeCreating(a, operation("createRollout", http.MethodPost, rolloutsPath, "Start a rollout"),
		a.createRollout)
	route(a, operation("listRollouts", http.MethodGet, rolloutsPath, "List a namespace's rollouts"), a.listRollouts)
	route(a, operation("listAllRollouts", http.MethodGet, root+"/rollouts",
		"List the rollouts of every namespace that you may see"),
		func(ctx context.Context, filter *RolloutFilter) (manyRollouts, error) {
			return a.listRollouts(ctx, &listRequest{RolloutFilter: *filter})
		})
	route(a, operation("getRollout", http.MethodGet, rolloutPath, "Read a rollout, or wait for a phase"),
		a.getRollout)
	route(a, operation("listRolloutPods", http.MethodGet, rolloutPath+"/pods", "List the pods of a rollout's target"),
		func(ctx context.Context, r *objectPage) (reply[store.Page[store.Pod]], error) {
			return ok(a.service.Pods(ctx, r.ref(), service.Paging(r.Paged)))
		})
	route(a, operation("resizeBatches", http.MethodPut, rolloutPath+"/batches",
		"Change the batches that have not started"),
		func(ctx context.Context, r *resizeRequest) (oneRollout, error) {
			return ok(a.service.Resize(ctx, r.ref(), r.Body.Batches, r.Body.addTo(r.write())))
		})
	route(a, operation("resumeRollout", http.MethodPost, rolloutPath+"/resume", "Lift a pause, or approve a batch"),
		a.resumeRollout)
	a.rolloutCommand(service.Pause, "Start no more replacements")
	a.rolloutCommand(service.Promote, "Skip the remaining gates")
	a.rolloutCommand(
		service.Retry,
		"Run a failed batch afresh, or start a rollout of the template that an ended one left rejected",
	)
	a.rolloutCommand(service.Abort, "Restore the previous template")
	routeCreating(a, operation("undoRollout", http.MethodPost, rolloutPath+"/undo",
		"Start a rollout back to the template that a finished one replaced"),
		a.undoRollout)
	route(a, operation("deleteRollout", http.MethodDelete, rolloutPath,
		"Delete a rollout; a live one is aborted first"),
		a.deleteRollout)
}

// rolloutCommand registers the route of an action that takes only a reason and an override.
func (a *api) rolloutCommand(action service.Action, summary string) {
	route(a, rolloutOperation(string(action)+"Rollout", http.MethodPost, rolloutPath+"/"+string(action), summary),
		func(ctx context.Context, r *commandRequest) (oneRollout, error) {
			return ok(a.service.Command(ctx, r.ref(), action, nil, r.Body.addTo(r.write())))
		})
}

func (a *api) resumeRollout(ctx context.Context, r *resumeRequest) (oneRollout, error) {
	batch, w := r.arguments()
	return ok(a.service.Command(ctx, r.ref(), service.Resume, batch, w))
}

func (r *resumeRequest) arguments() (batch *int32, _ service.Write) {
	if r.Body == nil {
		return nil, r.write()
	}
	return r.Body.Batch, r.Body.addTo(r.write())
}

func (a *api) deleteRollout(ctx context.Context, r *deleteRolloutRequest) (oneRollout, error) {
	return ok(a.service.Delete(ctx, r.ref(), r.explained()))
}

// explained returns the write with the reason and the override, from the body or the query.
func (r *deleteRolloutRequest) explained() service.Write {
	w := r.Body.addTo(r.write())
	w.Reason = cmp.Or(w.Reason, r.Reason)
	w.Override = w.Override || r.Override
	return w
}

// Resolve is called by huma. It refuses a reason that would be dropped.
func (r *deleteRolloutRequest) Resolve(ctx huma.Context) []error {
	if r.Body != nil && r.Body.Reason != "" && r.Reason != "" && r.Body.Reason != r.Reason {
		return []error{&huma.ErrorDetail{Location: "query.reason", Message: "the body has another; give one"}}
	}
	return r.Writing.Resolve(ctx)
}

// addTo returns the write with the reason and the override. The body may be absent, and so e nil.
func (e *Explained) addTo(w service.Write) service.Write {
	if e != nil {
		w.Reason = e.Reason
		w.Override = e.Override
	}
	return w
}

func (a *api) listRollouts(ctx context.Context, r *listRequest) (manyRollouts, error) {
	filter := service.RolloutFilter{Phase: r.Phase, Group: r.Group}
	return ok(a.service.FindRollouts(ctx, r.Namespace, filter, service.Paging(r.Paged)))
}

func (a *api) createRollout(ctx context.Context, r *createRequest) (oneRollout, error) {
	return createdOrOK(a.service.Create(ctx, r.Namespace, &r.Body, r.options()))
}

func (a *api) undoRollout(ctx context.Context, r *undoRequest) (oneRollout, error) {
	if r.Body == nil {
		r.Body = &service.PlanInput{}
	}
	return createdOrOK(a.service.Undo(ctx, r.ref(), *r.Body, r.options()))
}

func (c *Creating) options() service.CreateOptions {
	return service.CreateOptions{Write: c.write(), IdempotencyKey: c.IdempotencyKey}
}

func (a *api) getRollout(ctx context.Context, r *getRolloutRequest) (oneRollout, error) {
	if len(r.WaitFor) == 0 {
		return ok(a.service.Rollout(ctx, r.ref()))
	}
	return ok(a.service.Await(ctx, r.ref(), r.WaitFor, r.wait))
}
