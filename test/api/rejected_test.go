package api

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const intercepting = "{selector: {}, onTemplateChange: Rollout, plan: {" + oneGate + ", progressDeadlineSeconds: 300}}"

// applied runs a kubectl set on a workload, and returns the rollout that this starts once it waits at its gate.
func (s *site) applied(kind string, args ...string) *store.Rollout {
	s.t.Helper()
	_, err := s.Kubectl(slices.Concat([]string{"set", args[0], kind + "/web", "--namespace", s.namespace}, args[1:])...)
	rig.Must(s.t, err)
	name := s.workload("web?kind=" + kind).Rollout
	s.cli(0, name+" Paused", "rollout watch "+kind+"/web --until gate")
	return s.admin.Rollout(s.t, s.namespace, name).AwaitGate(0)
}

func TestAnOperatorAbortsAndRetriesATemplateChange(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.CreateReady(t, rig.StatefulSet(s.namespace, "web", "web:v1", 2))
			s.ApplyPolicy(t, s.namespace, "p", intercepting)
			view := s.applied(kind, "image", "app=web:v2")
			rig.WantEqual(t, store.SourceTemplateChange, view.Source)
			rig.WantEqual(t, "p", view.Policy)
			first := s.as("operator").Rollout(t, s.namespace, view.Name)
			first.Resize("[{replicas: 1, pause: true}, {replicas: 2}]").Want(t, http.StatusOK)
			first.Do("abort")
			ended := first.Await(store.PhaseRolledBack, "Aborted")
			s.wantRejected(kind, ended.Name)

			s.putPolicy("p", "{selector: {}, onTemplateChange: Rollout}")
			wantRefusal(t, s.post("viewer", "/"+ended.Name+"/retry", ""), "FORBIDDEN")
			rig.WantEqual(t, 1, len(first.Do("retry?dryRun=true").Changes))
			s.wantRejected(kind, ended.Name)
			retry := clickOften(t, first)
			rig.WantEqual(t, ended.Name, retry.RetryOf)
			rig.WantEqual(t, planOf(ended), planOf(retry))
			s.awaitAudit(
				"operation=retryRollout namespace=%s name=" + ended.Name + " dryRun=false allowed=true retry=" +
					retry.Name,
			)

			second := s.as("operator").Rollout(t, s.namespace, retry.Name)
			second.AwaitGate(0)
			second.Do("abort")
			second.Await(store.PhaseRolledBack, "Aborted")
			s.wantRejected(kind, retry.Name)
			wantRefusal(t, first.Try("retry"), "CONFLICT", "nothing to retry", "rejectedBy")

			s.cli(0, "Paused", "rollout retry --until gate "+retry.Name)
			third := s.as("operator").Rollout(t, s.namespace, s.workload("web?kind="+kind).Rollout)
			third.Do("resume")
			rig.WantEqual(t, third.Await(store.PhaseSucceeded, "Completed").UID, second.Do("retry").UID)
			if w := s.workload("web?kind=" + kind); w.RejectedRevision != nil || w.Containers[0].Image != "web:v2" {
				t.Errorf("after the retry, the workload is %+v", w)
			}
		})
	}
}

// clickOften sends one retry several times at once, and returns the one rollout that this makes.
func clickOften(t *testing.T, ended *rig.Rollout) (created *store.Rollout) {
	t.Helper()
	replies := make([]rig.Reply, 4)
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() { replies[i] = ended.Try("retry") })
	}
	all.Wait()
	uid := replies[0].View(t, http.StatusOK).UID
	for _, reply := range append(replies, ended.Try("retry")) {
		view := reply.View(t, http.StatusOK)
		if view.UID != uid || (!view.Repeated && created != nil) {
			t.Fatalf("a second rollout was made: %s", reply)
		}
		if !view.Repeated {
			created = view
		}
	}
	if created == nil {
		t.Fatal("every reply is a repeat")
	}
	return created
}

// wantRejected checks all that a client is told of a workload whose web:v2 the rollout has left rejected.
func (s *site) wantRejected(kind, rollout string) {
	s.t.Helper()
	w := s.workload("web?kind=" + kind)
	if w.Rollout != "" || w.RejectedBy != rollout || w.RejectedRevision == nil || *w.RejectedRevision < 2 ||
		w.Containers[0].Image != "web:v1" || w.RejectedContainers[0].Image != "web:v2" {
		s.t.Errorf("the workload is %+v", w)
	}
	overGraphQL := s.as("viewer").GraphQL(fmt.Sprintf(`{workload(namespace: %q, name: "web", kind: %s)
		{rollout rejectedBy rejectedContainers {image}}}`, s.namespace, kind), nil)
	rig.WantWords(s.t, overGraphQL.String(),
		`{"rollout":null,"rejectedBy":"`+rollout+`","rejectedContainers":[{"image":"web:v2"}]}`)
	// A Deployment's rejected revision is deleted with its ReplicaSet.
	for _, revision := range s.revisions("kind=" + kind).Items {
		if isOld := revision.Images["app"] == "web:v1"; revision.Stable != isOld || revision.Rejected == isOld {
			s.t.Errorf("a revision is %+v", revision)
		}
	}
	s.cli(2, rollout+" RolledBack", "rollout watch "+kind+"/web")
}

func TestARetryIsAConflictOnceTheTemplateHasGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.ApplyPolicy(t, s.namespace, "p", intercepting)
	// An operator steers a template change even if it goes beyond the images.
	first := s.as("operator").Rollout(t, s.namespace, s.applied("Deployment", "env", "KEY=hunter2").Name)
	first.Do("abort")
	first.Await(store.PhaseRolledBack, "Aborted")
	for _, change := range first.Do("retry?dryRun=true").Changes {
		rig.WantEqual(t, store.FieldChange{Path: change.Path, Action: store.FieldAdded}, change)
	}

	// A rejected template needs no supersede.
	fix := s.as("operator").Start(t, s.namespace, ofWeb("name: fix", `images: {app: "web:v3"}`))
	fix.AwaitGate(0)
	wantRefusal(t, first.Try("retry"), "CONFLICT", "nothing to retry")
	fix.Do("resume")
	fix.Await(store.PhaseSucceeded, "Completed")
	wantRefusal(t, first.Try("retry"), "CONFLICT", "nothing to retry")
	wantRefusal(t, fix.Try("retry"), "CONFLICT", "has ended")
}

func TestTheStableTemplateEndsARejectionAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.ApplyPolicy(t, s.namespace, "p", intercepting)
	r := s.admin.Rollout(t, s.namespace, s.applied("Deployment", "image", "app=web:v2").Name)
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
	_, err := s.Kubectl("set", "image", "deployment/web", "app=web:v1", "--namespace", s.namespace)
	rig.Must(t, err)
	if w := s.workload("web"); w.RejectedBy != "" || w.Rollout != "" {
		t.Errorf("the workload is %+v", w)
	}
	s.cli(0, "no live rollout", "rollout watch deploy/web")
	wantRefusal(t, r.Try("retry"), "CONFLICT", "nothing to retry")
}

func TestAPipelineWaitsForARolloutThatIsNotCreatedYet(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.ApplyPolicy(t, s.namespace, "p", intercepting)
	s.Deny(t, s.namespace, "tidegate.dev", "rollouts", "!('open' in namespaceObject.metadata.labels)", "not yet")
	kubectl := func(args ...string) {
		_, err := s.Kubectl(append(args, "--namespace", s.namespace)...)
		rig.Must(t, err)
	}
	kubectl("set", "image", "deployment/web", "app=web:v2")
	watch := s.shell("exec tidegate rollout watch deploy/web --until gate --timeout 80s -o json 2>&1")
	pipe, err := watch.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, watch.Start())
	output := bufio.NewReader(pipe)
	first, _ := output.ReadString('\n')
	rig.WantWords(t, first, "Waiting for the controller")
	// The rollout that the hold has named so far is then never created.
	kubectl("set", "image", "deployment/web", "app=web:v3")
	kubectl("label", "namespace", s.namespace, "open=true")
	rest, _ := io.ReadAll(output)
	rig.WantWords(t, string(rest), `"images":{"app":"web:v3"}`, "AwaitingApproval")
	rig.Must(t, watch.Wait())
}
