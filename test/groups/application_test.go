package groups

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// application is ten targets of four kinds. The Deployment proxied has the sidecars, and is no member itself.
type application struct {
	*site
	server  *rig.Server
	targets map[string]client.Object
	before  map[string]*unstructured.Unstructured
}

func newApplication(t *testing.T) *application {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	a := &application{site: siteOn(t, r), server: server, before: map[string]*unstructured.Unstructured{}}
	for i := range 4 {
		a.AddNode(t, a.namespace, fmt.Sprint(i), nil)
	}
	a.targets = map[string]client.Object{
		"agent": a.createSidecars(),
		"node":  rig.DaemonSet(a.namespace, "node", "node:v1"),
		"db":    rig.StatefulSet(a.namespace, "db", "db:v1", 4),
		"queue": rig.StatefulSet(a.namespace, "queue", "queue:v1", 4),
	}
	for _, name := range []string{"api", "web", "cart", "search", "mail", "pay"} {
		a.targets[name] = a.deployment(name)
	}
	for name, target := range a.targets {
		if name != "agent" {
			a.Create(t, target)
		}
	}
	a.deploy("proxied")
	a.awaitAllReady()
	for name := range a.targets {
		a.before[name] = a.read(name)
	}
	return a
}

func (a *application) createSidecars() client.Object {
	set := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "agent"}}
	rig.Must(a.t, a.kubectl(`---
{apiVersion: tidegate.dev/v1alpha1, kind: SidecarSet, metadata: {name: agent},
 spec: {selector: {matchLabels: {app: proxied}}, containers: [{name: sidecar, image: "agent:v1"}]}}`,
		"create", "--filename", "-"))
	rig.Eventually(a.t, "the injection", func() error {
		template := a.deployment("proxied").Spec.Template
		probe := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		probe.Namespace, probe.Name = a.namespace, "probe"
		if err := a.Kube.Create(a.t.Context(), probe, client.DryRunAll); err != nil || len(probe.Spec.Containers) < 2 {
			return errors.Join(errors.New("a new pod would have no sidecar"), err)
		}
		return nil
	})
	return set
}

func (a *application) allOld() images {
	want := images{"proxied:v1": 4}
	for name := range a.targets {
		want[name+":v1"] = 4
	}
	return want
}

// with returns the images once some members have that many new pods.
func (a *application) with(newPods map[string]int) images {
	want := a.allOld()
	for name, n := range newPods {
		want[name+":v1"] -= n
		want[name+":v2"] = n
	}
	maps.DeleteFunc(want, func(_ string, n int) bool { return n == 0 })
	return want
}

func (a *application) awaitAllReady() {
	a.awaitImages(a.allOld())
	rig.Eventually(a.t, "ready pods", func() error {
		for _, pod := range a.Pods(a.t, a.namespace) {
			if !rig.IsReady(pod) {
				return fmt.Errorf("%s is not ready", pod.Name)
			}
		}
		return nil
	})
}

func (a *application) read(name string) *unstructured.Unstructured {
	kind, err := a.Kube.GroupVersionKindFor(a.targets[name])
	rig.Must(a.t, err)
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	rig.Must(a.t, a.Kube.Get(a.t.Context(), a.key(name), object))
	return object
}

// members gives each the tag v2.
func (a *application) members() string {
	var all []string
	for name, object := range a.before {
		one := member(object.GetKind(), name, "v2")
		if name == "agent" {
			one = strings.Replace(one, "app:", "sidecar:", 1)
		}
		all = append(all, one)
	}
	return "members: [" + strings.Join(all, ", ") + "]"
}

// followBudgets checks at every version of the pods that each workload stays within its budgets: a Deployment has
// one pod more and none fewer, and the other kinds one fewer and none more.
func (a *application) followBudgets() {
	rig.Follow(a.t, a.Rig, a.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		ready, total := map[string]int{}, map[string]int{}
		for _, pod := range pods {
			if name := pod.Labels["app"]; pod.DeletionTimestamp == nil {
				total[name]++
				if rig.IsReady(pod) {
					ready[name]++
				}
			}
		}
		for name, target := range a.targets {
			fewest, most := 3, 4
			if _, isDeployment := target.(*appsv1.Deployment); isDeployment {
				fewest, most = 4, 5
			}
			switch name {
			case "agent":
				name = "proxied"
			case "pay":
				fewest-- // One fails by itself.
			}
			// A Deployment's surge is in its ReplicaSets' sizes, which are checked below.
			if ready[name] < fewest || (most == 4 && total[name] > most) {
				return fmt.Errorf("%s has %d pods, and %d are ready", name, total[name], ready[name])
			}
		}
		return nil
	})
	rig.Follow(a.t, a.Rig, a.namespace, &appsv1.ReplicaSetList{}, func(sets []*appsv1.ReplicaSet) error {
		asked := map[string]int32{}
		for _, set := range sets {
			name := set.Labels["app"]
			asked[name] += *set.Spec.Replicas
			if asked[name] > 5 {
				return fmt.Errorf("the ReplicaSets of %s ask for %d pods", name, asked[name])
			}
		}
		return nil
	})
}

// followOrder checks at every version of the members that none returns before those of later batches have, and that
// none is handed back before all have returned.
func (a *application) followOrder(firstBatch map[string]int) {
	rig.Follow(a.t, a.Rig, a.namespace, &v1alpha1.RolloutList{}, func(members []*v1alpha1.Rollout) error {
		for _, one := range members {
			for _, other := range members {
				isLater := firstBatch[other.Spec.Target.Name] > firstBatch[one.Spec.Target.Name]
				if other.Status.Outcome == nil &&
					((isLater && one.Status.Rollback != nil) || one.Status.Phase.Ended()) {
					return fmt.Errorf("%s is %s before %s has returned", one.Name, one.Status.Phase, other.Name)
				}
			}
		}
		return nil
	})
}

// crashAt kills the server as soon as some member's status first passes a test, and starts it again.
func (a *application) crashAt(test func(*v1alpha1.Rollout) bool) (awaitCrash func()) {
	reached := make(chan struct{})
	kill := sync.OnceFunc(func() {
		a.server.Kill()
		close(reached)
	})
	rig.Follow(a.t, a.Rig, a.namespace, &v1alpha1.RolloutList{}, func(members []*v1alpha1.Rollout) error {
		for _, r := range members {
			if test(r) {
				kill()
			}
		}
		return nil
	})
	return func() {
		rig.Eventually(a.t, "the crash", func() error {
			select {
			case <-reached:
				return nil
			default:
				return errors.New(a.group().Status.Message)
			}
		})
		rig.Must(a.t, a.server.Start())
	}
}

func TestTenMembersReturnWhenALateOneFails(t *testing.T) {
	a := newApplication(t)
	a.followBudgets()
	a.followOrder(map[string]int{"cart": 1, "search": 1, "queue": 1, "agent": 1, "mail": 2, "pay": 2})
	const first = `{members: {api: 1, web: 25%, db: 1, node: 1}, pause: true}`
	const rest = `api: 100%, web: 100%, db: 100%, node: 100%, cart: 100%, search: 100%, queue: 100%, agent: 100%`
	const last = `{members: {` + rest + `, mail: 100%, pay: 100%}, bakeSeconds: 600}`

	awaitCrash := a.crashAt(func(r *v1alpha1.Rollout) bool { return r.UID != "" })
	a.start(a.members(), "onFailure: Rollback", `batches: [`+first+`, {members: {cart: 1}}, `+last+`]`)
	awaitCrash()
	a.awaitGate(0)
	a.holdsAt(a.with(map[string]int{"api": 1, "web": 1, "db": 1, "node": 1}))

	second := `{members: {api: 50%, node: 2, cart: 2, search: 100%, queue: 50%, agent: 3}, pause: true}`
	rig.Must(t, a.resize(`[`+first+`, `+second+`, `+last+`]`))
	awaitCrash = a.crashAt(func(r *v1alpha1.Rollout) bool { return r.Status.CurrentBatch == 1 })
	a.command(v1alpha1.ActionResume)
	awaitCrash()
	a.awaitGate(1)
	a.holdsAt(a.with(map[string]int{
		"api": 2, "web": 1, "db": 1, "node": 2, "cart": 2, "search": 4, "queue": 2, "agent": 3,
	}))

	a.command(v1alpha1.ActionResume)
	a.await(v1alpha1.PhaseRolling, v1alpha1.ReasonBaking)
	released := map[string]int{}
	for name := range a.targets {
		released[name] = 4
	}
	// This also makes the pods a second old. Pod times are no finer, so until then one that fails seems to be starting.
	a.holdsAt(a.with(released))

	// Every pod of all ten has been replaced when one of the last member's fails.
	awaitCrash = a.crashAt(
		func(r *v1alpha1.Rollout) bool { return r.Spec.Target.Name == "cart" && r.Status.Rollback != nil },
	)
	isOfPay := func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "pay:v2" }
	pods := a.Pods(t, a.namespace)
	failing := pods[slices.IndexFunc(pods, isOfPay)].Name
	rig.Must(t, a.kubectl("", "annotate", "pod/"+failing, "sandbox.tidegate.dev/unready=true"))
	awaitCrash()
	status := a.await(v1alpha1.PhaseRolledBack, v1alpha1.ReasonPodsUnhealthy)
	if atFault(status) != "pay" || !strings.Contains(status.Message, failing) {
		t.Errorf("%q is at fault: %s", atFault(status), status.Message)
	}
	a.awaitAllReady()
	for name, before := range a.before {
		after := a.read(name)
		if !equality.Semantic.DeepEqual(before.Object["spec"], after.Object["spec"]) ||
			!maps.Equal(before.GetLabels(), after.GetLabels()) {
			t.Errorf("%s was\n%v\nand is\n%v", name, before, after)
		}
	}
}
