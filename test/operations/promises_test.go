package operations

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// moment is a write to a pod or a ReplicaSet of one round. The sandbox has one etcd, so all versions are in one order.
type moment struct{ round, version int }

func momentOf(object metav1.Object, spec *corev1.PodSpec) (m moment) {
	m.round, _ = strconv.Atoi(strings.TrimPrefix(spec.Containers[0].Image, "web:"))
	m.version, _ = strconv.Atoi(object.GetResourceVersion())
	return m
}

func (team *team) serves(pod *corev1.Pod) bool {
	serving := pod.DeletionTimestamp == nil && rig.IsReady(pod)
	if serving {
		team.readyAt.LoadOrStore(pod.UID, momentOf(pod, &pod.Spec))
	}
	return serving
}

// lookAtPods is for the end of a round, all of which an informer can miss after an outage.
func (l *load) lookAtPods(team *team) {
	var pods corev1.PodList
	// This fails only once the load has ended.
	_ = l.afterOutage(func() error { return l.rig.Kube.List(l.ctx, &pods, client.InNamespace(team.namespace)) })
	for i := range pods.Items {
		team.serves(&pods.Items[i])
	}
}

// checkShrinks wants each old pod to have been given up only after a new one was ready.
func (l *load) checkShrinks() {
	for _, team := range l.teams {
		shrinks := 0
		for key, at := range team.shrunk.Range {
			left, shrink := key.([2]int)[1], at.(moment)
			for _, ready := range team.readyAt.Range {
				if pod := ready.(moment); pod.round == shrink.round+1 && pod.version < shrink.version {
					left++
				}
			}
			shrinks++
			if left < size {
				l.t.Errorf("%s was left with %d ready pods by the shrink %+v", team.namespace, left, shrink)
			}
		}
		if shrinks == 0 {
			l.t.Errorf("no shrink was seen in %s", team.namespace)
		}
	}
}

// guard checks the promises at each event. Informers outlast a restart of kube-apiserver, which a plain watch does not.
func (l *load) guard(team *team) {
	factory := informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(l.rig.Sandbox.Config()), 0,
		informers.WithNamespace(team.namespace))
	follow := func(informer cache.SharedIndexInformer, check func(all []any) error) {
		changed := func(any) {
			if err := check(informer.GetStore().List()); err != nil && informer.HasSynced() && l.ctx.Err() == nil {
				l.t.Error(team.namespace, err, time.Now())
			}
		}
		_, err := informer.AddEventHandler(
			cache.ResourceEventHandlerFuncs{
				AddFunc:    changed,
				DeleteFunc: changed,
				UpdateFunc: func(_, object any) { changed(object) },
			},
		)
		rig.Must(l.t, err)
	}
	follow(factory.Core().V1().Pods().Informer(), func(all []any) error {
		var ready int
		for _, item := range all {
			if team.serves(item.(*corev1.Pod)) {
				ready++
			}
		}
		// After a lost reply to a delete, the ReplicaSet controller may delete a second pod. checkShrinks has our part.
		if ready < size-1 || (ready < size && !l.replyLost.Load()) {
			return fmt.Errorf("has %d ready pods", ready)
		}
		return nil
	})
	peaks := map[int]int{}
	follow(factory.Apps().V1().ReplicaSets().Informer(), func(all []any) error {
		var asked int32
		for _, item := range all {
			set := item.(*appsv1.ReplicaSet)
			at, want := momentOf(set, &set.Spec.Template.Spec), int(*set.Spec.Replicas)
			peaks[at.round] = max(peaks[at.round], want)
			if want < peaks[at.round] {
				team.shrunk.LoadOrStore([2]int{at.round, want}, at)
			}
			asked += *set.Spec.Replicas
			allowed, err := l.allowed(team, at.round)
			if err != nil {
				return err
			}
			if *set.Spec.Replicas > allowed {
				return fmt.Errorf("asks for %d pods of %s before their batch", *set.Spec.Replicas, set.Name)
			}
		}
		if asked > size+1 {
			return fmt.Errorf("asks for %d pods", asked)
		}
		return nil
	})
	factory.Start(l.ctx.Done())
	factory.WaitForCacheSync(l.ctx.Done())
}

// allowed returns the most pods that a round's ReplicaSet may ask for. A batch is in the rollout's status before
// its pods are asked for, so it is enough to read the status afterwards.
func (l *load) allowed(team *team, round int) (int32, error) {
	if round > int(team.approved.Load()) {
		return 1, nil
	}
	if round <= int(team.done.Load()) {
		return size, nil
	}
	var rollout v1alpha1.Rollout
	key := client.ObjectKey{Namespace: team.namespace, Name: fmt.Sprint("r", round)}
	if err := l.afterOutage(func() error { return l.rig.Kube.Get(l.ctx, key, &rollout) }); err != nil {
		return 0, err
	}
	return rollout.Status.Batches[rollout.Status.CurrentBatch].TargetReplicas, nil
}

// afterOutage repeats a read until kube-apiserver, which the test kills, answers it or the load has ended.
func (l *load) afterOutage(read func() error) error {
	for {
		err := read()
		if err == nil || l.ctx.Err() != nil {
			return err
		}
		time.Sleep(5 * pace)
	}
}
