package operations

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	size = 4
	// mostBehind is how far one replica may be behind another.
	mostBehind = 2 * time.Second
	pace       = 20 * time.Millisecond
)

// load runs one rollout after another on a few Deployments, reads them all the while, and checks the promises.
type load struct {
	t        *testing.T
	rig      *rig.Rig
	replicas []*rig.Client
	// lives counts each replica's processes.
	lives [2]atomic.Int32
	teams []*team

	ctx              context.Context
	writers, readers sync.WaitGroup
	finishing        atomic.Bool
	// replyLost is true once kube-apiserver may have died between storing a change and saying so.
	replyLost    atomic.Bool
	reads, stale atomic.Int32

	mu   sync.Mutex
	seen map[string][]sighting
	// fewer has the times that a live rollout showed fewer new pods than before.
	fewer []setback
}

type setback struct {
	namespace, image, report string
	at                       time.Time
}

type team struct {
	namespace string
	// approved is the last round whose gate may be passed, and done the last that has succeeded.
	approved, done atomic.Int32
	// readyAt has each pod that was seen ready, and shrunk each size that a ReplicaSet was cut to.
	readyAt, shrunk sync.Map
}

// sighting is the first time that one process showed a rollout so far.
type sighting struct {
	process  [2]int32
	at       time.Time
	progress [4]int
}

func startLoad(t *testing.T, r *rig.Rig, replicas ...*rig.Client) (l *load, finish func()) {
	ctx, stop := context.WithCancel(t.Context())
	l = &load{t: t, rig: r, replicas: replicas, ctx: ctx, seen: map[string][]sighting{}}
	t.Cleanup(func() { l.writers.Wait(); l.readers.Wait() })
	for range 3 {
		team := &team{namespace: r.Namespace(t)}
		web := rig.Deployment(team.namespace, "web", "web:0", size)
		web.Spec.RevisionHistoryLimit = new(int32(1000))
		r.CreateReady(t, web)
		l.teams = append(l.teams, team)
		l.guard(team)
		l.writers.Go(func() { l.write(team) })
	}
	for i := range replicas {
		l.readers.Go(func() { l.read(i) })
	}
	return l, func() {
		l.finishing.Store(true)
		deadline := time.AfterFunc(2*time.Minute, func() {
			t.Error("an acknowledged rollout did not complete:", l.describeUnfinished())
			stop()
		})
		defer deadline.Stop()
		l.writers.Wait()
		stop()
		l.readers.Wait()
		if l.reads.Load() == 0 {
			t.Error("no read was answered")
		}
		l.explainSetbacks()
		l.checkShrinks()
	}
}

// describeUnfinished shows each team's live rollout as every replica has it, and the objects behind it.
func (l *load) describeUnfinished() string {
	var report strings.Builder
	for _, team := range l.teams {
		name := fmt.Sprint("r", team.done.Load()+1)
		status, err := l.rig.Kubectl("get", "rollouts.tidegate.dev", name, "-n", team.namespace,
			"-o", "jsonpath={.metadata.resourceVersion} {.spec.commands} {.status.phase} {.status.message}")
		if err != nil {
			continue // The team has finished.
		}
		objects, _ := l.rig.Kubectl("get", "deployments,replicasets,pods", "-n", team.namespace)
		deployment, _ := l.rig.Kubectl("get", "deployment", "web", "-n", team.namespace,
			"-o", "jsonpath={.metadata.generation} {.spec.paused} {.spec.strategy} {.status}")
		fmt.Fprintln(&report, "\n"+status, "\n"+deployment, "\n"+objects)
		for _, replica := range l.replicas {
			fmt.Fprintln(&report, replica.Do(http.MethodGet, rig.RolloutsPath(team.namespace)+"/"+name, nil))
		}
	}
	return report.String()
}

// write returns only between two rounds, so all that was acknowledged has then completed.
func (l *load) write(team *team) {
	for round := int32(1); !l.finishing.Load() && l.ctx.Err() == nil; round++ {
		path := fmt.Sprint(rig.RolloutsPath(team.namespace), "/r", round)
		acknowledged := func(*store.Rollout) bool { return true }
		body := fmt.Sprintf(`{"name": "r%d", "target": {"kind": "Deployment", "name": "web"},
			"images": {"app": "web:%[1]d"},
			"maxSurge": 1, "maxUnavailable": 0, "batches": [{"replicas": 1, "pause": true}]}`, round)
		l.until(http.MethodPost, rig.RolloutsPath(team.namespace), body, acknowledged)
		l.until(http.MethodPut, path+"/batches",
			`{"batches": [{"replicas": 1, "pause": true}, {"replicas": 2, "bakeSeconds": 1}]}`, acknowledged)
		l.until(http.MethodGet, path, nil, func(view *store.Rollout) bool { return view.Reason == "AwaitingApproval" })
		team.approved.Store(round)
		l.until(http.MethodPost, path+"/resume", `{"batch": 0}`, acknowledged)
		l.until(http.MethodGet, path, nil, func(view *store.Rollout) bool {
			if view.Phase.Ended() &&
				(view.Phase != store.PhaseSucceeded || len(view.Batches) != 3 || view.Batches[1].BakeEndsAt == nil) {
				l.t.Errorf("%s ended as %+v", path, view)
			}
			return view.Phase.Ended()
		})
		l.lookAtPods(team)
		team.done.Store(round)
	}
}

// until sends a request to the replicas in turn, as a client does that gets no answer or a 503.
func (l *load) until(method, path string, body any, test func(*store.Rollout) bool) {
	for i := 0; l.ctx.Err() == nil; i++ {
		var view store.Rollout
		switch reply := l.replicas[i%len(l.replicas)].Do(method, path, body); reply.Status {
		case 0, http.StatusServiceUnavailable:
		case http.StatusOK, http.StatusCreated:
			if json.Unmarshal(reply.Body, &view) == nil && test(&view) {
				return
			}
		default:
			l.t.Errorf("%s %s: %s", method, path, reply)
			return
		}
		time.Sleep(5 * pace)
	}
}

func (l *load) read(replica int) {
	for i := 0; l.ctx.Err() == nil; i++ {
		time.Sleep(pace)
		team := l.teams[i%len(l.teams)]
		process := [2]int32{int32(replica), l.lives[replica].Load()}
		asked := time.Now()
		// Reads fail during the outages. finish checks that not all of them have.
		var page store.Page[store.Rollout]
		if i%2 == 0 {
			reply := l.replicas[replica].Do(http.MethodGet, rig.RolloutsPath(team.namespace), nil)
			_ = json.Unmarshal(reply.Body, &page)
		} else {
			current := fmt.Sprint(rig.RolloutsPath(team.namespace), "/r", team.done.Load()+1)
			reply := l.replicas[replica].Do(http.MethodGet, current, nil)
			if reply.Status != http.StatusOK {
				continue
			}
			page.Items = make([]store.Rollout, 1)
			_ = json.Unmarshal(reply.Body, &page.Items[0])
			page.Staleness = page.Items[0].Staleness
		}
		for _, view := range page.Items {
			l.note(process, asked, &view, page.StaleSince != nil)
		}
	}
}

// note wants a process never to show less than it has, nor than another did mostBehind earlier, unless it says that
// it is stale.
func (l *load) note(process [2]int32, asked time.Time, view *store.Rollout, stale bool) {
	l.reads.Add(1)
	if stale {
		l.stale.Add(1)
	}
	version, _ := strconv.Atoi(view.ResourceVersion)
	now := sighting{
		process,
		time.Now(),
		[4]int{version, int(view.CurrentBatch), int(view.UpdatedReplicas), int(view.UpdatedReadyReplicas)},
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, earlier := range l.seen[view.UID] {
		for i := range now.progress {
			if now.progress[i] < earlier.progress[i] &&
				(earlier.process == process || (!stale && asked.Sub(earlier.at) > mostBehind)) {
				report := fmt.Sprintf("%s went from %v to %v (stale: %t)", view.Name, earlier, now, stale)
				if i < 2 || (view.Phase.Ended() && now.progress[i] != size) {
					l.t.Error(report)
				} else {
					l.fewer = append(l.fewer, setback{view.Namespace, view.Images["app"], report, now.at})
				}
				return
			}
		}
	}
	same := func(s sighting) bool { return s.process == process && s.progress == now.progress }
	if !slices.ContainsFunc(l.seen[view.UID], same) {
		l.seen[view.UID] = append(l.seen[view.UID], now)
	}
}

// explainSetbacks accepts only a count that fell because Kubernetes had removed a new pod. It makes one too
// many if kube-apiserver dies between storing a pod and saying so.
func (l *load) explainSetbacks() {
	requests := l.rig.Requests("system:kube-controller-manager")
	for _, s := range l.fewer {
		var sets appsv1.ReplicaSetList
		rig.Must(l.t, l.rig.Kube.List(l.t.Context(), &sets, client.InNamespace(s.namespace)))
		i := slices.IndexFunc(sets.Items, func(set appsv1.ReplicaSet) bool {
			return set.Spec.Template.Spec.Containers[0].Image == s.image
		})
		if i < 0 || !slices.ContainsFunc(requests, func(e rig.AuditEntry) bool {
			return e.Verb == "delete" && e.Namespace == s.namespace &&
				strings.HasPrefix(e.Name, sets.Items[i].Name+"-") &&
				e.At.Before(s.at)
		}) {
			l.t.Error(s.report)
		}
	}
}

// goesOn returns once each team has completed another rollout.
func (l *load) goesOn(after string) {
	l.t.Helper()
	var before []int32
	for _, team := range l.teams {
		before = append(before, team.done.Load())
	}
	for i, team := range l.teams {
		rig.Eventually(l.t, "a rollout after "+after, func() error {
			if team.done.Load() == before[i] {
				return fmt.Errorf("%s is still in round %d", team.namespace, before[i]+1)
			}
			return nil
		})
	}
}
