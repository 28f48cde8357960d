package rollout

import (
	"context"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cachePatience is how long a rollout waits for the cache to show its own writes.
const cachePatience = time.Second

// ownWrites remembers what each rollout's last step wrote. A step from a cache that lacks that would
// only be refused, so this spares kube-apiserver. No promise rests on it.
type ownWrites struct{ byRollout sync.Map }

// stepWrites is a client that notes what it has patched.
type stepWrites struct {
	client.Client
	objects []client.Object
	at      time.Time
}

func (s *stepWrites) Patch(
	ctx context.Context,
	object client.Object,
	patch client.Patch,
	options ...client.PatchOption,
) error {
	err := s.Client.Patch(ctx, object, patch, options...)
	if err == nil {
		s.note(object)
	}
	return err
}

func (s *stepWrites) note(stored client.Object) {
	s.objects, s.at = append(s.objects, stored), time.Now()
}

// begin returns the client for a step, or else until when to wait. The watch that ends the wait brings the next look.
func (o *ownWrites) begin(
	ctx context.Context,
	cache client.Reader,
	kube client.Client,
	key types.NamespacedName,
) (_ *stepWrites, until time.Time) {
	if stored, ok := o.byRollout.Load(key); ok {
		last := stored.(*stepWrites)
		if until = last.at.Add(cachePatience); time.Now().Before(until) && last.missingFrom(ctx, cache) {
			return nil, until
		}
	}
	next := &stepWrites{Client: kube}
	o.byRollout.Store(key, next)
	return next, time.Time{}
}

func (o *ownWrites) forget(key types.NamespacedName) { o.byRollout.Delete(key) }

func (s *stepWrites) missingFrom(ctx context.Context, cache client.Reader) bool {
	for _, written := range s.objects {
		cached := reflect.New(reflect.TypeOf(written).Elem()).Interface().(client.Object)
		if cache.Get(ctx, client.ObjectKeyFromObject(written), cached, client.UnsafeDisableDeepCopy) != nil {
			continue
		}
		if order, err := resourceversion.CompareResourceVersion(
			cached.GetResourceVersion(),
			written.GetResourceVersion(),
		); err == nil &&
			order < 0 {
			return true
		}
	}
	return false
}
