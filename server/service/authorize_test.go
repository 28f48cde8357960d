package service

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const unknownKind = "CronJob"

// roleForImages is written out, and not taken from the table of kinds, so that a change to that table fails here.
var roleForImages = map[string]auth.Role{
	"Deployment":  auth.Operator,
	"StatefulSet": auth.Operator,
	"DaemonSet":   auth.Operator,
	"CloneSet":    auth.Operator,
	"SidecarSet":  auth.Admin,
	"Placement":   auth.Admin,
	unknownKind:   auth.Admin,
}

var shopRollout = Ref{Namespace: "shop", Name: "web-1"}

func TestEveryKindHasItsRoleListed(t *testing.T) {
	for _, k := range kind.All() {
		if roleForImages[k.Name] == "" {
			t.Errorf("add %s to roleForImages", k.Name)
		}
	}
}

func TestTheRoleToCreateARollout(t *testing.T) {
	for name, role := range roleForImages {
		// The plan is too long, so a request that passes the check of its role is Invalid and reaches no cluster.
		input := RolloutInput{
			Target:    store.Target{Kind: store.TargetKind(name), Name: "web"},
			Images:    map[string]string{"app": "web:2"},
			PlanInput: PlanInput{Batches: make([]BatchInput, MaxBatches+1)},
		}
		create := func(ctx context.Context) error {
			_, _, err := new(Service).Create(ctx, "shop", &input, CreateOptions{})
			return err
		}
		t.Run(name+"/images", func(t *testing.T) { wantLeastRole(t, role, Invalid, create) })
		input.Patch = map[string]any{"spec": map[string]any{"serviceAccountName": "root"}}
		t.Run(name+"/patch", func(t *testing.T) { wantLeastRole(t, auth.Admin, Invalid, create) })
	}
}

func TestTheRoleToSteerOrUndoARollout(t *testing.T) {
	newImage := template("web:2", "default")
	newImageAndAccount := template("web:2", "root")
	changes := []struct {
		name       string
		edit       func(*v1alpha1.Rollout)
		needsAdmin bool
	}{
		{"images", func(*v1alpha1.Rollout) {}, false},
		{"a patch", func(r *v1alpha1.Rollout) { r.Spec.Patch = &runtime.RawExtension{Raw: []byte("{}")} }, true},
		{"an undo of images", func(r *v1alpha1.Rollout) { makeUndo(r, newImage) }, false},
		{"an undo of a patch", func(r *v1alpha1.Rollout) { makeUndo(r, newImageAndAccount) }, true},
	}
	// No version matches, so a request that passes the check of its role is a Conflict and writes nothing.
	outdated := Write{Versions: []string{"outdated"}}
	operations := map[string]func(context.Context, *Service) error{
		"resize": func(ctx context.Context, s *Service) error {
			return errOf(s.Resize(ctx, shopRollout, nil, outdated))
		},
		"delete": func(ctx context.Context, s *Service) error { return errOf(s.Delete(ctx, shopRollout, outdated)) },
		"undo": func(ctx context.Context, s *Service) error {
			_, _, err := s.Undo(ctx, shopRollout, PlanInput{}, CreateOptions{Write: outdated})
			return err
		},
	}
	for _, action := range []Action{Pause, Resume, Promote, Retry, Abort} {
		operations[string(action)] = func(ctx context.Context, s *Service) error {
			return errOf(s.Command(ctx, shopRollout, action, nil, outdated))
		}
	}
	for kindName, role := range roleForImages {
		for _, change := range changes {
			r := &v1alpha1.Rollout{}
			r.Namespace = shopRollout.Namespace
			r.Spec.Target = v1alpha1.Target{Kind: v1alpha1.TargetKind(kindName), Name: "web"}
			r.Spec.Images = map[string]string{"app": "web:2"}
			change.edit(r)
			least := role
			if change.needsAdmin {
				least = auth.Admin
			}
			s := &Service{kube: oneRollout{rollout: r}}
			for name, operation := range operations {
				t.Run(kindName+"/"+change.name+"/"+name, func(t *testing.T) {
					least := least
					if name == "pause" || name == "abort" {
						least = role // An operator may stop any rollout of a workload.
					}
					wantLeastRole(t, least, Conflict, func(ctx context.Context) error { return operation(ctx, s) })
				})
			}
		}
	}
}

func TestTheRoleForOtherObjects(t *testing.T) {
	// No object can have this name, so a request that passes the check of its role is refused for that.
	ref := Ref{Namespace: "shop", Name: "Not A Name"}
	s := new(Service)
	for _, c := range []struct {
		name   string
		role   auth.Role
		passed Code
		call   func(context.Context) error
	}{
		{"read a rollout", auth.Viewer, NotFound, func(ctx context.Context) error {
			return errOf(s.Rollout(ctx, ref))
		}},
		{"put a pool", auth.Operator, Invalid, func(ctx context.Context) error {
			return errOfPut(s.PutPool(ctx, ref, StandbyPoolInput{}, Write{}))
		}},
		{"resize a pool", auth.Operator, NotFound, func(ctx context.Context) error {
			return errOf(s.ResizePool(ctx, ref, 1, Write{}))
		}},
		{"delete a pool", auth.Operator, NotFound, func(ctx context.Context) error {
			return errOf(s.DeletePool(ctx, ref, Write{}))
		}},
		{"put a policy", auth.Admin, Invalid, func(ctx context.Context) error {
			return errOfPut(s.PutPolicy(ctx, ref, &RolloutPolicyInput{}, Write{}))
		}},
		{"delete a policy", auth.Admin, NotFound, func(ctx context.Context) error {
			return errOf(s.DeletePolicy(ctx, ref, Write{}))
		}},
		{"put a sidecar set", auth.Admin, Invalid, func(ctx context.Context) error {
			return errOfPut(s.PutSidecarSet(ctx, ref, nil, Write{}))
		}},
		{"read a sidecar set's spec", auth.Admin, NotFound, func(ctx context.Context) error {
			return errOf(s.SidecarSetSpec(ctx, ref))
		}},
		{"delete a sidecar set", auth.Admin, NotFound, func(ctx context.Context) error {
			return errOf(s.DeleteSidecarSet(ctx, ref, Write{}))
		}},
		{"put a placement", auth.Admin, Invalid, func(ctx context.Context) error {
			return errOfPut(s.PutPlacement(ctx, ref, nil, Write{}))
		}},
		{"read a placement's spec", auth.Admin, NotFound, func(ctx context.Context) error {
			return errOf(s.PlacementSpec(ctx, ref))
		}},
		{"delete a placement", auth.Admin, NotFound, func(ctx context.Context) error {
			return errOf(s.DeletePlacement(ctx, ref, Write{}))
		}},
	} {
		t.Run(c.name, func(t *testing.T) { wantLeastRole(t, c.role, c.passed, c.call) })
	}
}

func TestClustersNeedAdminEverywhere(t *testing.T) {
	for _, c := range []struct {
		grants auth.Grants
		want   Code
	}{
		{auth.Grants{"shop": auth.Admin}, Forbidden},
		{auth.Grants{auth.Everywhere: auth.Operator}, Forbidden},
		{auth.Grants{auth.Everywhere: auth.Admin}, NotFound},
	} {
		_, err := new(Service).DeleteCluster(withGrants(t, c.grants), "Not A Name", Write{})
		wantCode(t, fmt.Sprint(c.grants), err, c.want)
	}
}

func TestACallerWithoutGrantsListsNoNamespace(t *testing.T) {
	q, err := authorizeList(withGrants(t, auth.Grants{}), "")
	if err != nil || len(q.NamespacesToList()) != 0 {
		t.Errorf("got the namespaces %q and %v", q.NamespacesToList(), err)
	}
}

func TestTheKindsWithStandbyAreThoseWhoseDriversHostIt(t *testing.T) {
	for _, k := range kind.All() {
		if _, isHost := drivers.StandbyHostOf(v1alpha1.TargetKind(k.Name)); isHost != k.Standby {
			t.Errorf("the table and the driver disagree on whether a %s can have standby pods", k.Name)
		}
	}
}

// wantLeastRole makes a call as each sort of caller. Those with at least the role in shop must get the code passed.
func wantLeastRole(t *testing.T, least auth.Role, passed Code, call func(context.Context) error) {
	t.Helper()
	wantCode(t, "no token", call(t.Context()), Unauthenticated)
	wantCode(t, "admin elsewhere", call(withGrants(t, auth.Grants{"other": auth.Admin})), Forbidden)
	want := Forbidden
	for _, role := range []auth.Role{auth.Viewer, auth.Operator, auth.Admin} {
		if role == least {
			want = passed
		}
		wantCode(t, string(role), call(withGrants(t, auth.Grants{"shop": role})), want)
	}
}

func wantCode(t *testing.T, who string, err error, want Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != want {
		t.Errorf("%s: got %#v, want %s", who, err, want)
	}
}

func withGrants(t *testing.T, grants auth.Grants) context.Context {
	return auth.WithCaller(t.Context(), auth.Caller{Subject: "caller", Grants: grants})
}

func errOf[T any](_ T, err error) error { return err }

func errOfPut[T any](_ T, _ bool, err error) error { return err }

func template(image, account string) *corev1.PodTemplateSpec {
	containers := []corev1.Container{{Name: "app", Image: image}}
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{ServiceAccountName: account, Containers: containers}}
}

// makeUndo turns a rollout into an undo that has claimed its target, and brings back the given template.
func makeUndo(r *v1alpha1.Rollout, next *corev1.PodTemplateSpec) {
	r.Spec.Images = nil
	r.Spec.UndoOf = "web-0"
	r.Status.Claim = driver.Templates{Previous: template("web:3", "default"), Next: next}.Claim("uid", 0)
}

// oneRollout hands the rules a stored rollout. Any other call of the client panics.
type oneRollout struct {
	client.WithWatch
	rollout *v1alpha1.Rollout
}

func (o oneRollout) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	o.rollout.DeepCopyInto(into.(*v1alpha1.Rollout))
	return nil
}
