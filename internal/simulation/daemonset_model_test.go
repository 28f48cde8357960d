package simulation

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// daemonSetController is a model of the DaemonSet controller of Kubernetes 1.34, without surges. Every node is
// selected, and one that is down has the taint that keeps new pods away.
type daemonSetController struct {
	*world
	// seen is the DaemonSet in its cache.
	seen *appsv1.DaemonSet
	// syncing tells its writes from Tidegate's.
	syncing bool
}

func isNodeUp(node *corev1.Node) bool {
	return node.Status.Conditions[0].Status == corev1.ConditionTrue
}

func (w *world) podOn(node *corev1.Node) *corev1.Pod {
	for _, pod := range all[*corev1.Pod](w.store) {
		if pod.Spec.NodeName == node.Name {
			return pod
		}
	}
	return nil
}

// sync runs the controller once. If it lags, it may work from an earlier spec, or leave its status unwritten.
func (c *daemonSetController) sync(lags bool) {
	c.syncing = true
	defer func() { c.syncing = false }()
	if !lags || c.seen == nil || c.chance(70) {
		c.seen = get[*appsv1.DaemonSet](c.store, workloadName)
	}
	c.recordRevision()
	nodes := slices.DeleteFunc(all[*corev1.Node](c.store), func(node *corev1.Node) bool { return !isNodeUp(node) })
	pods := map[string]*corev1.Pod{}
	for _, pod := range all[*corev1.Pod](c.store) {
		pods[pod.Spec.NodeName] = pod
	}
	status := appsv1.DaemonSetStatus{ObservedGeneration: c.seen.Generation, DesiredNumberScheduled: int32(len(nodes))}
	for _, node := range nodes {
		if pod := pods[node.Name]; pod == nil {
			c.create(node)
		} else if isReady(pod) {
			status.NumberReady++
		}
	}
	if c.seen.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		c.deleteOutdated(status.DesiredNumberScheduled)
	}
	if !lags || c.chance(80) {
		c.writeStatus(status)
	}
}

func (c *daemonSetController) revision() string { return revisionOf(&c.seen.Spec.Template) }

// recordRevision gives the template in place the highest number.
func (c *daemonSetController) recordRevision() {
	var highest int64
	for _, revision := range all[*appsv1.ControllerRevision](c.store) {
		highest = max(highest, revision.Revision)
	}
	switch stored := get[*appsv1.ControllerRevision](c.store, c.revision()); {
	case stored == nil:
		c.store.create(&appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{
				Name: c.revision(),
				Labels: map[string]string{
					"app":                                 workloadName,
					appsv1.DefaultDaemonSetUniqueLabelKey: c.revision(),
				},
				OwnerReferences: controlledBy(c.seen, "DaemonSet"),
			},
			Data:     driver.Encode(&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: c.seen.Spec.Template}}),
			Revision: highest + 1,
		})
	case stored.Revision < highest:
		renumbered := shallow(stored)
		renumbered.Revision = highest + 1
		c.store.put(renumbered)
	}
}

func (c *daemonSetController) create(node *corev1.Node) {
	template := shallow(&c.seen.Spec.Template)
	template.Spec.NodeName = node.Name
	c.startPod(metav1.ObjectMeta{
		GenerateName:    node.Name + "-",
		Labels:          map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: c.revision()},
		OwnerReferences: controlledBy(c.seen, "DaemonSet"),
	}, template)
}

// deleteOutdated is the rolling update. Only unavailable pods of the template in place count against its budget.
func (c *daemonSetController) deleteOutdated(size int32) {
	isUp := func(pod *corev1.Pod) bool { return isAvailable(pod, c.seen.Spec.MinReadySeconds, c.store.now) }
	isDownAndNew := func(pod *corev1.Pod) bool { return revisionOfPod(pod) == c.revision() && !isUp(pod) }
	pods := all[*corev1.Pod](c.store)
	room := batch.RoundUp(*c.seen.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, size) - count(pods, isDownAndNew)
	for _, pod := range pods {
		switch {
		case revisionOfPod(pod) == c.revision():
		case !isUp(pod):
			c.store.delete(pod)
		case room > 0:
			room--
			c.store.delete(pod)
		}
	}
}

func (c *daemonSetController) writeStatus(status appsv1.DaemonSetStatus) {
	observed := shallow(get[*appsv1.DaemonSet](c.store, workloadName))
	status.Conditions = observed.Status.Conditions
	if !reflect.DeepEqual(&observed.Status, &status) {
		observed.Status = *status.DeepCopy()
		c.store.updateStatus(observed)
	}
}
