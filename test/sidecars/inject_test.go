package sidecars

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const everything = `
containers:
  - {name: agent, image: "agent:v1", position: Before, shareVolumeMounts: true, copyEnv: [REGION, MISSING],
     env: [{name: TAG, value: "$(REGION)"}], volumeMounts: [{name: spool, mountPath: /spool}],
     ports: [{containerPort: 9100, hostPort: 9100}], resources: {limits: {memory: 64Mi, cpu: 0.1}}, args: [""]}
initContainers:
  - {name: setup, image: "setup:v1", securityContext: {privileged: false}}
  - {name: proxy, image: "proxy:v1", restartPolicy: Always, readinessProbe: {httpGet: {port: 80}}}
volumes: [{name: spool, emptyDir: {}}]
imagePullSecrets: [{name: registry}]`

func TestInjectionIsWholeAndRepeatable(t *testing.T) {
	s := newSite(t)
	s.put(everything)
	pod := s.pod("first")
	pod.Spec.InitContainers = []corev1.Container{{Name: "migrate", Image: "web:v1"}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "logs"}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "logs", MountPath: "/logs"}}
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "SECRET", Value: "x"}, {Name: "REGION", Value: "eu"}}
	s.Create(t, pod)

	var got []string
	for _, c := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
		text := c.Name
		for _, v := range c.Env {
			text += " " + v.Name
		}
		for _, m := range c.VolumeMounts {
			text += " " + m.MountPath
		}
		got = append(got, text)
	}
	got = append(got, fmt.Sprint(len(pod.Spec.Volumes), pod.Spec.ImagePullSecrets,
		pod.Annotations["kubectl.kubernetes.io/default-container"]))
	want := []string{
		"migrate",
		"setup",
		"proxy",
		"agent REGION TAG /spool /logs",
		"app SECRET REGION /logs",
		"2 [{registry}]app",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	rig.WantWords(t, pod.Annotations["tidegate.dev/sidecars"], `"agent":{"sidecarSetName":"agent"`,
		`"sidecarList":["setup","proxy","agent"]`, `"state":"Normal"`, `"updateTimestamp"`)

	again := s.pod("again")
	again.Annotations, again.Spec = pod.Annotations, *pod.Spec.DeepCopy()
	s.Create(t, again)
	if diff := cmp.Diff(pod.Spec, again.Spec); diff != "" {
		t.Errorf("a second injection changed the pod:\n%s", diff)
	}
}

// Pods carry these hashes. If this test fails, the build would upgrade every sidecar in every
// cluster: mend the hash, never the fixture.
func TestRevisionHashesNeverChange(t *testing.T) {
	s := newSite(t)
	s.put(everything)
	pod := s.pod("first")
	s.Create(t, pod)
	const hash, shape = "03e117a124ccf1c9", "420cef507404381f"
	rig.WantWords(t, pod.Annotations["tidegate.dev/sidecars"], `"hash":"`+hash, `"shape":"`+shape,
		`"controllerRevision":"sidecarset-agent-`+hash)
	output, _ := s.Kubectl("get", "controllerrevision", "sidecarset-agent-"+hash, "--namespace", s.namespace,
		"-o", "yaml")
	rig.WantWords(t, output, "proxy:v1")
}

func TestAClashIsNamedAndNothingIsOverwritten(t *testing.T) {
	s := newSite(t)
	s.put(everything)
	for want, edit := range map[string]func(*corev1.PodSpec){
		"container named proxy": func(spec *corev1.PodSpec) { spec.Containers[0].Name = "proxy" },
		"volume named spool": func(spec *corev1.PodSpec) {
			hostPath := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/x"}}
			spec.Volumes = []corev1.Volume{{Name: "spool", VolumeSource: hostPath}}
		},
		"host port 9100": func(spec *corev1.PodSpec) {
			spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 1, HostPort: 9100}}
		},
	} {
		pod := s.pod(strings.ReplaceAll(want, " ", "-"))
		edit(&pod.Spec)
		s.Create(t, pod)
		item := s.list("pods/" + pod.Name + "/sidecars")[0]
		if len(pod.Spec.Containers) != 1 || pod.Spec.Containers[0].Image != "web:v1" ||
			len(pod.Spec.InitContainers) > 0 ||
			item.Injected ||
			item.Reason != "Clash" {
			t.Errorf("the pod is %+v, and shown as %+v", pod.Spec, item)
		}
		rig.WantWords(t, item.Message, want)
	}
}

func TestAJobCanEnd(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	pod := s.pod("")
	pod.Spec.RestartPolicy, pod.Spec.Containers[0].Image = corev1.RestartPolicyNever, "job:exit-after-200ms"
	job := &batchv1.Job{
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}},
	}
	job.Namespace, job.Name = s.namespace, "job"
	s.Create(t, job)
	rig.Eventually(t, "the Job's end", func() error {
		rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKeyFromObject(job), job))
		if job.Status.Succeeded == 0 {
			return fmt.Errorf("its status is %+v", job.Status)
		}
		return nil
	})
	if sidecars := s.pods()[0].Spec.InitContainers; len(sidecars) != 1 || sidecars[0].RestartPolicy == nil {
		t.Errorf("its init containers are %+v", sidecars)
	}
}

func TestBadSetsAreRefusedByField(t *testing.T) {
	s := newSite(t)
	with := func(fields string) string { return "containers: [{name: agent, image: 'agent:v1', " + fields + "}]" }
	for spec, want := range map[string]string{
		"volumes: []":                           "containers",
		plain("Agent V1"):                       "containers[0].image",
		with("imag: x"):                         `containers[0].imag`,
		with("ports: x"):                        "ports",
		with("ports: [{containerPort: 70000}]"): "containers[0].ports[0].containerPort",
		with("volumeMounts: [{name: logs, mountPath: /logs}]"):      "containers[0].volumeMounts[0].name",
		with("resources: {requests: {cpu: 2}, limits: {cpu: 1}}"):   "containers[0].resources.requests",
		with("position: First"):                                     "containers[0].position",
		"containers: [{name: Agent_1, image: 'agent:v1'}]":          "containers[0].name",
		plain("agent:v1") + "\n" + native("agent:v1"):               "initContainers[0].name",
		plain("agent:v1") + "\nupdateStrategy: {maxUnavailable: 0}": "updateStrategy.maxUnavailable",
		plain("agent:v1") + "\nnamespaceSelector: {}":               "namespaceSelector",
	} {
		rig.WantRefused(t, s.try(spec), http.StatusUnprocessableEntity, want)
	}
	const everyPod = `{"selector": {}, "containers": [{"name": "a", "image": "a"}]}`
	refusal := s.api.Do(http.MethodPut, s.path("sidecarsets/agent"), everyPod)
	rig.WantRefused(t, refusal, http.StatusUnprocessableEntity, "selector", "every pod")
	rig.WantRefused(t, s.api.Do(http.MethodGet, s.path("sidecarsets/agent"), nil), http.StatusNotFound)

	s.put(everything)
	changes := map[string]string{
		"images: {setup: 'setup:v2'}": "cannot run again",
		"images: {other: 'a:v2'}":     "no container",
		"patch: {a: b}":               "patch",
	}
	for change, want := range changes {
		body := "target: {kind: SidecarSet, name: agent}\n" + change
		reply := s.api.Do(http.MethodPost, s.path("rollouts"), body, "Content-Type", "application/yaml")
		rig.WantRefused(t, reply, http.StatusUnprocessableEntity, want)
	}
}

func TestWhatKubectlStoresCannotBreakPodsOrReachOut(t *testing.T) {
	s := newSite(t)
	neighbour := siteOn(t, s.Rig, shared)
	apply := func(name, spec string) (string, error) {
		manifest := "---\n{apiVersion: tidegate.dev/v1alpha1, kind: SidecarSet, metadata: {name: " + name + "}, " +
			"spec: {" + spec + "}}"
		return s.KubectlStdin(manifest, "apply", "--namespace", s.namespace, "-f", "-")
	}
	output, _ := apply("all", "selector: {}, "+plain("agent:v1"))
	rig.WantWords(t, output, "cannot be empty")

	s.put(plain("agent:v1"))
	const selector = "selector: {matchLabels: {agent: 'on'}}, "
	for name, spec := range map[string]string{
		"agent": selector +
			"containers: [{name: agent, image: 'agent:v2', volumeMounts: [{name: none, mountPath: /x}]}]",
		"wide": selector + "namespaceSelector: {}, containers: [{name: spy, image: 'spy:v1'}]",
	} {
		_, err := apply(name, spec)
		rig.Must(t, err)
		_, err = s.Kubectl("wait", "sidecarsets.tidegate.dev/"+name, "--namespace", s.namespace,
			"--for=condition=Stalled", "--timeout=90s")
		rig.Must(t, err)
	}
	invalid := s.awaitSet("the refusal", func(set *store.SidecarSet) bool { return set.Reason == "Invalid" })
	rig.WantWords(t, invalid.Message, "volumeMounts[0].name")
	output, _ = s.Kubectl("get", "sidecarsets.tidegate.dev/agent", "--namespace", s.namespace,
		"-o", `jsonpath={.status.conditions[?(@.type=="Stalled")].message}`)
	rig.WantWords(t, output, "volumeMounts[0].name")
	own, other := s.pod("a"), neighbour.pod("a")
	s.Create(t, own)
	s.Create(t, other)
	if len(own.Spec.Containers) != 2 || agentOf(own).image != "agent:v1" || len(other.Spec.Containers) != 1 {
		t.Errorf("the pods have %+v and %+v", own.Spec.Containers, other.Spec.Containers)
	}
}
