package query

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// assumeDownFor is how long after a failure reads do not wait for Kubernetes. It outlasts a probe that hangs.
	assumeDownFor = 2 * liveTimeout
	// probePause is the least time between a failed probe and the next.
	probePause = 500 * time.Millisecond
)

// isOutage is false for an error that is an answer, such as that an object is missing. Forbidden and Unauthorized
// count as outages, because a kube-apiserver that is starting refuses everyone.
func isOutage(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		switch code := status.Status().Code; code {
		case http.StatusTooManyRequests, http.StatusForbidden, http.StatusUnauthorized:
			return true
		default:
			return code >= http.StatusInternalServerError
		}
	}
	return err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrBadCursor)
}

// outageDetector is a client that remembers how its latest reads went.
type outageDetector struct {
	client.Client
	// answeredAt and failedAt are in Unix nanoseconds.
	answeredAt, failedAt atomic.Int64
	probing              atomic.Bool
}

func (d *outageDetector) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	err := d.Client.Get(ctx, key, object, options...)
	d.record(err)
	return err
}

func (d *outageDetector) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := d.Client.List(ctx, list, options...)
	d.record(err)
	return err
}

func (d *outageDetector) record(err error) {
	if isOutage(err) {
		d.failedAt.Store(time.Now().UnixNano())
	} else if client.IgnoreNotFound(err) == nil {
		d.recordAnswer()
	}
}

func (d *outageDetector) recordAnswer() { d.answeredAt.Store(time.Now().UnixNano()) }

func (d *outageDetector) lastAnswer() time.Time { return time.Unix(0, d.answeredAt.Load()) }

func (d *outageDetector) isDown() bool {
	failedAt := d.failedAt.Load()
	return failedAt > d.answeredAt.Load() && time.Since(time.Unix(0, failedAt)) < assumeDownFor
}

// probe finds out in the background whether Kubernetes is back. Only one probe runs at a time.
func (d *outageDetector) probe() {
	alreadyProbing := d.probing.Swap(true)
	if alreadyProbing {
		return
	}
	go func() {
		defer d.probing.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), liveTimeout)
		defer cancel()
		err := d.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &corev1.Namespace{})
		if err == nil {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(probePause):
		}
	}()
}
