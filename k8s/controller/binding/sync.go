package binding

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// repairEvery bounds a fight with another controller over a field.
const repairEvery = time.Second

// converge prunes last, once the rest is ready: until then, old pods may need what has left the manifests.
func (d *delivery) converge(ctx context.Context, objects []*unstructured.Unstructured) error {
	if err := d.look(ctx, objects); err != nil {
		return err
	}
	if err := d.apply(ctx); err != nil {
		return err
	}
	plan.Send(d.Binding)
	var generations int64
	for _, it := range d.items {
		generations += it.live.GetGeneration()
	}
	if obstacle := d.awaitReady(generations); obstacle != nil {
		return obstacle
	}
	if err := d.prune(ctx); err != nil {
		return err
	}
	if len(objects) == 0 {
		return d.withdrawn()
	}
	d.Status.Proven = &generations
	return nil
}

func (d *delivery) withdrawn() error {
	message := "The objects have been removed."
	if len(d.Status.Kept) > 0 {
		message = "The objects have been removed, except those that are kept."
	}
	return &plan.Obstacle{Reason: plan.ReasonWithdrawn, Message: message}
}

// look takes each object from the watch, and from the member itself unless that shows it as we left it.
func (d *delivery) look(ctx context.Context, objects []*unstructured.Unstructured) error {
	var items []*item
	for _, object := range objects {
		ref, err := d.connection.Resolve(ctx, object.GroupVersionKind(), d.Namespace, object.GetName())
		if err != nil {
			return d.explain(plan.NameOf(object), err)
		}
		items = append(items, newItem(d.Binding, ref, object))
	}
	d.items = items
	d.resolveKept(ctx)
	d.follow()
	d.unlistLost(ctx)
	for _, it := range items {
		var err error
		if it.live, _, err = d.connection.Cached(it.ref); err == nil && !it.asApplied() {
			it.live, err = d.connection.Get(ctx, it.ref)
		}
		if err != nil {
			return d.explain(it.record, err)
		}
	}
	return nil
}

// follow asks for a new look whenever something that the binding reports on changes in the member.
func (d *delivery) follow() {
	var refs []member.Ref
	for _, it := range d.items {
		refs = append(refs, it.ref)
	}
	for _, object := range d.kept {
		refs = append(refs, object.ref)
	}
	if d.followsPods {
		refs = append(refs, member.AllPods(d.Namespace))
	}
	d.connection.Follow(client.ObjectKeyFromObject(d.Binding), refs)
}

func (d *delivery) apply(ctx context.Context) error {
	changed := slices.DeleteFunc(slices.Clone(d.items), (*item).asApplied)
	if len(changed) == 0 {
		return nil
	}
	if due := d.appliedAt.Add(repairEvery); d.now.Before(due) {
		d.wakeAt = due
		return errLater
	}
	if err := d.rehearse(ctx, changed); err != nil {
		return err
	}
	if err := d.announce(ctx, changed); err != nil {
		return err
	}
	d.appliedAt = d.now
	for _, it := range changed {
		if it.dropsReplicas() {
			if err := d.connection.KeepReplicas(ctx, it.ref, it.live); err != nil {
				return d.explain(it.record, err)
			}
		}
		live, err := d.connection.Apply(ctx, it.ref, it.wanted, false)
		if err != nil {
			return d.explain(it.record, err)
		}
		it.applied(live)
		d.list(it)
	}
	return nil
}

// rehearse keeps a change from being applied in part, as far as a dry run can tell.
func (d *delivery) rehearse(ctx context.Context, changed []*item) error {
	standing := plan.StandingOf(d.Binding)
	for _, it := range changed {
		if err := it.conflict(
			d.Binding,
			d.Status.ObservedGeneration != d.Generation || standing.Reason == plan.ReasonApplying,
		); err != nil {
			return err
		}
	}
	for i := 0; i < len(changed) && len(changed) > 1; i++ {
		it := changed[i]
		// A Pod is refused for as long as its ServiceAccount is only rehearsed.
		if _, err := d.connection.Apply(
			ctx,
			it.ref,
			it.wanted,
			true,
		); err != nil &&
			(it.record.Kind != "Pod" || !apierrors.IsForbidden(err)) {
			return d.explain(it.record, err)
		}
	}
	return nil
}

// announce stores what is about to be written, so that a crash loses no object and no old record
// passes for current. Of this write and one that takes the assignment back, exactly one wins.
func (d *delivery) announce(ctx context.Context, changed []*item) error {
	news := !d.Status.Sent.Equal(d.Spec.Assignment)
	for _, it := range changed {
		if !it.listed || (it.record.Hash != "" && it.record.Hash != it.hash) {
			news, it.record.Hash = true, ""
			d.list(it)
		}
	}
	if !news {
		return write.Confirm(ctx, d.kube, d.Binding)
	}
	plan.Send(d.Binding)
	plan.Report(d.Binding, &plan.Obstacle{Reason: plan.ReasonApplying}, d.now)
	return d.save(ctx)
}

func (d *delivery) list(it *item) {
	d.unlistKept(it.record)
	if i := slices.IndexFunc(d.Status.Objects, it.is); i >= 0 {
		d.Status.Objects[i] = it.record
	} else {
		d.Status.Objects = append(d.Status.Objects, it.record)
	}
}
