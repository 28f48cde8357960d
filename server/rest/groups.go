package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	groupsPath = namespaced + "/rolloutgroups"
	groupPath  = groupsPath + "/{name}"
)

type (
	oneGroup   = reply[*store.RolloutGroup]
	manyGroups = reply[store.Page[*store.RolloutGroup]]

	// GroupFilter selects a page of rollout groups.
	GroupFilter struct {
		Paged
		Phase store.Phase `query:"phase" enum:"Pending,Rolling,Paused,Succeeded,RollingBack,RolledBack,Failed" doc:"Only groups in this phase."`
	}

	createGroupRequest struct {
		InNamespace
		Creating
		Body service.RolloutGroupInput
	}
	undoGroupRequest struct {
		Named
		Creating
		Body *service.GroupUndoInput
	}
	listGroupsRequest struct {
		InNamespace
		GroupFilter
	}
	resizeGroupRequest struct {
		Named
		Writing
		Body struct {
			Batches []service.GroupBatchInput `json:"batches" doc:"The whole new list. Batches that have started must be as they are."`
			Explained
		}
	}
)

var groupOperation = operationsTagged("Rollout groups")

func (a *api) groups() {
	operation := groupOperation
	routeCreating(a, operation("createRolloutGroup", http.MethodPost, groupsPath,
		"Start a release of several targets"),
		func(ctx context.Context, r *createGroupRequest) (oneGroup, error) {
			return createdOrOK(a.service.CreateGroup(ctx, r.Namespace, &r.Body, r.options()))
		})
	route(a, operation("listRolloutGroups", http.MethodGet, groupsPath, "List a namespace's rollout groups"),
		a.listGroups)
	route(a, operation("listAllRolloutGroups", http.MethodGet, root+"/rolloutgroups",
		"List the rollout groups of every namespace that you may see"),
		func(ctx context.Context, filter *GroupFilter) (manyGroups, error) {
			return a.listGroups(ctx, &listGroupsRequest{GroupFilter: *filter})
		})
	route(a, operation("getRolloutGroup", http.MethodGet, groupPath, "Read a rollout group, or wait for a phase"),
		a.getGroup)
	route(a, operation("resizeGroupBatches", http.MethodPut, groupPath+"/batches",
		"Change the batches that have not started"),
		func(ctx context.Context, r *resizeGroupRequest) (oneGroup, error) {
			return ok(a.service.ResizeGroup(ctx, r.ref(), r.Body.Batches, r.Body.addTo(r.write())))
		})
	route(a, operation("resumeRolloutGroup", http.MethodPost, groupPath+"/resume", "Lift a pause, or approve a batch"),
		func(ctx context.Context, r *resumeRequest) (oneGroup, error) {
			batch, w := r.arguments()
			return ok(a.service.CommandGroup(ctx, r.ref(), service.Resume, batch, w))
		})
	a.groupCommand(service.Pause, "Start no more replacements in any member")
	a.groupCommand(service.Promote, "Skip the remaining gates")
	a.groupCommand(service.Retry, "Run a failed batch afresh")
	a.groupCommand(service.Abort, "Restore the previous template of every member")
	routeCreating(a, operation("undoRolloutGroup", http.MethodPost, groupPath+"/undo",
		"Start a group back to the templates that a finished one replaced"),
		a.undoGroup)
	route(a, operation("deleteRolloutGroup", http.MethodDelete, groupPath,
		"Delete a rollout group and its members' rollouts; a live one is aborted first"),
		func(ctx context.Context, r *deleteRolloutRequest) (oneGroup, error) {
			return ok(a.service.DeleteGroup(ctx, r.ref(), r.explained()))
		})
}

// groupCommand registers the route of an action that takes only a reason and an override.
func (a *api) groupCommand(action service.Action, summary string) {
	route(a, groupOperation(string(action)+"RolloutGroup", http.MethodPost, groupPath+"/"+string(action), summary),
		func(ctx context.Context, r *commandRequest) (oneGroup, error) {
			return ok(a.service.CommandGroup(ctx, r.ref(), action, nil, r.Body.addTo(r.write())))
		})
}

func (a *api) listGroups(ctx context.Context, r *listGroupsRequest) (manyGroups, error) {
	return ok(a.service.Groups(ctx, r.Namespace, r.Phase, service.Paging(r.Paged)))
}

func (a *api) getGroup(ctx context.Context, r *getRolloutRequest) (oneGroup, error) {
	if len(r.WaitFor) == 0 {
		return ok(a.service.Group(ctx, r.ref()))
	}
	return ok(a.service.AwaitGroup(ctx, r.ref(), r.WaitFor, r.wait))
}

func (a *api) undoGroup(ctx context.Context, r *undoGroupRequest) (oneGroup, error) {
	if r.Body == nil {
		r.Body = &service.GroupUndoInput{}
	}
	return createdOrOK(a.service.UndoGroup(ctx, r.ref(), *r.Body, r.options()))
}
