//go:build kruise && linux

package kruise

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
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	kruiseGroup     = "apps.kruise.io"
	kruiseNamespace = "kruise-system"
	// kruiseUser is the manager's name in the audit log.
	kruiseUser = "kruise-manager"
)

// manager is OpenKruise's process. It dies with the tests.
var manager *sandbox.Process

// openKruise locates a build of OpenKruise.
type openKruise struct {
	manager string
	crds    []string
}

func findOpenKruise() (openKruise, error) {
	program, folder := os.Getenv("KRUISE_MANAGER"), os.Getenv("KRUISE_CRDS")
	if program == "" || folder == "" {
		return openKruise{}, errors.New(
			"these tests need OpenKruise: run make test-kruise KRUISE_MANAGER=/its/manager KRUISE_CRDS=/its/crds")
	}
	if _, err := exec.LookPath(program); err != nil {
		return openKruise{}, fmt.Errorf("KRUISE_MANAGER is no program: %w", err)
	}
	crds, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if err != nil || len(crds) == 0 {
		return openKruise{}, fmt.Errorf("KRUISE_CRDS must be a folder of .yaml files, and %s is not", folder)
	}
	return openKruise{manager: program, crds: crds}, nil
}

// start returns once OpenKruise's controllers work.
func (k openKruise) start(r *rig.Rig) error {
	ctx := context.Background()
	port, err := sandbox.FreePort()
	if err != nil {
		return err
	}
	webhook := fmt.Sprint("https://127.0.0.1:", port)
	objects := append(registrations(webhook), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: kruiseNamespace}})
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
	if _, err := r.Kubectl("wait", "--for=condition=Established", "crd", "--all"); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(r.Sandbox.Dir(), "kruise-manager.log"))
	if err != nil {
		return err
	}
	manager, err = k.run(r.Sandbox, port, log)
	if err != nil {
		return err
	}
	if err := awaitControllers(ctx, r); err != nil {
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("OpenKruise has not started: %w\nThe end of its log:\n%s", err, text[max(0, len(text)-4000):])
	}
	return nil
}

// run starts the manager with the feature gates in KRUISE_FEATURE_GATES. Its webhook is its only listener.
func (k openKruise) run(box *sandbox.Sandbox, port int, log *os.File) (*sandbox.Process, error) {
	kubeconfig, err := box.KubeconfigFor(kruiseUser)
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
		"POD_NAMESPACE=" + kruiseNamespace,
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
func registrations(webhook string) []client.Object {
	const create, update, remove = admissionv1.Create, admissionv1.Update, admissionv1.Delete
	type verbs = []admissionv1.OperationType
	mutating := &admissionv1.MutatingWebhookConfiguration{}
	mutating.Name = "kruise-mutating-webhook-configuration"
	validating := &admissionv1.ValidatingWebhookConfiguration{}
	validating.Name = "kruise-validating-webhook-configuration"
	for _, kind := range []struct {
		group, resource, path string
		mutated, validated    verbs
	}{
		{kruiseGroup, "clonesets", "apps-kruise-io-cloneset", verbs{create, update}, verbs{create, update, remove}},
		{kruiseGroup, "sidecarsets", "apps-kruise-io-sidecarset", verbs{create, update}, verbs{create, update}},
		{"", "pods", "pod", verbs{create}, verbs{update, remove}},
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
	set := cloneSet(kruiseNamespace, "probe", "probe:v1", 1)
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) {
			if set.GetUID() == "" {
				last = r.Kube.Create(ctx, set)
				return false, nil
			}
			last = checkSettled(ctx, r, set)
			return last == nil, nil
		})
	return errors.Join(err, last)
}

// checkSettled reads a CloneSet again, and checks that OpenKruise has seen it and has all its pods ready.
func checkSettled(ctx context.Context, r *rig.Rig, set *unstructured.Unstructured) error {
	if err := r.Kube.Get(ctx, client.ObjectKeyFromObject(set), set); err != nil {
		return err
	}
	size := number(set, "spec", "replicas")
	seen := number(set, "status", "observedGeneration") == set.GetGeneration()
	if !seen || number(set, "status", "replicas") != size || number(set, "status", "readyReplicas") != size {
		return fmt.Errorf(
			"generation %d, of size %d, has the status %v",
			set.GetGeneration(),
			size,
			set.Object["status"],
		)
	}
	return nil
}
