package binding

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// busyDelay is how long a binding waits when its member is busy with others.
const busyDelay = 50 * time.Millisecond

// syncer does the I/O of one reconcile. Its stages return a *plan.Obstacle for the binding's status,
// errNothingToReport, or an error of the hub.
type syncer struct {
	// hub has no cache.
	hub     client.Client
	binding *v1alpha1.Binding
	// storedStatus is the binding's status as the hub has it.
	storedStatus *v1alpha1.BindingStatus
	state        *state
	now          time.Time

	// The stages fill in the rest.
	member  *member.Connection
	objects []*managedObject
	kept    []keptObject
	wakeAt  time.Time
}

// sync brings the member in line with the binding, unless it would only repeat the last failure.
func (s *syncer) sync(ctx context.Context, in inputs) error {
	desired, err := desiredObjects(in)
	if err != nil {
		return err
	}
	s.member = in.member.Connection
	s.state.resetIfChanged(s.binding, s.member)
	if failure := s.state.lastingFailure(s.now, s.member.Cached); failure != nil {
		s.wakeAt = s.state.retryAt
		return failure
	}

	ctx, done, ok := s.member.Use(ctx)
	if !ok {
		s.wakeAt = s.now.Add(busyDelay)
		return errNothingToReport
	}
	defer done()
	err = s.converge(ctx, desired)
	retryAt := s.state.recordResult(err, s.objects, s.now)
	if !retryAt.IsZero() {
		s.wakeAt = retryAt
	}
	return err
}

// converge prunes last, once the rest is ready: until then, old pods may need what has left the manifests.
func (s *syncer) converge(ctx context.Context, desired []*unstructured.Unstructured) error {
	if err := s.observe(ctx, desired); err != nil {
		return err
	}

	step := decideApply(s.binding, s.objects, s.state.lastApplyAt, s.now)
	switch {
	case !step.notBefore.IsZero():
		s.wakeAt = step.notBefore
		return errNothingToReport
	case step.conflict != nil:
		return step.conflict
	case len(step.objects) > 0:
		if err := s.apply(ctx, step.objects); err != nil {
			return err
		}
	}
	plan.Send(s.binding)

	status := &s.binding.Status
	status.Images = plan.ImagesOf(desired...)
	generations := sumOfGenerations(s.objects)
	unready := unreadyObjects(s.objects)
	s.followPods(selectsPods(unready))
	if len(unready) > 0 {
		return explainUnready(status, generations, unready, s.member.Pods(s.binding.Namespace))
	}
	status.AvailableImages = status.Images

	if err := s.prune(ctx); err != nil {
		return err
	}
	if len(desired) == 0 {
		return withdrawn(status)
	}
	status.Proven = &generations
	return nil
}

// observe finds the desired and the kept objects in the member, and watches them from now on.
func (s *syncer) observe(ctx context.Context, desired []*unstructured.Unstructured) error {
	var objects []*managedObject
	for _, manifest := range desired {
		ref, err := s.member.Resolve(ctx, manifest.GroupVersionKind(), s.binding.Namespace, manifest.GetName())
		if err != nil {
			return s.explain(plan.NameOf(manifest), err)
		}
		objects = append(objects, newManagedObject(s.binding, ref, manifest))
	}
	s.objects = objects
	s.resolveKept(ctx)
	s.follow()
	s.dropLostKept(ctx)
	for _, object := range objects {
		if err := s.readLive(ctx, object); err != nil {
			return s.explain(object.record, err)
		}
	}
	return nil
}

// readLive trusts the watch only if that shows the object as we left it. A write must not rest on a stale copy.
func (s *syncer) readLive(ctx context.Context, object *managedObject) (err error) {
	object.live, _, err = s.member.Cached(object.ref)
	if err != nil || object.upToDate() {
		return err
	}
	object.live, err = s.member.Get(ctx, object.ref)
	return err
}

// follow asks for a reconcile whenever something that the binding reports on changes in the member.
func (s *syncer) follow() {
	var refs []member.Ref
	for _, object := range s.objects {
		refs = append(refs, object.ref)
	}
	for _, object := range s.kept {
		refs = append(refs, object.ref)
	}
	if s.state.followsPods {
		refs = append(refs, member.AllPods(s.binding.Namespace))
	}
	s.member.Follow(client.ObjectKeyFromObject(s.binding), refs)
}

// followPods starts or ends the watch on the namespace's pods.
func (s *syncer) followPods(wanted bool) {
	if wanted != s.state.followsPods {
		s.state.followsPods = wanted
		s.follow()
	}
}

func (s *syncer) apply(ctx context.Context, objects []*managedObject) error {
	if err := s.dryRun(ctx, objects); err != nil {
		return err
	}
	if err := s.saveIntent(ctx, objects); err != nil {
		return err
	}
	s.state.lastApplyAt = s.now
	for _, object := range objects {
		if object.dropsReplicas() {
			if err := s.member.KeepReplicas(ctx, object.ref, object.live); err != nil {
				return s.explain(object.record, err)
			}
		}
		live, err := s.member.Apply(ctx, object.ref, object.desired, false)
		if err != nil {
			return s.explain(object.record, err)
		}
		object.markApplied(live)
		addToInventory(&s.binding.Status, object.record)
	}
	return nil
}

// dryRun keeps a change of several objects from being applied in part, as far as a dry run can tell.
func (s *syncer) dryRun(ctx context.Context, objects []*managedObject) error {
	if len(objects) < 2 {
		return nil
	}
	for _, object := range objects {
		_, err := s.member.Apply(ctx, object.ref, object.desired, true)
		// A Pod is refused while its ServiceAccount exists only in a dry run.
		mayLackAccount := object.record.Kind == "Pod" && apierrors.IsForbidden(err)
		if err != nil && !mayLackAccount {
			return s.explain(object.record, err)
		}
	}
	return nil
}

// saveIntent is the last step before a write to the member. It fails if the binding has changed, so of this write
// and one by which the placement takes the assignment back, exactly one wins.
func (s *syncer) saveIntent(ctx context.Context, objects []*managedObject) error {
	mustSave := recordIntent(s.binding, objects, s.now)
	if mustSave {
		return s.saveStatus(ctx)
	}
	return write.Confirm(ctx, s.hub, s.binding)
}

// saveStatus writes the status if it has changed. The write fails if the binding has changed since it was read.
func (s *syncer) saveStatus(ctx context.Context) error {
	b := s.binding
	if equality.Semantic.DeepEqual(s.storedStatus, &b.Status) {
		return nil
	}
	version := b.ResourceVersion
	if err := s.hub.Status().Update(ctx, b); err != nil {
		return err
	}
	s.storedStatus = b.Status.DeepCopy()
	if b.ResourceVersion != version {
		s.state.replacedVersion = version
	}
	return nil
}

// explain turns the member's error about an object into an obstacle. If the error may be about the whole member,
// a probe tells which it is.
func (s *syncer) explain(object v1alpha1.PlacedObject, err error) *plan.Obstacle {
	if suggestsOutage(err) {
		cause, trouble := s.member.Diagnose()
		if cause != "" {
			return unreachable(s.binding.Spec.Cluster, cause, trouble)
		}
	}
	return obstacleFor(object, err)
}
