package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/test/internal/rig"
)

// person has the same name, groups and role in the API and in Kubernetes.
type person struct {
	name, group string
	isAdmin     bool
}

var (
	dev      = person{name: "dev", group: "developers"}
	sreOne   = person{name: "sre-1", group: "sre"}
	sreTwo   = person{name: "sre-2", group: "sre"}
	sreThree = person{name: "sre-3", group: "sre"}
	// owner is an admin of the test's namespace, and of no other.
	owner = person{name: "owner", group: "owners", isAdmin: true}
)

func (s *site) bindRoles() {
	for role, groups := range map[string][]string{"edit": {"developers", "sre"}, "admin": {"owners"}} {
		binding := &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: role},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		}
		for _, group := range groups {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: group})
		}
		s.Create(s.t, binding)
	}
	for p, resource := range map[person]string{dev: "rollouts.tidegate.dev", owner: "rolloutpolicies.tidegate.dev"} {
		rig.Eventually(s.t, "the role of "+p.name, func() error {
			return s.kubectl(p, "", "auth", "can-i", "update", resource)
		})
	}
}

// token returns a new token each time.
func (s *site) token(p person) string {
	secret, err := auth.LoadSecret(s.SecretFile)
	rig.Must(s.t, err)
	role := map[bool]string{false: "operator", true: "admin"}[p.isAdmin]
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"sub": p.name, "aud": "tidegate", "exp": time.Now().Add(time.Hour).Unix(), "jti": time.Now().String(),
		"groups": []string{p.group}, "grants": map[string]string{s.namespace: role},
	}).SignedString(secret)
	rig.Must(s.t, err)
	return token
}

func (s *site) kubectl(p person, stdin string, args ...string) error {
	as := []string{"--namespace", s.namespace, "--as", p.name, "--as-group", p.group}
	_, err := s.KubectlStdin(stdin, append(as, args...)...)
	return err
}

// request is something that can be asked in each of the three ways.
type request struct {
	// op is create, supersede, undo, resize, delete or a command.
	op string
	// name is the rollout's. For an undo it is that of the rollout to undo.
	name          string
	target, image string
	// batches is JSON.
	batches  string
	reason   string
	override bool
}

// way returns an error with the text of a refusal.
type way func(*site, person, request) error

var ways = map[string]way{"REST": viaREST, "GraphQL": viaGraphQL, "kubectl": viaKubectl}

// fields returns the fields of a body that all ways have in common.
func (q request) fields() map[string]any {
	fields := map[string]any{}
	if q.batches != "" {
		fields["batches"] = json.RawMessage(q.batches)
	}
	if q.reason != "" {
		fields["reason"] = q.reason
	}
	if q.override {
		fields["override"] = true
	}
	if q.op == "supersede" {
		fields["supersede"] = true
	}
	return fields
}

func (q request) targetField() map[string]string {
	return map[string]string{"kind": "Deployment", "name": q.target}
}

func viaREST(s *site, by person, q request) error {
	method, path, body := http.MethodPost, rig.RolloutsPath(s.namespace), q.fields()
	switch q.op {
	case "create", "supersede":
		body["name"], body["target"], body["images"] = q.name, q.targetField(), map[string]string{"app": q.image}
	case "resize":
		method, path = http.MethodPut, path+"/"+q.name+"/batches"
	case "delete":
		method, path = http.MethodDelete, path+"/"+q.name
	default:
		path += "/" + q.name + "/" + q.op
	}
	return errorOf(s.server.As(s.token(by)).Do(method, path, body))
}

func errorOf(reply rig.Reply) error {
	if reply.Status != http.StatusOK && reply.Status != http.StatusCreated {
		return errors.New(reply.String())
	}
	return nil
}

func viaGraphQL(s *site, by person, q request) error {
	named := fmt.Sprintf("namespace: %q, name: %q", s.namespace, q.name)
	why := fmt.Sprintf("%s, reason: %q, override: %t", named, q.reason, q.override)
	var input any = q.fields()
	var mutation string
	switch q.op {
	case "create", "supersede":
		fields := q.fields()
		fields["namespace"], fields["name"], fields["target"] = s.namespace, q.name, q.targetField()
		fields["images"] = []map[string]string{{"container": "app", "image": q.image}}
		input = fields
		mutation = "($in: CreateRolloutInput!) { createRollout(input: $in)"
	case "undo":
		mutation = "($in: PlanInput) { undoRollout(" + named + ", plan: $in)"
	case "resize":
		input = json.RawMessage(q.batches)
		mutation = "($in: [BatchInput!]!) { resizeBatches(" + why + ", batches: $in)"
	default:
		mutation = "{ " + q.op + "Rollout(" + why + ")"
	}
	reply := s.server.As(s.token(by)).GraphQL("mutation"+mutation+" { name } }", map[string]any{"in": input})
	if strings.Contains(reply.String(), `"errors"`) {
		return errors.New(reply.String())
	}
	return errorOf(reply)
}

func viaKubectl(s *site, by person, q request) error {
	annotations := map[string]string{}
	if q.reason != "" {
		annotations["tidegate.dev/reason"] = q.reason
	}
	if q.override {
		annotations["tidegate.dev/override"] = "true"
	}
	switch {
	case q.op == "create", q.op == "supersede", q.op == "undo":
		return s.kubectl(by, q.manifest(), "create", "--filename", "-")
	case q.op == "resize":
		return s.merge(by, q.name, annotations, map[string]any{"batches": json.RawMessage(q.batches)})
	case q.op == "delete" && q.override:
		annotations["tidegate.dev/delete"] = "true"
		return s.merge(by, q.name, annotations, map[string]any{})
	case q.op == "delete":
		return s.kubectl(by, "", "delete", "tro", q.name, "--wait=false")
	}
	command := q.fields()
	command["action"] = q.op
	return s.appendCommand(by, q.name, command)
}

func (q request) manifest() string {
	spec, name := q.fields(), q.name
	spec["target"] = q.targetField()
	if q.op == "undo" {
		spec["undoOf"], name = q.name, q.name+"-undo"
	} else {
		spec["images"] = map[string]string{"app": q.image}
	}
	return toJSON(map[string]any{
		"apiVersion": "tidegate.dev/v1alpha1",
		"kind":       "Rollout",
		"metadata":   map[string]any{"name": name},
		"spec":       spec,
	})
}

func (s *site) merge(by person, name string, annotations map[string]string, spec map[string]any) error {
	patch := map[string]any{"metadata": map[string]any{"annotations": annotations}, "spec": spec}
	return s.kubectl(by, "", "patch", "tro", name, "--type=merge", "--patch", toJSON(patch))
}

func (s *site) appendCommand(by person, name string, command map[string]any, flags ...string) error {
	operation := map[string]any{"op": "add", "path": "/spec/commands/-", "value": command}
	if len(s.stored(name).Spec.Commands) == 0 {
		operation["path"], operation["value"] = "/spec/commands", []any{command}
	}
	args := []string{"patch", "tro", name, "--type=json", "--patch", toJSON([]any{operation})}
	return s.kubectl(by, "", append(args, flags...)...)
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
