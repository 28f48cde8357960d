package binding

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/target"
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
	var unready string
	for _, it := range slices.Backward(d.items) {
		if generations += it.live.GetGeneration(); unready == "" {
			unready = it.unready()
		}
	}
	if unready != "" {
		return plan.Unready(&d.Status, generations, unready)
	}
	if err := d.prune(ctx); err != nil {
		return err
	}
	if len(objects) == 0 {
		return &plan.Obstacle{Reason: plan.ReasonWithdrawn, Message: "The objects have been removed."}
	}
	d.Status.Proven = &generations
	return nil
}

// look takes each object from the watch, and from the member itself unless that shows it as we left it.
func (d *delivery) look(ctx context.Context, objects []*unstructured.Unstructured) error {
	var items []*item
	var refs []member.Ref
	for _, object := range objects {
		ref, err := d.connection.Resolve(ctx, object.GroupVersionKind(), d.Namespace, object.GetName())
		if err != nil {
			return d.explain(plan.NameOf(object), err)
		}
		items, refs = append(items, newItem(d.Binding, ref, object)), append(refs, ref)
	}
	d.items = items
	d.connection.Follow(client.ObjectKeyFromObject(d.Binding), refs)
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
		if err := it.conflict(d.Binding, d.Status.ObservedGeneration != d.Generation || standing.Reason == plan.ReasonApplying); err != nil {
			return err
		}
	}
	for i := 0; i < len(changed) && len(changed) > 1; i++ {
		it := changed[i]
		// A Pod is refused for as long as its ServiceAccount is only rehearsed.
		if _, err := d.connection.Apply(ctx, it.ref, it.wanted, true); err != nil && (it.record.Kind != "Pod" || !apierrors.IsForbidden(err)) {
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
		return target.Confirm(ctx, d.kube, d.Binding)
	}
	plan.Send(d.Binding)
	plan.Report(d.Binding, &plan.Obstacle{Reason: plan.ReasonApplying}, d.now)
	return d.save(ctx)
}

func (d *delivery) list(it *item) {
	if i := slices.IndexFunc(d.Status.Objects, it.is); i >= 0 {
		d.Status.Objects[i] = it.record
	} else {
		d.Status.Objects = append(d.Status.Objects, it.record)
	}
}

// prune deletes only what still has this binding's mark.
func (d *delivery) prune(ctx context.Context) error {
	for i, record := range slices.Backward(d.Status.Objects) {
		if slices.ContainsFunc(d.items, func(it *item) bool { return it.is(record) }) {
			continue
		}
		if err := target.Confirm(ctx, d.kube, d.Binding); err != nil {
			return err
		}
		if err := d.remove(ctx, record); err != nil && !errors.Is(err, member.ErrUnknownKind) && !errors.Is(err, member.ErrUnfitKind) {
			return d.explain(record, err)
		}
		d.Status.Objects = slices.Delete(d.Status.Objects, i, i+1)
	}
	return nil
}

func (d *delivery) remove(ctx context.Context, record v1alpha1.PlacedObject) error {
	ref, err := d.connection.Resolve(ctx, schema.FromAPIVersionAndKind(record.APIVersion, record.Kind), d.Namespace, record.Name)
	if err != nil {
		return err
	}
	live, err := d.connection.Get(ctx, ref)
	if live == nil || markOf(live) != d.Name {
		return err
	}
	return d.connection.Delete(ctx, ref, live)
}
