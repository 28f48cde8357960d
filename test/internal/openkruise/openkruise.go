//go:build linux

// Package openkruise runs a build of OpenKruise, which the developer supplies, against a sandbox.
package openkruise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/network"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// Group is the API group of CloneSets and SidecarSets.
	Group = "apps.kruise.io"
	// User is the manager's name in the audit log.
	User = "kruise-manager"

	ownNamespace = "kruise-system"
)

// Build locates a build of OpenKruise.
type Build struct {
	// SkipPodValidation spares each update of a pod a call to the manager, which by default admits them all.
	SkipPodValidation bool

	manager string
	crds    []string
}

// IsGiven reports whether the environment has any of the variables that name a build.
func IsGiven() bool { return os.Getenv("KRUISE_MANAGER") != "" || os.Getenv("KRUISE_CRDS") != "" }

// Isolated returns the build that the environment names, once the tests run in a network of their own: the manager's
// webhook listens on every address, and has no setting for that. It is for a TestMain.
func Isolated() (*Build, error) {
	build, err := find()
	if err != nil {
		return nil, err
	}
	return build, network.Isolate()
}

func find() (*Build, error) {
	program, folder := os.Getenv("KRUISE_MANAGER"), os.Getenv("KRUISE_CRDS")
	if program == "" || folder == "" {
		return nil, errors.New("set KRUISE_MANAGER to OpenKruise's manager, and KRUISE_CRDS to the folder of its CRDs")
	}
	if _, err := exec.LookPath(program); err != nil {
		return nil, fmt.Errorf("KRUISE_MANAGER is no program: %w", err)
	}
	crds, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if err != nil || len(crds) == 0 {
		return nil, fmt.Errorf("KRUISE_CRDS must be a folder of .yaml files, and %s is not", folder)
	}
	return &Build{manager: program, crds: crds}, nil
}

// Start returns the manager once its controllers work. It dies with the tests.
func (k *Build) Start(ctx context.Context, r *rig.Rig) (*sandbox.Process, error) {
	port, err := sandbox.FreePort()
	if err != nil {
		return nil, err
	}
	if err := k.install(ctx, r, fmt.Sprint("https://127.0.0.1:", port)); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(r.Sandbox.Dir(), "kruise-manager.log"))
	if err != nil {
		return nil, err
	}
	manager, err := k.run(r.Sandbox, port, log)
	if err != nil {
		return nil, err
	}
	if err := awaitControllers(ctx, r); err != nil {
		text, _ := os.ReadFile(log.Name())
		tail := text[max(0, len(text)-4000):]
		return nil, fmt.Errorf("OpenKruise has not started: %w\nThe end of its log:\n%s", err, tail)
	}
	return manager, nil
}

func (k *Build) install(ctx context.Context, r *rig.Rig, webhook string) error {
	objects := append(k.registrations(webhook), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ownNamespace}})
	for _, path := range k.crds {
		crd, err := readCRD(path, webhook)
		if err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		objects = append(objects, crd)
	}
	for _, object := range objects {
		if err := r.Kube.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}
	// The manager looks for each CRD once, and leaves out the controller of one that is not served yet.
	_, err := r.Kubectl("wait", "--for=condition=Established", "crd", "--all")
	return err
}

// run starts the manager with the feature gates in KRUISE_FEATURE_GATES. Its webhook is its only listener.
func (k *Build) run(box *sandbox.Sandbox, port int, log *os.File) (*sandbox.Process, error) {
	kubeconfig, err := box.KubeconfigFor(User)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(k.manager,
		"--kubeconfig="+kubeconfig, "--enable-leader-election=false",
		"--metrics-addr=0", "--health-probe-addr=0", "--enable-pprof=false",
		"--rest-config-qps=1000", "--rest-config-burst=2000",
		"--feature-gates="+os.Getenv("KRUISE_FEATURE_GATES"),
		// The default is a system folder, which it would try to create.
		"--protection-log-path="+box.Dir(),
	)
	cmd.Env = []string{
		"POD_NAMESPACE=" + ownNamespace,
		"WEBHOOK_HOST=127.0.0.1",
		fmt.Sprint("WEBHOOK_PORT=", port),
		"WEBHOOK_CERT_DIR=" + filepath.Join(box.Dir(), "kruise-certs"),
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = box.Dir(), log, log
	return sandbox.Run(cmd)
}

// readCRD has the manager convert between the versions of a CRD that has several.
func readCRD(path, webhook string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, err
	}
	if len(crd.Spec.Versions) > 1 {
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
			Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(webhook + "/convert")},
				ConversionReviewVersions: []string{"v1"},
			},
		}
	}
	return &crd, nil
}

// registrations returns the webhooks for CloneSets, SidecarSets and pods, under the two names that the manager
// looks for. It adds its certificate to them.
func (k *Build) registrations(webhook string) []client.Object {
	const create, update, remove = admissionv1.Create, admissionv1.Update, admissionv1.Delete
	type verbs = []admissionv1.OperationType
	validatedOfPods := verbs{update, remove}
	if k.SkipPodValidation {
		validatedOfPods = verbs{remove}
	}
	mutating := &admissionv1.MutatingWebhookConfiguration{}
	mutating.Name = "kruise-mutating-webhook-configuration"
	validating := &admissionv1.ValidatingWebhookConfiguration{}
	validating.Name = "kruise-validating-webhook-configuration"
	for _, kind := range []struct {
		group, resource, path string
		mutated, validated    verbs
	}{
		{Group, "clonesets", "apps-kruise-io-cloneset", verbs{create, update}, verbs{create, update, remove}},
		{Group, "sidecarsets", "apps-kruise-io-sidecarset", verbs{create, update}, verbs{create, update}},
		{"", "pods", "pod", verbs{create}, validatedOfPods},
	} {
		rule := admissionv1.Rule{
			APIGroups:   []string{kind.group},
			APIVersions: []string{"*"},
			Resources:   []string{kind.resource},
		}
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name:                    kind.resource + ".kruise.test",
			ClientConfig:            admissionv1.WebhookClientConfig{URL: new(webhook + "/mutate-" + kind.path)},
			Rules:                   []admissionv1.RuleWithOperations{{Operations: kind.mutated, Rule: rule}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		})
		validating.Webhooks = append(validating.Webhooks, admissionv1.ValidatingWebhook{
			Name:                    kind.resource + ".kruise.test",
			ClientConfig:            admissionv1.WebhookClientConfig{URL: new(webhook + "/validate-" + kind.path)},
			Rules:                   []admissionv1.RuleWithOperations{{Operations: kind.validated, Rule: rule}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		})
	}
	return []client.Object{mutating, validating}
}

// awaitControllers waits for a CloneSet's pod, since the manager's own health check passes before any controller runs.
func awaitControllers(ctx context.Context, r *rig.Rig) error {
	set := CloneSet(ownNamespace, "probe", "probe:v1", 1)
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) {
			if set.GetUID() == "" {
				last = r.Kube.Create(ctx, set)
				return false, nil
			}
			last = r.Kube.Get(ctx, client.ObjectKeyFromObject(set), set)
			ready, _, _ := unstructured.NestedInt64(set.Object, "status", "readyReplicas")
			return last == nil && ready == 1, nil
		})
	return errors.Join(err, last)
}

// CloneSet returns a CloneSet whose pods have the label app=name and one container, "app". It updates them in place
// where it can.
func CloneSet(namespace, name, image string, replicas int64) *unstructured.Unstructured {
	type object = map[string]any
	return &unstructured.Unstructured{Object: object{
		"apiVersion": Group + "/v1alpha1",
		"kind":       "CloneSet",
		"metadata":   object{"namespace": namespace, "name": name, "labels": object{"app": name}},
		"spec": object{
			"replicas":       replicas,
			"selector":       object{"matchLabels": object{"app": name}},
			"updateStrategy": object{"type": "InPlaceIfPossible"},
			"template": object{
				"metadata": object{"labels": object{"app": name}},
				"spec":     object{"containers": []any{object{"name": "app", "image": image}}},
			},
		},
	}}
}
