package service

import (
	"context"
	"math"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// AnyVersion is the precondition that the object exists.
	AnyVersion = "*"
	// noVersion is the precondition that it does not. Kubernetes gives no object this resourceVersion.
	noVersion = "0"
)

// Write is what every write takes beside its body.
type Write struct {
	DryRun bool
	// Versions, unless nil, lists the resourceVersions of which the object must have one.
	Versions []string
	// Reason says why a rollout is steered, resized or deleted. A create and an undo have theirs in the body.
	Reason string
	// Override lets an admin of a policy's namespace past its rules. It needs a reason.
	Override bool
}

// checkPrecondition refuses a write whose Versions the object does not have. Stored is nil if it does not exist.
func (w Write) checkPrecondition(stored client.Object) error {
	const field = "If-Match (resourceVersion in GraphQL)"
	switch {
	case w.Versions == nil:
		return nil
	case stored == nil && slices.Contains(w.Versions, noVersion):
		return nil
	case stored == nil:
		return refuse(Conflict, "%s: the object does not exist; leave that out to create it", field)
	case slices.Contains(w.Versions, AnyVersion), slices.Contains(w.Versions, stored.GetResourceVersion()):
		return nil
	case slices.Equal(w.Versions, []string{noVersion}):
		const format = "the name %s is taken, and version 0 in %s allows only a new object"
		return refuse(Conflict, format, stored.GetName(), field)
	}
	const format = "%s: %s has changed since you read it, and is at version %s; read it again"
	return refuse(Conflict, format, field, stored.GetName(), stored.GetResourceVersion())
}

// writer returns the client that makes a write, or only tries it.
func (s *Service) writer(w Write) client.Client {
	if w.DryRun {
		return client.NewDryRunClient(s.kube)
	}
	return s.kube
}

// recordStored makes this replica's later reads show an object that it has written.
func (s *Service) recordStored(w Write, object client.Object) {
	if !w.DryRun {
		s.reader.Stored(object)
	}
}

// recordDeleted keeps this replica's later reads from showing an object that it has deleted.
func (s *Service) recordDeleted(w Write, object client.Object) {
	if !w.DryRun {
		s.reader.Deleted(object)
	}
}

// retryOn repeats a read, a judgement and a write for as long as the write loses a race. It neither pauses nor gives
// up: each lost race means that another writer has made progress, and the request's deadline ends the attempts.
func retryOn(lostRace func(error) bool, attempt func() error) (err error) {
	// OnError's own result would replace a timeout with the conflict before it. The caller must learn of the timeout,
	// because the write may have been stored.
	_ = retry.OnError(wait.Backoff{Steps: math.MaxInt}, lostRace, func() error {
		err = attempt()
		return err
	})
	return err
}

// objectPointer is a pointer to a Kubernetes type T, so that generic code can make an empty one.
type objectPointer[T any] interface {
	*T
	client.Object
}

// put creates or replaces an object. Edit gets the stored one, or an empty one with only its name. It may be called
// again, with a newer one.
func put[T any, P objectPointer[T]](
	ctx context.Context, s *Service, ref Ref, w Write, edit func(P) error,
) (object P, created bool, err error) {
	// Only an error of the write itself can mean that someone changed, created or deleted the object after the read.
	var writeErr error
	lostRace := func(error) bool {
		return apierrors.IsConflict(writeErr) || apierrors.IsAlreadyExists(writeErr) || apierrors.IsNotFound(writeErr)
	}
	err = retryOn(lostRace, func() error {
		writeErr = nil
		object = new(T)
		exists, err := s.readForPut(ctx, ref, w, object)
		if err != nil {
			return err
		}
		if err := edit(object); err != nil {
			return err
		}
		created = !exists
		if exists {
			writeErr = s.writer(w).Update(ctx, object)
		} else {
			writeErr = s.createInNamespace(ctx, w, object)
		}
		return writeErr
	})
	if err != nil {
		return nil, false, err
	}
	s.recordStored(w, object)
	return object, created, nil
}

// readForPut fills in the stored object, or else only its name, and checks the write's precondition.
func (s *Service) readForPut(ctx context.Context, ref Ref, w Write, object client.Object) (exists bool, err error) {
	err = s.kube.Get(ctx, client.ObjectKey(ref), object)
	if apierrors.IsNotFound(err) {
		object.SetNamespace(ref.Namespace)
		object.SetName(ref.Name)
		return false, w.checkPrecondition(nil)
	}
	if err != nil {
		return false, err
	}
	return true, w.checkPrecondition(object)
}

func (s *Service) createInNamespace(ctx context.Context, w Write, object client.Object) error {
	err := s.writer(w).Create(ctx, object)
	if apierrors.IsNotFound(err) {
		return refuse(NotFound, "there is no namespace %s", object.GetNamespace())
	}
	return err
}

// remove deletes an object, and returns it as it last was. If mayDelete is not nil, it judges the very version that
// is deleted.
func remove[T any, P objectPointer[T]](
	ctx context.Context, s *Service, ref Ref, w Write, mayDelete func(P) error,
) (object P, err error) {
	err = retryOn(apierrors.IsConflict, func() error {
		object = new(T)
		if err := s.kube.Get(ctx, client.ObjectKey(ref), object); err != nil {
			return err
		}
		if mayDelete != nil {
			if err := mayDelete(object); err != nil {
				return err
			}
		}
		if err := w.checkPrecondition(object); err != nil {
			return err
		}
		unchanged := client.Preconditions{ResourceVersion: new(object.GetResourceVersion())}
		return s.writer(w).Delete(ctx, object, unchanged)
	})
	if err != nil {
		return nil, err
	}
	s.recordDeleted(w, object)
	return object, nil
}
