package signals

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	gated   = "batches: [{replicas: 1, pause: true}]"
	webTier = "selector: {matchLabels: {tier: web}}"
)

// deploy makes a Deployment and starts its rollout, both called name.
func (s *team) deploy(name, image, more string) *rig.Rollout {
	s.t.Helper()
	s.create("Deployment", name, "web:v1", 2)
	return s.start(name, "Deployment", name, image, more)
}

// command sends one with a body in YAML.
func (s *team) command(subject, rollout, command, body string) {
	s.t.Helper()
	path := rig.RolloutsPath(s.namespace) + "/" + rollout + "/" + command
	if reply := s.as(subject).Do(http.MethodPost, path, body, "Content-Type", "application/yaml"); reply.Status >= 300 {
		s.t.Fatalf("%s gives %s", command, reply)
	}
}

func (s *team) awaitCondition(policy, reason string) (message string) {
	s.t.Helper()
	rig.Eventually(s.t, reason+" in policy "+policy, func() error {
		conditions := s.Policy(s.t, s.namespace, policy).Status.Conditions
		found := meta.FindStatusCondition(conditions, v1alpha1.ConditionNotificationsReady)
		if found == nil || found.Reason != reason || (found.Status == "True") != (reason == "Allowed") {
			return fmt.Errorf("it has %+v", found)
		}
		message = found.Message
		return nil
	})
	return message
}

func (s *team) awaitEvent(words string) {
	s.t.Helper()
	rig.Eventually(s.t, "an Event", func() error {
		var events corev1.EventList
		rig.Must(s.t, s.Kube.List(s.t.Context(), &events, client.InNamespace(s.namespace),
			client.MatchingFields{"involvedObject.kind": "RolloutPolicy"}))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, words) }) {
			return fmt.Errorf("there is no %q in %v", words, events.Items)
		}
		return nil
	})
}

func TestEachPolicysReceiversGetWhatTheyAskFor(t *testing.T) {
	t.Parallel()
	s, other := newTeam(t), newTeam(t)
	all, some, unselected := s.inbox("all"), s.inbox("some"), s.inbox("unselected")
	namesake, platform := other.inbox("all"), inboxIn(t, rig.System, s.namespace)
	s.ApplyPolicy(t, s.namespace, "a", "{"+webTier+
		", notify: [{secretRef: {name: all}}, {secretRef: {name: some}, events: [Approved, Succeeded]}]}")
	s.ApplyPolicy(
		t,
		s.namespace,
		"b",
		"{selector: {}, notify: [{secretRef: {name: some}, events: [Approved, Failed]}]}",
	)
	s.ApplyPolicy(
		t,
		s.namespace,
		"c",
		"{selector: {matchLabels: {tier: db}}, notify: [{secretRef: {name: unselected}}]}",
	)
	other.ApplyPolicy(t, other.namespace, "a", "{selector: {}, notify: [{secretRef: {name: all}}]}")
	platformPolicy(t, "selector: {}, notify: [{secretRef: {name: "+s.namespace+"}, events: [RolledBack]}]", s)

	good := s.deploy("good", "web:v2", gated+", reason: Faster search, labels: {commit: 4f2a}")
	bad := s.deploy("bad", "web:v2-never-ready", gated)
	bad.Await(store.PhaseRolling, "ReplacingPods")
	s.command("ada", "bad", "abort", "reason: It never starts")
	good.AwaitGate(0)
	s.command("bob", "good", "resume", "reason: The graphs are flat")

	told := all.await(s, "good", "Started AwaitingApproval Approved Succeeded")
	rig.WantWords(t, told[1].body, `"type":"rollout.waiting"`, `"creator":"ci"`, `"creatorReason":"Faster search"`,
		`"labels":{"commit":"4f2a"}`, "https://tidegate.example.com/rollouts/"+s.namespace+"/good")
	rig.WantWords(t, told[2].body, `"type":"rollout.approved"`, `"actor":"bob"`, `"actorReason":"The graphs are flat"`)
	some.await(s, "good", "Approved Succeeded")
	hooks.at("/server").await(s, "good", "AwaitingApproval Succeeded")

	bad.Await(store.PhaseRolledBack, "Aborted")
	told = platform.await(s, "bad", "RolledBack")
	rig.WantWords(t, told[0].body, `"actor":"ada"`, `"actorReason":"It never starts"`)
	if len(unselected.all())+len(namesake.all()) > 0 {
		t.Errorf("others got %+v and %+v", unselected.all(), namesake.all())
	}
}

func TestEveryStepOfAFailingRolloutIsTold(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	in := s.inbox("hook")
	s.ApplyPolicy(t, s.namespace, "p", "{selector: {}, notify: [{secretRef: {name: hook}}]}")
	check := hooks.at("/checks/" + s.namespace)
	check.setTrouble(down)
	rollout := s.deploy("web", "web:v2", withCheck(fmt.Sprintf("http: {url: %q}", hooks.URL+check.path)))
	rollout.Await(store.PhasePaused, "CheckFailed")
	s.command("ada", "web", "pause", "reason: Looking into it")
	s.command("bob", "web", "abort", "reason: Too many errors")
	told := in.await(s, "web", "Started BatchFailed Paused Aborted RolledBack")
	rig.WantWords(t, told[2].body, `"actor":"ada"`, `"actorReason":"Looking into it"`)
	rig.WantWords(t, told[3].body, `"type":"rollout.aborted"`, `"actor":"bob"`, `"actorReason":"Too many errors"`)
	hooks.at("/server").await(s, "web", "BatchFailed Paused RolledBack")
}

func TestAnOverrideIsToldWhateverTheEvents(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	owner, bystander := s.inbox("owner"), s.inbox("bystander")
	s.ApplyPolicy(t, s.namespace, "strict", "{"+webTier+", rules: {allowPromote: false}, "+
		"notify: [{secretRef: {name: owner}, events: [Succeeded]}]}")
	s.ApplyPolicy(
		t,
		s.namespace,
		"other",
		"{selector: {}, notify: [{secretRef: {name: bystander}, events: [Promoted]}]}",
	)
	rollout := s.deploy("web", "web:v2", gated)
	rollout.AwaitGate(0)
	s.command("ada", "web", "promote", "{override: true, reason: Incident 7}")

	words := []string{
		`"type":"rollout.override"`, `"action":"promote"`, `"actor":"ada"`, `"actorReason":"Incident 7"`,
		`{"policy":"` + s.namespace + `/strict","rule":"allowPromote"}`,
	}
	rig.WantWords(t, owner.await(s, "web", "Override Succeeded")[0].body, words...)
	rig.WantWords(t, hooks.at("/server").await(s, "web", "AwaitingApproval Override Succeeded")[1].body, words...)
	bystander.await(s, "web", "Promoted")

	// The record is gone by the time that this one is told.
	path := rig.RolloutsPath(s.namespace) + "/web?override=true&reason=Cleanup"
	if reply := s.as("bob").Do(http.MethodDelete, path, nil); reply.Status >= 300 {
		t.Fatalf("the deletion gives %s", reply)
	}
	rig.WantWords(t, owner.await(s, "web", "Override Succeeded Override")[2].body,
		`"action":"delete"`, `"actor":"bob"`, `"actorReason":"Cleanup"`, `"rule":"keepRecords"`)
}

func TestAFreezeIsToldToThePolicyOnly(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	in := s.inbox("hook")
	const spec = "{selector: {}, notify: [{secretRef: {name: hook}, events: [Frozen]}], %s}"
	s.ApplyPolicy(t, s.namespace, "p", fmt.Sprintf(spec, ""))
	rollout := s.deploy("web", "web:v2", gated)
	rollout.AwaitGate(0)
	s.ApplyPolicy(t, s.namespace, "p", fmt.Sprintf(spec,
		`rules: {freezes: [{name: sale, from: "2020-01-01T00:00:00Z", until: "2120-01-01T00:00:00Z"}]}`))
	rollout.Do("resume")
	rig.WantWords(t, in.await(s, "web", "Frozen")[0].body, `"type":"rollout.frozen"`, "sale")
	rollout.Do("abort")
	hooks.at("/server").await(s, "web", "AwaitingApproval RolledBack")
}

func TestUsersTextStaysTextInSlack(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	in := hooks.at("/teams/" + s.namespace)
	rig.Must(t, createSecret(s.Rig, s.namespace, "slack", "url="+hooks.URL+in.path))
	s.ApplyPolicy(t, s.namespace, "p",
		"{selector: {}, notify: [{secretRef: {name: slack}, format: slack, events: [AwaitingApproval]}]}")
	s.deploy("web", "web:v2", gated+`, reason: "<!channel> see <https://a.example|this>", labels: {by: "<@U1>"}`)
	rig.Eventually(t, "the message", func() error {
		if len(in.all()) == 0 {
			return errors.New("none has come")
		}
		return nil
	})
	var got []string
	for _, block := range in.all()[0].Blocks {
		got = append(got, block.Text.Type+": "+block.Text.Text)
	}
	want := []string{
		"plain_text: Rollout " + s.namespace + "/web is waiting (Deployment web, app=web:v2)",
		"plain_text: The 1st batch is ready and waits for approval.",
		"plain_text: Created by ci.",
		"plain_text: Reason: &lt;!channel&gt; see &lt;https://a.example|this&gt;",
		"plain_text: Labels: by=&lt;@U1&gt;",
		"mrkdwn: <https://tidegate.example.com/rollouts/" + s.namespace + "/web>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the blocks are %q", got)
	}
	wantNone(t, in.all()[0].Text, "<", ">")
}

func TestThePolicysOwnerSeesWhatIsWrongAndNobodySeesTheAddress(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	key := "key=" + signingKey
	beside, moved, broken := hooks.at("/teams-not/hunter2"), s.inbox("moved"), s.inbox("broken")
	moved.setTrouble(http.RedirectHandler(hooks.URL+beside.path, http.StatusTemporaryRedirect).ServeHTTP)
	broken.setTrouble(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	rig.Must(t, createSecret(s.Rig, s.namespace, "beside", "url="+hooks.URL+beside.path, key))
	rig.Must(t, createSecret(s.Rig, s.namespace, "above", "url="+hooks.URL+"/teams/.."+beside.path, key))
	rig.Must(t, createSecret(s.Rig, s.namespace, "unsigned", "url="+hooks.URL+"/teams/hunter2"))
	rig.Must(t, createSecret(s.Rig, s.namespace, "other", "password=hunter2"))
	for secret, want := range map[string][2]string{
		"late":     {"SecretNotFound", "notify[0]: namespace " + s.namespace + " has no Secret late"},
		"beside":   {"AddressNotAllowed", "--notify-url-prefix"},
		"above":    {"AddressNotAllowed", "Secret above"},
		"unsigned": {"InvalidSecret", `needs an entry "key"`},
		"other":    {"InvalidSecret", `needs an entry "url"`},
		"moved":    {"Allowed", ""},
		"broken":   {"Allowed", ""},
	} {
		policy := &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: secret}}
		policy.Spec.Notify = []v1alpha1.Notification{{SecretRef: v1alpha1.SecretRef{Name: secret}}}
		s.Create(t, policy)
		rig.WantWords(t, s.awaitCondition(secret, want[0]), want[1])
	}

	s.deploy("web", "web:v2", gated).AwaitGate(0)
	s.awaitEvent("Secret moved has failed: the receiver answers with the status 307")
	s.awaitEvent("Secret broken has failed: the connection to the receiver fails")
	s.inbox("late").await(s, "web", "Started AwaitingApproval")
	s.awaitCondition("late", "Allowed")

	visible := s.kubectl("get rollouts,rolloutpolicies,events -o yaml") + server.Log()
	wantNone(t, visible, "hunter2", hooks.Listener.Addr().String())
	if len(beside.all()) > 0 {
		t.Errorf("an address that is not allowed got %+v", beside.all())
	}
	s.kubectl("delete rolloutpolicies --all")
}

func TestAReceiverThatHangsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	slow, quick := s.inbox("slow"), s.inbox("quick")
	release := make(chan struct{})
	slow.setTrouble(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-release:
			down(w, request)
		case <-request.Context().Done():
		}
	})
	s.ApplyPolicy(
		t,
		s.namespace,
		"p",
		"{selector: {}, notify: [{secretRef: {name: slow}}, {secretRef: {name: quick}}]}",
	)
	// These have no target, and so fail at once. To wait out a timeout for each would take the test past its own.
	const count = 44
	var manifests strings.Builder
	for i := range count {
		fmt.Fprintf(&manifests, "---\n{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: r%d}, spec: "+
			`{target: {kind: Deployment, name: none}, images: {app: "a:1"}, batches: [{replicas: 100%%}]}}`+"\n", i)
	}
	_, err := s.KubectlStdin(manifests.String(), "create", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	slow.awaitTroubled(t, 4)
	rig.Eventually(t, "all the other receiver's messages", func() error {
		if got := len(quick.all()); got < count {
			return fmt.Errorf("there came %d", got)
		}
		return nil
	})

	slow.setTrouble(nil)
	close(release)
	for i := range count {
		for _, in := range []*inbox{slow, quick, hooks.at("/server")} {
			in.await(s, fmt.Sprint("r", i), "Failed")
		}
	}
}

// No other test may run meanwhile, since this one kills the controller.
func TestANewLeaderGoesOnForEachReceiverThoughTheWorkloadIsRelabelledOrGone(t *testing.T) {
	s := newTeam(t)
	up, dead := s.inbox("up"), s.inbox("dead")
	dead.setTrouble(down)
	s.ApplyPolicy(t, s.namespace, "plan", "{selector: {}}")
	// It has no rules, and gives no rollout its plan, so only the notifications remember it.
	s.ApplyPolicy(t, s.namespace, "told", "{"+webTier+", notify: [{secretRef: {name: up}}, {secretRef: {name: dead}}]}")
	names := []string{"relabelled", "orphaned", "deleted"}
	for _, name := range names {
		s.deploy(name, "web:v2", gated)
	}
	for _, name := range names {
		waiting := up.await(s, name, "Started AwaitingApproval")[1]
		id, _, _ := strings.Cut(strings.TrimPrefix(waiting.headers.Get("Webhook-Id"), "msg_"), "_")
		rig.Eventually(t, "the record of the deliveries to up and to the server's receiver", func() error {
			stored := s.kubectl("get rollout " + name + " -o jsonpath={.metadata.annotations}")
			if strings.Count(stored, id) < 2 {
				return fmt.Errorf("it has %s", stored)
			}
			return nil
		})
	}

	server.Controller.Kill()
	s.kubectl("label deployments relabelled deleted tier-")
	s.kubectl("delete deployment orphaned")
	rig.Must(t, server.Controller.Start())
	s.command("ada", "relabelled", "abort", "{}")
	s.kubectl("delete rollout deleted")

	want := map[string]string{
		"relabelled": "Started AwaitingApproval Aborted RolledBack",
		"orphaned":   "Started AwaitingApproval Failed",
		"deleted":    "Started AwaitingApproval Aborted RolledBack",
	}
	for name, events := range want {
		up.await(s, name, events)
	}
	dead.setTrouble(nil)
	for name, events := range want {
		dead.await(s, name, events)
		up.await(s, name, events)
	}
}

func TestAnAnnotationReachesNoOtherTeamsReceiver(t *testing.T) {
	t.Parallel()
	s, other := newTeam(t), newTeam(t)
	ours, theirs := s.inbox("hook"), other.inbox("hook")
	const spec = "{selector: {}, notify: [{secretRef: {name: hook}, events: [Failed]}]}"
	s.ApplyPolicy(t, s.namespace, "p", spec)
	other.ApplyPolicy(t, other.namespace, "p", spec)
	_, err := s.KubectlStdin("---\n{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, "+
		"metadata: {name: r, annotations: {tidegate.dev/notify-policies: "+other.namespace+"/p}}, "+
		`spec: {target: {kind: Deployment, name: none}, images: {app: "a:1"}, batches: [{replicas: 100%}]}}`,
		"create", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	ours.await(s, "r", "Failed")
	rig.Eventually(t, "the list of policies", func() error {
		got := s.kubectl(`get rollout r -o jsonpath={.metadata.annotations.tidegate\.dev/notify-policies}`)
		if got != s.namespace+"/p" {
			return fmt.Errorf("it is %s", got)
		}
		return nil
	})
	if len(theirs.all()) > 0 {
		t.Errorf("the other team got %+v", theirs.all())
	}
}
