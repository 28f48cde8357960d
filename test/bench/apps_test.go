package bench

import (
	"bytes"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"text/template"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/test/internal/rig"
)

//go:embed testdata/app.yaml
var appText string

var appTemplate = template.Must(template.New("app").Funcs(template.FuncMap{"upper": strings.ToUpper}).Parse(appText))

// app is a made-up application whose pods are as large as real ones. No two share their words or numbers.
type app struct {
	*rand.Rand
	Namespace, Name, Team, Version, Image string
	Replicas                              int32
	// Dependencies each take three variables.
	Dependencies []string
}

func newApp(seed int, namespace string, replicas int32) *app {
	a := &app{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), Namespace: namespace, Replicas: replicas}
	a.Name = a.Word() + "-" + a.Word()
	a.Team = a.Word()
	a.Version = fmt.Sprintf("%d.%d.%d", a.IntN(5), a.IntN(40), a.IntN(10))
	a.Image = a.anImage()
	for range 5 + a.IntN(5) {
		a.Dependencies = append(a.Dependencies, a.Word())
	}
	return a
}

func (a *app) anImage() string {
	return fmt.Sprintf("registry.example.com/%s/%s:%s-%s", a.Team, a.Name, a.Version, a.Hex(7))
}

func (a *app) letters(n int, from string) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = from[a.IntN(len(from))]
	}
	return string(text)
}

func (a *app) Hex(digits int) string { return a.letters(digits, "0123456789abcdef") }

func (a *app) Number(atMost int) int { return 1 + a.IntN(atMost) }

func (a *app) Word() (word string) {
	for range 3 + a.IntN(2) {
		word += a.letters(1, "bcdfghklmnprstvz") + a.letters(1, "aeiou")
	}
	return word
}

func (a *app) deployment(b *testing.B) *appsv1.Deployment {
	var text bytes.Buffer
	rig.Must(b, appTemplate.Execute(&text, a))
	var deployment appsv1.Deployment
	rig.Must(b, yaml.UnmarshalStrict(text.Bytes(), &deployment))
	return &deployment
}
