package service

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/server/auth"
)

// maxActorRunes is the most that a command's actor may hold.
const maxActorRunes = 256

func callerOf(ctx context.Context) (auth.Caller, error) {
	caller, ok := auth.CallerFrom(ctx)
	if !ok {
		return caller, refuse(Unauthenticated, "send a token in the header Authorization: Bearer")
	}
	return caller, nil
}

// actorOf returns the caller's name for a rollout's history.
func actorOf(ctx context.Context) string {
	caller, _ := auth.CallerFrom(ctx)
	subject := []rune(strings.ToValidUTF8(caller.Subject, "?"))
	return string(subject[:min(len(subject), maxActorRunes)])
}

// Authorize refuses a caller who lacks the role in the namespace. A transport may call it to refuse a request before
// it reads the body.
func Authorize(ctx context.Context, namespace string, role auth.Role) error {
	caller, err := callerOf(ctx)
	if err != nil {
		return err
	}
	if !caller.Grants.Allows(namespace, role) {
		const format = "this needs the role %s in namespace %.63q, which your token does not grant"
		return refuse(Forbidden, format, role, namespace)
	}
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return invalidField("namespace", "%.63q is not the name of a namespace", namespace)
	}
	return nil
}

func isAdmin(ctx context.Context, namespace string) bool {
	return Authorize(ctx, namespace, auth.Admin) == nil
}

// authorizeOn is Authorize for one object. It also keeps a name that no object can have out of Kubernetes paths and
// cache keys.
func authorizeOn(ctx context.Context, ref Ref, role auth.Role) error {
	if err := Authorize(ctx, ref.Namespace, role); err != nil {
		return err
	}
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		const format = "name: nothing can be called %.63q; a name has lower-case letters, digits, '-' and '.'"
		return refuse(NotFound, format, ref.Name)
	}
	return nil
}

// authorizePut is Authorize for an object that may be created, and whose name must fit in a label.
func authorizePut(ctx context.Context, ref Ref, role auth.Role) error {
	if err := Authorize(ctx, ref.Namespace, role); err != nil {
		return err
	}
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 || len(ref.Name) > validation.DNS1123LabelMaxLength {
		return invalidField("name", "%.70q must be up to 63 lower-case letters, digits, '-' and '.'", ref.Name)
	}
	return nil
}

// AuthorizeClusters is Authorize for clusters, which are in no namespace.
func AuthorizeClusters(ctx context.Context) error {
	caller, err := callerOf(ctx)
	if err != nil {
		return err
	}
	if !caller.Grants.Allows(auth.Everywhere, auth.Admin) {
		return refuse(Forbidden, "clusters need the role admin on *, which your token does not grant")
	}
	return nil
}

// authorizeCluster is AuthorizeClusters for one cluster. It refuses a name that no cluster can have with badName.
func authorizeCluster(ctx context.Context, name string, badName Code) error {
	if err := AuthorizeClusters(ctx); err != nil {
		return err
	}
	const format = "%.70q must be up to 63 lower-case letters, digits and '-'"
	switch {
	case len(validation.IsDNS1123Label(name)) == 0:
		return nil
	case badName == Invalid:
		return invalidField("name", format, name)
	}
	return refuse(badName, "name: "+format, name)
}

// roleToCreate returns the role that a request for a rollout needs. An unknown kind needs admin.
func roleToCreate(input *RolloutInput) auth.Role {
	targetKind, _ := kind.Of(input.Target.Kind)
	if targetKind.OperatorMayRollImages && len(input.Patch) == 0 {
		return auth.Operator
	}
	return auth.Admin
}

// authorizeChange refuses an operator who would start, steer or undo a rollout that changes more than images.
func authorizeChange(ctx context.Context, namespace string, change driver.Change) error {
	if change.BeyondImages && !isAdmin(ctx, namespace) {
		const format = "this rollout changes more than a workload's images, which needs the role admin in namespace %q"
		return refuse(Forbidden, format, namespace)
	}
	return nil
}
