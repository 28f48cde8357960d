package rollouts

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// post sends a rollout of web in YAML, with a query such as "?dryRun=true".
func (s *site) post(query, change string) rig.Reply {
	body := fmt.Sprintf("target: {kind: %s, name: web}\n%s", s.kind, change)
	return s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace)+query, body, "Content-Type", "application/yaml")
}

const dryRun = "?dryRun=true"

// The workload is older than the policy, so its previous template is rewritten when it is put back.
func TestAnAbortUnderAPolicyThatPinsDigests(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.PinDigests(t, s.namespace)
		before := s.owners()
		s.promises(3, 2)
		r := s.start("web:v2", `[{replicas: 2, pause: true}]`)
		r.AwaitGate(0)
		r.Do("abort")
		r.Await(store.PhaseRolledBack, "Aborted")
		s.wantHandedBack(rig.Pinned("web:v1"))
		s.wantOwners(before)
		s.awaitPods(4, 0)
	})
}

func TestScalingThroughZeroUnderAPolicyThatPinsDigests(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.PinDigests(t, s.namespace)
		r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
		r.AwaitGate(0)
		s.scale(0)
		s.awaitImage(rig.Pinned("web:v1"))
		s.awaitPods(0, 0)
		s.promises(0, 4).Store(1)
		s.scale(4)
		s.holdsAt(3, 1)
		if view := r.Get(); view.Reason != "AwaitingApproval" {
			t.Errorf("it is %s: %s", view.Reason, view.Message)
		}
	})
}

func TestAPolicyThatRewritesTheTemplateMidwayLetsNothingUnapprovedOut(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		r := s.start("web:v2", `[{replicas: 1, pause: true}, {replicas: 2, pause: true}]`)
		r.AwaitGate(0)
		s.PinDigests(t, s.namespace)
		r.Do("resume")
		rig.WantWords(t, r.Await(store.PhaseFailed, "TargetChanged").Message,
			"An admission policy changed the template")
		s.wantHandedBack(rig.Pinned("web:v1"))
		s.awaitPods(4, 0)
	})
}

// No dry run can tell what such a webhook has stored.
func TestAPolicyThatStampsEachWriteLetsNothingUnapprovedOut(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 6, budgets("1", "0"))
	s.promises(6, 1)
	var writes atomic.Int64
	s.editSpecs(func(spec map[string]any) {
		stamp := fmt.Sprint(writes.Add(1))
		_ = unstructured.SetNestedField(spec, stamp, "template", "metadata", "annotations", "example.com/stamp")
	})
	view := s.start("web:v2", `[{replicas: 1, pause: true}]`).Await(store.PhaseFailed, "TargetChanged")
	rig.WantWords(t, view.Message, "An admission policy changed the template")
	s.awaitImage("web:v1")
	s.awaitPods(6, 0)
}

// editSpecs has a webhook edit the spec in every update of a Deployment.
func (s *site) editSpecs(edit func(spec map[string]any)) {
	s.Mutate(s.t, s.namespace, rig.Webhook{
		Name:       "settings",
		Resources:  []string{"deployments"},
		Operations: []admissionv1.OperationType{admissionv1.Update},
		Edit:       func(d *unstructured.Unstructured) { edit(d.Object["spec"].(map[string]any)) },
	})
}

func TestADefaultThatAPolicyAddsIsNobodysChange(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	s.editSpecs(func(spec map[string]any) {
		if spec["minReadySeconds"] == nil {
			spec["minReadySeconds"] = int64(1)
		}
	})
	r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	r.Do("resume")
	s.original.(*appsv1.Deployment).Spec.MinReadySeconds = 1
	s.succeeds(r, "web:v2")
}

func TestAPolicyThatOverridesTheSteeringEndsTheRollout(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 4, budgets("2", "0"))
	s.promises(4, 0)
	s.editSpecs(func(spec map[string]any) { spec["progressDeadlineSeconds"] = int64(600) })
	view := s.start("web:v2", `[{replicas: 1, pause: true}]`).Await(store.PhaseFailed, "TargetChanged")
	rig.WantWords(t, view.Message, "An admission policy changed the update strategy of Deployment web")
	s.wantHandedBack("")
	s.holdsAt(4, 0)
}

func TestAPolicyThatDeniesARolloutIsNamed(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	s.Deny(t, s.namespace, "tidegate.dev", "rollouts",
		`object != null && (object.metadata.name == 'friday' || has(object.spec.commands))`, "not on a Friday")
	for _, query := range []string{"", dryRun} {
		rig.WantRefused(t, s.post(query, "name: friday\nimages: {app: web:v2}"), http.StatusForbidden, "FORBIDDEN",
			"not on a Friday")
	}
	r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	rig.WantRefused(t, r.Try("resume"), http.StatusForbidden, "not on a Friday")
	reply := s.api.GraphQL(`mutation($in: String!) { resumeRollout(namespace: $in, name: "r") { phase } }`,
		map[string]any{"in": s.namespace})
	rig.WantWords(t, string(reply.Body), "FORBIDDEN", "not on a Friday")
}

func TestAWebhookMayDenyWithAnyCode(t *testing.T) {
	t.Parallel()
	for code, want := range map[int32]int{400: 422, 403: 403, 404: 403, 409: 403, 422: 422, 500: 403} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			s := newSite(t)
			s.deployment("web:v1", 1)
			s.Mutate(t, s.namespace, rig.Webhook{
				Name:       "judge",
				Resources:  []string{"deployments", "standbypools"},
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Refusal:    &metav1.Status{Code: code, Message: "ask the platform team"},
			})
			pool := s.api.Do(http.MethodPut, "/api/v1/namespaces/"+s.namespace+"/standbypools/web",
				`{"target": {"kind": "Deployment", "name": "web"}, "replicas": 1}`)
			rig.WantRefused(t, pool, want, "ask the platform team")
			view := s.start("web:v2", `[]`).Await(store.PhaseFailed, "InvalidChange")
			rig.WantWords(t, view.Message, "ask the platform team")
		})
	}
}

func TestAQuotaOnRolloutsIsNamed(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 1)
	_, err := s.kubectl("create", "quota", "none", "--hard=count/rollouts.tidegate.dev=0")
	rig.Must(t, err)
	// Kubernetes' controller can take five minutes to count a kind that is as new as this cluster's.
	_, err = s.kubectl("patch", "quota/none", "--subresource=status", "--patch",
		`{"status": {"hard": {"count/rollouts.tidegate.dev": "0"}, "used": {"count/rollouts.tidegate.dev": "0"}}}`)
	rig.Must(t, err)
	rig.Eventually(t, "kube-apiserver to enforce the quota", func() error {
		if reply := s.post(dryRun, "images: {app: web:v2}"); reply.Status != http.StatusForbidden {
			return fmt.Errorf("got %s", reply)
		}
		return nil
	})
	rig.WantRefused(t, s.post("", "images: {app: web:v2}"), http.StatusForbidden, "exceeded quota: none")
}

func TestAWebhookThatDoesNotAnswerIsNamed(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 1)
	s.Mutate(t, s.namespace, rig.Webhook{Name: "down", Resources: []string{"rollouts"}, Down: true})
	reply := s.post("", "images: {app: web:v2}")
	rig.WantRefused(t, reply, http.StatusServiceUnavailable, "edit.webhooks.example",
		"did not answer, so nothing was stored")
	if strings.Contains(string(reply.Body), "127.0.0.1") {
		t.Errorf("the reply has the webhook's address: %s", reply)
	}
}

func TestADryRunMeetsThePoliciesOfTheWorkload(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, s *site) {
		// The first policy would deny a dry run that the API's account made.
		for _, resource := range []string{"deployments", "statefulsets"} {
			s.Deny(t, s.namespace, "apps", resource, `!request.userInfo.username.endsWith(':tidegate-controller')`,
				"only Tidegate's controller deploys here")
			s.Deny(t, s.namespace, "apps", resource, `object != null && `+
				`object.spec.template.spec.containers.exists(c, c.image.endsWith(':latest'))`, "no latest tags")
		}
		rig.Eventually(t, "kube-apiserver to load the new controller's webhook", func() error {
			if reply := s.post(dryRun, "images: {app: web:latest}"); reply.Status == http.StatusCreated {
				return fmt.Errorf("got %s", reply)
			}
			return nil
		})
		rig.WantRefused(t, s.post(dryRun, "images: {app: web:latest}"), http.StatusForbidden, s.kind+" web",
			"no latest tags")
		s.post(dryRun, "images: {app: web:v2}").Want(t, http.StatusCreated)
		if version := s.workload().GetGeneration(); version != 1 {
			t.Errorf("the dry runs have left generation %d", version)
		}
		rig.WantWords(t, s.start("web:latest", `[]`).Await(store.PhaseFailed, "InvalidChange").Message,
			"no latest tags")
		s.wantHandedBack("")
	})
}

func TestAPatchThatKubernetesWouldRefuseIsRefused(t *testing.T) {
	s := newSite(t)
	s.statefulSet("web:v1", 0, func(spec *appsv1.StatefulSetSpec) {
		spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources: corev1.VolumeResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
				},
			},
		}}
	})
	container := func(fields string) string { return "patch: {spec: {containers: [{" + fields + "}]}}" }
	for _, query := range []string{dryRun, ""} {
		rig.WantRefused(t, s.post(query, container("name: app, ports: [{containerPort: 70000}]")),
			http.StatusUnprocessableEntity, "spec.containers[0].ports[0].containerPort", "must be between 1 and 65535")
		rig.WantRefused(t, s.post(query, container("name: ap, env: [{name: A, value: b}]")),
			http.StatusUnprocessableEntity, `patch: the target has no container \"ap\"; it has app`)
	}
	s.post(dryRun, container("name: app, volumeMounts: [{name: data, mountPath: /data}]")).Want(t, http.StatusCreated)
}
