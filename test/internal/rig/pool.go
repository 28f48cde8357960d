package rig

import (
	"context"
	"errors"
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Pool lends control planes to tests that need the only Tidegate of a cluster: to kill it, or to give it other
// flags or chart values. A test that breaks Kubernetes itself, or needs it without the chart, calls New instead.
type Pool struct {
	// idle has one entry for each rig that is not lent. An entry is nil until a test needs that rig.
	idle chan *Rig
}

// pools are the ones that Main stops.
var pools []*Pool

// NewPool returns a pool of at most size control planes, for a package-level variable of tests that use Main.
//
// A test that waits for a rig counts against go test's -parallel. So if a borrower has parallel subtests, the size
// must be at least 2, or the waiting tests could keep those subtests from ever running.
func NewPool(size int) *Pool {
	p := &Pool{idle: make(chan *Rig, size)}
	for range size {
		p.idle <- nil
	}
	pools = append(pools, p)
	return p
}

// Borrow waits for a rig, which is the test's alone until it ends. No server runs on it, and it has no Tidegate
// objects. Earlier tests' namespaces and workloads are still there, and so are their entries in the audit log.
func (p *Pool) Borrow(t testing.TB) *Rig {
	t.Helper()
	r := <-p.idle
	// This cleanup runs last, and also if the rig fails to start.
	t.Cleanup(func() { p.idle <- r })
	if r == nil {
		var err error
		r, err = start(t.Context(), audited)
		Must(t, err)
	}
	t.Cleanup(func() {
		if !t.Failed() {
			if err := r.reset(); err != nil {
				t.Errorf("resetting the borrowed rig: %v", err)
			}
		}
		// A failed test may have left the rig in any state, so the next test gets a new one.
		if t.Failed() {
			r.Stop(t)
			r = nil
		}
	})
	return r
}

// stop must be called after the last test has ended.
func (p *Pool) stop() (err error) {
	for range cap(p.idle) {
		if r := <-p.idle; r != nil {
			err = errors.Join(err, r.stop())
		}
	}
	return err
}

// reset removes the servers and what they stored, so that the next test's server starts as on a new install.
func (r *Rig) reset() error {
	if err := r.stopServers(); err != nil {
		return err
	}
	if r.hasOwnValues.Load() {
		// The next Serve installs the chart again, with the default values.
		r.installed.Store(false)
	}
	ctx := context.Background()
	registration := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "tidegate-webhook"}}
	noWebhooks := client.RawPatch(types.MergePatchType, []byte(`{"webhooks": null}`))
	inSystem := client.InNamespace(System)
	madeAfterInstall := client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermNotEqualSelector("type", "helm.sh/release.v1"),
		fields.OneTermNotEqualSelector("metadata.name", tokenSecret),
	)}
	return errors.Join(
		r.Kube.Patch(ctx, registration, noWebhooks),
		r.deleteTidegateObjects(ctx),
		r.Kube.DeleteAllOf(ctx, &coordinationv1.Lease{}, inSystem),
		r.Kube.DeleteAllOf(ctx, &corev1.Secret{}, inSystem, madeAfterInstall),
		r.Sandbox.Redis().Restart(ctx),
	)
}

func (r *Rig) deleteTidegateObjects(ctx context.Context) error {
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := r.Kube.List(ctx, &crds); err != nil {
		return err
	}
	for _, crd := range crds.Items {
		if crd.Spec.Group != v1alpha1.GroupVersion.Group {
			continue
		}
		if err := r.deleteEvery(ctx, v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind)); err != nil {
			return fmt.Errorf("deleting %s: %w", crd.Name, err)
		}
	}
	return nil
}

// deleteEvery removes the objects' finalizers too, since no controller runs that would.
func (r *Rig) deleteEvery(ctx context.Context, kind schema.GroupVersionKind) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := r.Kube.List(ctx, &list); err != nil {
		return err
	}
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	for _, object := range list.Items {
		object.SetGroupVersionKind(kind)
		if err := r.Kube.Patch(ctx, &object, noFinalizers); client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := r.Kube.Delete(ctx, &object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
