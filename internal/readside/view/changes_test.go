package view

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

func TestTemplateChangesNameEveryField(t *testing.T) {
	const app = "spec.template.spec.containers[app]"
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"a quantity that is spelt differently": {
			`spec: {containers: [{name: app, resources: {limits: {memory: 1Gi}}}]}`,
			`spec: {containers: [{name: app, resources: {limits: {memory: 1024Mi}}}]}`,
			nil,
		},
		"items with names": {
			`spec: {containers: [{name: app, image: a, env: [{name: A, value: "1"}, {name: B, value: x}]}]}`,
			`spec: {containers: [{name: app, image: b, env: [{name: B, value: z}]}]}`,
			[]string{
				"Removed " + app + ".env[A].name A -", "Removed " + app + ".env[A].value 1 -",
				"Changed " + app + ".env[B].value x z", "Changed " + app + ".image a b",
			},
		},
		"items without names": {
			`spec: {containers: [{name: app, args: [a, b], ports: [{containerPort: 80}]}]}`,
			`spec: {containers: [{name: app, args: [a, "", c], ports: [{containerPort: 81}]}]}`,
			[]string{
				"Changed " + app + ".args[1] b ", "Added " + app + ".args[2] - c",
				"Changed " + app + ".ports[0].containerPort 80 81",
			},
		},
		"a name that is there twice": {
			`spec: {containers: [{name: app, env: [{name: A, value: "1"}, {name: A, value: "2"}]}]}`,
			`spec: {containers: [{name: app, env: [{name: A, value: "3"}, {name: A, value: "2"}]}]}`,
			[]string{"Changed " + app + ".env[0].value 1 3"},
		},
		"only the order": {
			`spec: {initContainers: [{name: a}, {name: b}]}`,
			`spec: {initContainers: [{name: b}, {name: a}]}`,
			[]string{"Changed spec.template.spec.initContainers a, b b, a"},
		},
		"a key with dots, and an empty object": {
			`spec: {volumes: [{name: v}]}`,
			`{metadata: {annotations: {example.com/at: now}}, spec: {volumes: [{name: v, emptyDir: {}}]}}`,
			[]string{
				"Added spec.template.metadata.annotations[example.com/at] - now",
				"Added spec.template.spec.volumes[v].emptyDir - {}",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, change := range TemplateChanges(parseTemplate(t, c.before), parseTemplate(t, c.after)) {
				from, to := ptr.Deref(change.From, "-"), ptr.Deref(change.To, "-")
				got = append(got, fmt.Sprintf("%s %s %s %s", change.Action, change.Path, from, to))
			}
			wantEqual(t, c.want, got)
		})
	}
}

func parseTemplate(t *testing.T, text string) *corev1.PodTemplateSpec {
	var template corev1.PodTemplateSpec
	if err := yaml.UnmarshalStrict([]byte(text), &template); err != nil {
		t.Fatal(err)
	}
	return &template
}
